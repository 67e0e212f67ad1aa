package status

import (
	"cmp"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
)

// describes says whether the View was compiled from the object as it now is.
func describes[T any](view *cluster.View, key cluster.Key, stored *cluster.Stored[T]) bool {
	return stored != nil && view.Objects[key].Version == cluster.VersionOf(&stored.ObjectMeta)
}

func (w *Writer) tenant(key cluster.Key, written *entries.Written, now time.Time) *change {
	stored := w.Source.Tenant(key)
	if !describes(written.View, key, stored) {
		return nil
	}
	t, current := written.View.Snapshot.Tenant(key.Name), &stored.Object.Status

	accepted := condition(v1alpha1.ConditionAccepted, true, v1alpha1.ReasonAccepted, "the scope, grants and limits are in force")
	conflicted := condition(v1alpha1.ConditionConflicted, false, "NoConflict", "no older Tenant holds any part of its claim")
	if t.Conflict != "" {
		conflicted = condition(v1alpha1.ConditionConflicted, true, v1alpha1.ReasonConflict, t.Conflict)
	}
	if stored.Unreadable != nil {
		accepted = condition(v1alpha1.ConditionAccepted, false, v1alpha1.ReasonInvalid, "spec.limits cannot be read, so the defaults apply: "+stored.Unreadable.Error())
	}
	unconflicted := condition("", t.Conflict == "", conflicted.Reason, conflicted.Message)

	var warnings []string
	if warning := w.emptyScope(t); warning != "" {
		warnings = append(warnings, warning)
	}
	if written.GuardRefused != nil {
		warnings = append(warnings, "the API server refused the label guard, so the tenant's label may be unprotected; the gateway's log has the cause")
	}
	for _, name := range t.RegistrationNamespaces {
		if !w.Source.HasNamespace(name) {
			warnings = append(warnings, fmt.Sprintf("spec.registrationNamespaces: there is no namespace %q", name))
		}
	}
	next := &v1alpha1.TenantStatus{
		ObservedGeneration: t.Generation,
		Validators:         int32(len(t.Validators)), //nolint:gosec // limits.validators is an int32.
		Warnings:           boundWarnings(warnings),
		Conditions:         set(current.Conditions, t.Generation, now, accepted, conflicted, summary(accepted.Message, accepted, unconflicted)),
	}
	if same(next, current) {
		return nil
	}
	return &change{&stored.ObjectMeta, next, readyEvent(current.Conditions, next.Conditions)}
}

func (w *Writer) exemption(key cluster.Key, view *cluster.View, now time.Time) *change {
	stored := w.Source.Exemption(key)
	if !describes(view, key, stored) {
		return nil
	}
	e := view.Objects[key].Exemption
	return expiring(&stored.ObjectMeta, &stored.Object.Status, stored.Unreadable, condition(v1alpha1.ConditionReady, e.Active, e.Reason, e.Message), false, now)
}

func (w *Writer) breakGlass(key cluster.Key, written *entries.Written, now time.Time) *change {
	stored := w.Source.BreakGlass(key)
	if !describes(written.View, key, stored) {
		return nil
	}
	spec := &stored.Object.Spec
	expiry := spec.ExpiresAt.UTC().Format(time.RFC3339)
	ready := condition(v1alpha1.ConditionReady, false, v1alpha1.ReasonExpired, "expired at "+expiry)
	if _, active := written.View.BreakGlasses[key.Name]; active {
		ready = condition(v1alpha1.ConditionReady, true, "Active", fmt.Sprintf("%s cannot block until %s; %s asked for it: %s",
			Describe(spec.Target), expiry, cmp.Or(spec.RequestedBy, "someone"), spec.Reason))
	}
	return expiring(&stored.ObjectMeta, &stored.Object.Status, stored.Unreadable, ready, true, now)
}

// Describe says what a BreakGlass relaxes.
func Describe(target v1alpha1.BreakGlassTarget) string {
	switch {
	case target.Validator != "":
		return target.Validator
	case target.Tenant != "":
		return "the validators of tenant " + target.Tenant
	case target.Namespace != "":
		return "validators in namespace " + target.Namespace
	default:
		return "validators anywhere in the cluster"
	}
}

// expiring is the status of an Exemption or a BreakGlass. alarming says that
// the Event to take note of is the start, not the end.
func expiring(object *metav1.ObjectMeta, current *v1alpha1.ExpiringStatus, unreadable error, ready metav1.Condition, alarming bool, now time.Time) *change {
	if unreadable != nil && ready.Status != metav1.ConditionTrue {
		ready = condition(v1alpha1.ConditionReady, false, v1alpha1.ReasonInvalid, "spec cannot be read: "+unreadable.Error())
	}
	next := &v1alpha1.ExpiringStatus{ObservedGeneration: object.Generation, Conditions: set(current.Conditions, object.Generation, now, ready)}
	if same(next, current) {
		return nil
	}
	events := readyEvent(current.Conditions, next.Conditions)
	if alarming && len(events) > 0 {
		events[0].Warning = ready.Reason != v1alpha1.ReasonExpired
	}
	return &change{object, next, events}
}
