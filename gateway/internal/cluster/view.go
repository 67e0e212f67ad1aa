package cluster

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// View is a Snapshot, with a record of what it was compiled from. It is immutable.
type View struct {
	Snapshot *policy.Snapshot
	// Serial grows with each View of a process.
	Serial uint64
	// Compiled is the instant that the Snapshot was compiled for.
	Compiled time.Time
	// Took is how long that took.
	Took time.Duration
	// Objects holds every object of Usher's kinds.
	Objects map[Key]Compiled
	// BreakGlasses are those that were active.
	BreakGlasses Versions
}

// Version identifies one spec of one object.
type Version struct {
	UID        types.UID
	Generation int64
}

// VersionOf returns the version that an object has now.
func VersionOf(m *metav1.ObjectMeta) Version { return Version{m.UID, m.Generation} }

// Versions maps objects' names to their versions.
type Versions map[string]Version

// Names returns the names in order.
func (v Versions) Names() []string { return slices.Sorted(maps.Keys(v)) }

// Active returns the BreakGlasses that have not expired.
func Active(all []*v1alpha1.BreakGlass, now time.Time) Versions {
	active := Versions{}
	for _, b := range all {
		if b.Spec.ExpiresAt.After(now) {
			active[b.Name] = VersionOf(&b.ObjectMeta)
		}
	}
	return active
}

// Compiled is what a View made of one object.
type Compiled struct {
	Version
	// Registration is set for a Validator or Mutator.
	Registration *policy.Registration
	// Rollout is the status that the Snapshot's share comes from.
	Rollout *v1alpha1.RolloutStatus
	// Exemption is set for an Exemption.
	Exemption *policy.Exemption
}

// KeyOf names the Validator or Mutator of a phase.
func KeyOf(phase policy.Phase, namespace, name string) Key {
	if phase == policy.Mutating {
		return Key{Mutator, namespace, name}
	}
	return Key{Validator, namespace, name}
}

func newView(config policy.Config, snapshot *policy.Snapshot) *View {
	objects := make(map[Key]Compiled, len(config.Tenants)+len(snapshot.Registrations)+len(config.Exemptions))
	add := func(kind Kind, m *metav1.ObjectMeta, rollout *v1alpha1.RolloutStatus) {
		objects[Key{kind, m.Namespace, m.Name}] = Compiled{Version: VersionOf(m), Rollout: rollout}
	}
	for _, o := range config.Tenants {
		add(Tenant, &o.ObjectMeta, nil)
	}
	for _, o := range config.Validators {
		add(Validator, &o.ObjectMeta, o.Status.Rollout)
	}
	for _, o := range config.Mutators {
		add(Mutator, &o.ObjectMeta, o.Status.Rollout)
	}
	for _, o := range config.Exemptions {
		add(Exemption, &o.ObjectMeta, nil)
	}
	for _, o := range config.BreakGlasses {
		add(BreakGlass, &o.ObjectMeta, nil)
	}
	for _, r := range snapshot.Registrations {
		key := KeyOf(r.Phase, r.Namespace, r.Name)
		c := objects[key]
		c.Registration = r
		objects[key] = c
	}
	for _, e := range snapshot.Exemptions {
		key := Key{Exemption, e.Namespace, e.Name}
		c := objects[key]
		c.Exemption = e
		objects[key] = c
	}
	return &View{Snapshot: snapshot, Compiled: config.Now, Objects: objects, BreakGlasses: Active(config.BreakGlasses, config.Now)}
}

// Registered is a stored Validator or Mutator, whichever it is. Its parts are
// shared, so they must never be changed.
type Registered struct {
	Meta   *metav1.ObjectMeta
	Status *v1alpha1.RegistrationStatus
	// Accepted is status.acceptedSpec, and AcceptedOrder a Mutator's order in it.
	Accepted      *v1alpha1.ValidatorSpec
	AcceptedOrder int32
	// Current says that the accepted spec is the spec.
	Current    bool
	Unreadable error
}

func registered(object any) (Registered, bool) {
	switch o := object.(type) {
	case *v1alpha1.Validator:
		accepted := o.Status.AcceptedSpec
		return Registered{Meta: &o.ObjectMeta, Status: &o.Status.RegistrationStatus, Accepted: accepted, Current: accepted == &o.Spec}, true
	case *v1alpha1.Mutator:
		r := Registered{Meta: &o.ObjectMeta, Status: &o.Status.RegistrationStatus}
		if accepted := o.Status.AcceptedSpec; accepted != nil {
			r.Accepted, r.AcceptedOrder, r.Current = &accepted.ValidatorSpec, accepted.Order, accepted == &o.Spec
		}
		return r, true
	}
	return Registered{}, false
}

// paramCheck returns what status says of this very spec's parameters.
func (r Registered) paramCheck() (policy.ParamCheck, bool) {
	c := meta.FindStatusCondition(r.Status.Conditions, v1alpha1.ConditionAccepted)
	switch {
	case c == nil || c.ObservedGeneration != r.Meta.Generation:
		return policy.ParamCheck{}, false
	case c.Reason == v1alpha1.ReasonAccepted && !r.Current:
		return policy.ParamCheck{State: policy.ParamsUnchecked}, true
	case c.Reason != v1alpha1.ReasonInvalidParams:
		return policy.ParamCheck{}, false
	}
	// The compiler adds this again.
	message, _, _ := strings.Cut(c.Message, "; the last accepted spec")
	return policy.ParamCheck{State: policy.ParamsBad, Message: message}, true
}
