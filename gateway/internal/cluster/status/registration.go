package status

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// same tries the quick comparison first, since nearly everything is unchanged.
func same(a, b any) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }

// registration works out a Validator's or Mutator's status. written is nil on
// a replica that does not lead, which adds only what it has seen.
func (w *Writer) registration(key cluster.Key, written *entries.Written, now time.Time) (*change, time.Time) {
	view := w.Source.View()
	if written != nil {
		view = written.View
	}
	stored, ok := w.Source.Registered(key)
	if !ok || view == nil || view.Objects[key].Version != cluster.VersionOf(stored.Meta) {
		return nil, time.Time{}
	}
	r := view.Objects[key].Registration

	next, due := *stored.Status, time.Time{}
	var accept *v1alpha1.MutatorSpec
	if stored.Accepted != nil {
		accept = &v1alpha1.MutatorSpec{ValidatorSpec: *stored.Accepted, Order: stored.AcceptedOrder}
	}
	unchanged := true
	if written != nil {
		f, known := w.gather(r, written)
		if !known {
			return nil, time.Time{}
		}
		f.unreadable = stored.Unreadable
		next, due = registrationStatus(stored.Status, f, now)
		unchanged, accept = same(accept, r.Accept), r.Accept
	}
	if v := r.InForce; v != nil && next.ObservedGeneration == r.Generation {
		next = withEvidence(next, v.Spec.Rollout, w.tally.evidence(v, cluster.VersionOf(stored.Meta)), w.Replica, now)
	}
	if unchanged && same(&next, stored.Status) {
		return nil, due
	}

	c := &change{object: stored.Meta, events: registrationEvents(stored.Status, &next, r)}
	switch {
	case key.Kind == cluster.Mutator:
		c.status = v1alpha1.MutatorStatus{RegistrationStatus: next, AcceptedSpec: accept}
	case accept != nil:
		c.status = v1alpha1.ValidatorStatus{RegistrationStatus: next, AcceptedSpec: &accept.ValidatorSpec}
	default:
		c.status = v1alpha1.ValidatorStatus{RegistrationStatus: next}
	}
	return c, due
}

// gather returns false while a first answer is on its way. Those come within
// seconds, and waiting keeps a new leader from turning every status twice.
func (w *Writer) gather(r *policy.Registration, written *entries.Written) (facts, bool) {
	f := facts{registration: r, refusal: written.Refused[r.Phase]}
	if r.Reason == v1alpha1.ReasonPending {
		return f, false
	}
	v := r.InForce
	if v == nil {
		return f, true
	}
	answer := w.Source.Answer(v)
	if f.availability = w.Pool.Availability(v); answer.State == policy.ParamsPending || f.availability.State == backend.Unknown {
		return f, false
	}
	if ref, ok := cluster.ServiceOf(v); ok {
		f.unresolved = w.Source.Resolve(ref)
	}
	unserved, sure := w.unserved(v.Spec.Match.Rules)
	f.warnings = append(w.traps(v, answer), unserved...)
	return f, sure
}
