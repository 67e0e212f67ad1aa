package policy

import (
	"cmp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/usher-gateway/usher/gateway/internal/review"
)

const wildcard = "*"

// key names a resource or subresource. Each part may be the wildcard, and a
// wildcard subresource includes the resource itself, as in the API server.
type key struct{ group, resource, sub string }

func (k key) String() string {
	name := k.resource
	if k.group != "" {
		name += "." + k.group
	}
	if k.sub != "" {
		name += "/" + k.sub
	}
	return name
}

// covers says whether all that other names is named by k.
func (k key) covers(other key) bool {
	return (k.resource == wildcard || k.resource == other.resource) &&
		(k.group == wildcard || k.group == other.group) &&
		(k.sub == wildcard || k.sub == other.sub)
}

// overlaps says whether some request is named by both.
func (k key) overlaps(other key) bool {
	meet := func(a, b string) bool { return a == b || a == wildcard || b == wildcard }
	return meet(k.resource, other.resource) && meet(k.group, other.group) && meet(k.sub, other.sub)
}

// wild says whether the key can name more than one resource.
func (k key) wild() bool { return k.group == wildcard || k.resource == wildcard }

// whole widens the key to all subresources.
func (k key) whole() key { return key{k.group, k.resource, wildcard} }

func (k key) within(keys []key) bool {
	return slices.ContainsFunc(keys, func(other key) bool { return other.covers(k) })
}

func (k key) compare(other key) int {
	return cmp.Or(cmp.Compare(k.group, other.group), cmp.Compare(k.resource, other.resource), cmp.Compare(k.sub, other.sub))
}

// mask is a set of operations on namespaced objects, in the low four bits, and
// on cluster-scoped ones, in the high four.
type mask uint8

const (
	opCreate mask = 1 << iota
	opUpdate
	opDelete
	opConnect

	namespacedOps mask = 0x0f
	clusterOps    mask = 0xf0
	scopeShift         = 4
)

// operations are in the order of their bits.
var operations = [...]admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}

// inBothScopes repeats the mask's operations in the other scope.
func (m mask) inBothScopes() mask { return m | m<<scopeShift | m>>scopeShift }

func operationMask(operation string) mask {
	if operation == wildcard {
		return namespacedOps.inBothScopes()
	}
	if i := slices.Index(operations[:], admissionv1.Operation(operation)); i >= 0 {
		return (opCreate << i).inBothScopes()
	}
	return 0
}

func scopeMask(scope admissionregistrationv1.ScopeType) mask {
	switch scope {
	case admissionregistrationv1.NamespacedScope:
		return namespacedOps
	case admissionregistrationv1.ClusterScope:
		return clusterOps
	default:
		return namespacedOps | clusterOps
	}
}

// names lists the mask's operations, whatever their scope.
func (m mask) names() []string {
	var names []string
	for i, operation := range operations {
		if m.inBothScopes()&(opCreate<<i) != 0 {
			names = append(names, string(operation))
		}
	}
	return names
}

// atom is one resource of one rule. Matching and the webhook entries both work
// on atoms, which is why they agree.
type atom struct {
	key
	mask mask
	// versions is the wildcard, or a sorted list with commas between.
	versions string
}

// target is a review's resource, and its operation and scope as one bit.
type target struct {
	key
	bit mask
}

func targetOf(r *review.Review) target {
	scope := clusterOps
	if r.Namespaced() {
		scope = namespacedOps
	}
	return target{key{r.Resource.Group, r.Resource.Resource, r.SubResource}, operationMask(string(r.Operation)) & scope}
}

// names says whether the atom names a resource, whatever the operation.
func (a atom) names(k key) bool {
	return a.covers(k) && (a.resource != wildcard || !k.within(guarded))
}

func (a atom) accepts(version string) bool {
	if a.versions == wildcard || a.versions == version {
		return true
	}
	return slices.Contains(strings.Split(a.versions, ","), version)
}
