package rules

import (
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
)

// Operations is a set of operations. The low four bits are those on namespaced
// objects, and the high four the same on cluster-scoped objects.
type Operations uint8

// The operations on a namespaced object, and all operations of each scope.
const (
	Create Operations = 1 << iota
	Update
	Delete
	Connect

	Namespaced    Operations = 0x0f
	ClusterScoped Operations = 0xf0

	scopeShift = 4
)

// operationNames are in the order of their bits.
var operationNames = [...]admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}

// ParseOperation returns an operation, or Any, in both scopes. An unknown name
// gives the empty set.
func ParseOperation(name string) Operations {
	if name == Any {
		return Namespaced | ClusterScoped
	}
	if i := slices.Index(operationNames[:], admissionv1.Operation(name)); i >= 0 {
		return (Create << i).InBothScopes()
	}
	return 0
}

// InScope keeps the operations that a rule with this scope applies to.
func (o Operations) InScope(scope registrationv1.ScopeType) Operations {
	switch scope {
	case registrationv1.NamespacedScope:
		return o & Namespaced
	case registrationv1.ClusterScope:
		return o & ClusterScoped
	default:
		return o
	}
}

// InBothScopes repeats each operation in the other scope.
func (o Operations) InBothScopes() Operations { return o | o<<scopeShift | o>>scopeShift }

// ByScope splits the set into the fewest pairs of a scope and its operations,
// which come in the low bits. Range over it.
func (o Operations) ByScope(yield func(registrationv1.ScopeType, Operations) bool) {
	namespaced, cluster := o&Namespaced, o>>scopeShift
	if namespaced == cluster {
		yield(registrationv1.AllScopes, namespaced)
		return
	}
	if namespaced != 0 && !yield(registrationv1.NamespacedScope, namespaced) {
		return
	}
	if cluster != 0 {
		yield(registrationv1.ClusterScope, cluster)
	}
}

// Names lists the operations, whatever their scope.
func (o Operations) Names() []string {
	var names []string
	for i, name := range operationNames {
		if o.InBothScopes()&(Create<<i) != 0 {
			names = append(names, string(name))
		}
	}
	return names
}
