package cluster

import (
	"encoding/json"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// Kind is one of Usher's resources.
type Kind string

// The kinds.
const (
	Tenant     Kind = "Tenant"
	Validator  Kind = "Validator"
	Mutator    Kind = "Mutator"
	Exemption  Kind = "Exemption"
	BreakGlass Kind = "BreakGlass"
)

func kinds() []Kind { return []Kind{Tenant, Validator, Mutator, Exemption, BreakGlass} }

// Resource is the kind's name in URLs and RBAC rules.
func (k Kind) Resource() string {
	switch k {
	case Tenant:
		return "tenants"
	case Validator:
		return "validators"
	case Mutator:
		return "mutators"
	case Exemption:
		return "exemptions"
	default:
		return "breakglasses"
	}
}

// Key names one object.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

// Stored is an object as the API server holds it. It is shared, so it must
// never be changed.
type Stored[T any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta

	// Object lacks the parts that could not be decoded.
	Object *T
	// Unreadable is why the spec could not be decoded, or nil.
	Unreadable error
}

// DeepCopyObject shares the parts, which nothing changes.
func (s *Stored[T]) DeepCopyObject() runtime.Object { return new(*s) }

// UnmarshalJSON takes whatever can be read. The API server's schema accepts a
// few values that Go's types refuse, and an error here would fail the whole
// list, and with it every other tenant's objects.
func (s *Stored[T]) UnmarshalJSON(data []byte) error {
	object := new(T)
	unreadable := json.Unmarshal(data, object)
	if unreadable != nil {
		var err error
		if object, err = salvage[T](data); err != nil {
			return err
		}
	}
	*s = Stored[T]{Object: object, Unreadable: unreadable}
	switch o := any(object).(type) {
	case *v1alpha1.Tenant:
		s.adopt(o.TypeMeta, &o.ObjectMeta)
	case *v1alpha1.Validator:
		s.adopt(o.TypeMeta, &o.ObjectMeta)
		if reflect.DeepEqual(o.Status.AcceptedSpec, &o.Spec) {
			o.Status.AcceptedSpec = &o.Spec // The usual case, which halves the memory.
		}
	case *v1alpha1.Mutator:
		s.adopt(o.TypeMeta, &o.ObjectMeta)
		if reflect.DeepEqual(o.Status.AcceptedSpec, &o.Spec) {
			o.Status.AcceptedSpec = &o.Spec
		}
	case *v1alpha1.Exemption:
		s.adopt(o.TypeMeta, &o.ObjectMeta)
	case *v1alpha1.BreakGlass:
		s.adopt(o.TypeMeta, &o.ObjectMeta)
	}
	return nil
}

func (s *Stored[T]) adopt(kind metav1.TypeMeta, meta *metav1.ObjectMeta) {
	slimMeta(meta)
	s.TypeMeta, s.ObjectMeta = kind, *meta
}

func slimMeta(meta *metav1.ObjectMeta) {
	meta.ManagedFields = nil
	delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	if len(meta.Annotations) == 0 {
		meta.Annotations = nil
	}
}

// salvage decodes as much of an object as is safe to act on. A Tenant falls
// back to the default limits, so that its validators stay. Any other kind loses
// its spec, which leaves the accepted one in force, or an exception expired.
func salvage[T any](data []byte) (*T, error) {
	var parts struct {
		metav1.TypeMeta
		Metadata json.RawMessage            `json:"metadata"`
		Spec     map[string]json.RawMessage `json:"spec"`
		Status   json.RawMessage            `json:"status"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return nil, err
	}
	spec, status := parts.Spec, parts.Status
	attempts := []func(){
		func() { parts.Status = nil },
		func() { parts.Status = status; delete(spec, "limits") },
		func() { parts.Spec = nil },
		func() { parts.Status = nil },
	}
	var err error
	for _, drop := range attempts {
		drop()
		if data, err = json.Marshal(parts); err != nil {
			return nil, err
		}
		object := new(T)
		if err = json.Unmarshal(data, object); err == nil {
			return object, nil
		}
	}
	return nil, err
}

type storedList[T any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []Stored[T] `json:"items"`
}

func (l *storedList[T]) DeepCopyObject() runtime.Object {
	c := *l
	c.Items = slices.Clone(l.Items)
	return &c
}

func addStored[T any](scheme *runtime.Scheme, kind Kind) {
	scheme.AddKnownTypeWithName(v1alpha1.GroupVersion.WithKind(string(kind)), &Stored[T]{})
	scheme.AddKnownTypeWithName(v1alpha1.GroupVersion.WithKind(string(kind)+"List"), &storedList[T]{})
}
