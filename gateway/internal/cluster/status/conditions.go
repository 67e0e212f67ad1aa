package status

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// These stay under the schema's bounds. A status past them would be refused whole.
const (
	maxMessage  = 4000
	maxWarning  = 1000
	maxWarnings = 16

	reasonNotInForce = "NotInForce"
	reasonRefused    = "EntriesRefused"
)

func condition(kind string, holds bool, reason, message string) metav1.Condition {
	c := metav1.Condition{Type: kind, Status: metav1.ConditionFalse, Reason: reason, Message: verdict.Clean(message, maxMessage)}
	if holds {
		c.Status = metav1.ConditionTrue
	}
	return c
}

func find(conditions []metav1.Condition, kind string) metav1.Condition {
	if c := meta.FindStatusCondition(conditions, kind); c != nil {
		return *c
	}
	return metav1.Condition{}
}

// set returns a copy of current with the updates in it. A condition keeps its
// transition time while its status stays, so that nothing is written twice.
func set(current []metav1.Condition, generation int64, now time.Time, updates ...metav1.Condition) []metav1.Condition {
	conditions := slices.Clone(current)
	for _, c := range updates {
		c.ObservedGeneration, c.LastTransitionTime = generation, metav1.NewTime(now)
		meta.SetStatusCondition(&conditions, c)
	}
	return conditions
}

// summary is Ready: the first part that does not hold, or else the message.
func summary(message string, parts ...metav1.Condition) metav1.Condition {
	for _, part := range parts {
		if part.Status != metav1.ConditionTrue {
			return condition(v1alpha1.ConditionReady, false, part.Reason, part.Message)
		}
	}
	return condition(v1alpha1.ConditionReady, true, "Ready", message)
}

func boundWarnings(all []string) []string {
	var warnings []string
	for i, warning := range all {
		if i == maxWarnings-1 && len(all) > maxWarnings {
			return append(warnings, fmt.Sprintf("and %d more", len(all)-i))
		}
		warnings = append(warnings, verdict.Clean(warning, maxWarning))
	}
	return warnings
}

// facts are all that a Validator's or Mutator's status is made from.
type facts struct {
	registration *policy.Registration
	unreadable   error
	// The rest describe the spec in force, if there is one.
	unresolved   *cluster.Unresolved
	refusal      entries.Refusal
	availability backend.Availability
	warnings     []string
}

// registrationStatus returns the leader's part of the status, and when it
// changes by itself.
func registrationStatus(current *v1alpha1.RegistrationStatus, f facts, now time.Time) (v1alpha1.RegistrationStatus, time.Time) {
	r := f.registration
	next := v1alpha1.RegistrationStatus{ObservedGeneration: r.Generation, Warnings: boundWarnings(slices.Concat(r.Warnings, f.warnings))}
	if r.Tenant != nil {
		next.Tenant = r.Tenant.Name
	}
	parts := []metav1.Condition{accepted(f), resolvedRefs(f), programmed(f, find(current.Conditions, v1alpha1.ConditionProgrammed)), available(f)}

	// The failures of one spec say nothing about the next.
	degraded := find(current.Conditions, v1alpha1.ConditionDegraded)
	if degraded.Status != metav1.ConditionTrue || r.InForce == nil || (r.Accepted && degraded.ObservedGeneration != r.Generation) {
		degraded = notDegraded()
	}
	next.Conditions = set(current.Conditions, r.Generation, now, append(parts, summary("the spec is in force", parts...), degraded)...)

	var due time.Time
	switch v := r.InForce; {
	case v == nil:
		// A grant that comes back must not start the rollout again, or end a halt.
		next.Rollout = current.Rollout
	case v.Spec.Rollout != nil && v.Mode == v1alpha1.ModeEnforce:
		var generation int64
		if r.Accepted {
			generation = r.Generation
		}
		next.Rollout, due = advance(v.Spec.Rollout, current.Rollout, generation, now)
	}
	return next, due
}

func accepted(f facts) metav1.Condition {
	r := f.registration
	switch {
	case f.unreadable != nil && !r.Accepted:
		message := "spec cannot be read: " + f.unreadable.Error()
		if r.InForce != nil {
			message += "; the last accepted spec stays in force"
		}
		return condition(v1alpha1.ConditionAccepted, false, v1alpha1.ReasonInvalid, message)
	case r.OnTrial:
		return condition(v1alpha1.ConditionAccepted, true, v1alpha1.ReasonAccepted,
			"the spec is in force, but its backend could not be asked about the parameters; if it refuses them, status.acceptedSpec returns")
	case r.Accepted:
		return condition(v1alpha1.ConditionAccepted, true, v1alpha1.ReasonAccepted, "the spec is valid and within the tenant's grants")
	default:
		return condition(v1alpha1.ConditionAccepted, false, r.Reason, r.Message)
	}
}

func notInForce(kind string, status metav1.ConditionStatus) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reasonNotInForce, Message: "no spec is in force; see Accepted"}
}

func resolvedRefs(f facts) metav1.Condition {
	const kind = v1alpha1.ConditionResolvedRefs
	switch {
	case f.registration.InForce == nil:
		return notInForce(kind, metav1.ConditionUnknown)
	case f.unresolved != nil:
		return condition(kind, false, f.unresolved.Reason, f.unresolved.Message)
	default:
		return condition(kind, true, kind, "all that the backend refers to exists")
	}
}

func programmed(f facts, current metav1.Condition) metav1.Condition {
	const kind = v1alpha1.ConditionProgrammed
	// When a write is refused the earlier entries stay, with all that they routed.
	routed := current.Status == metav1.ConditionTrue && current.ObservedGeneration == f.registration.Generation && !f.refusal.Absent
	switch {
	case f.registration.InForce == nil:
		return notInForce(kind, metav1.ConditionFalse)
	case f.refusal.Err != nil && !routed:
		// The cause can name other tenants' rules, so only the log has it.
		return condition(kind, false, reasonRefused, "the API server refused the webhook entries; the platform team finds the cause in the gateway's log")
	default:
		return condition(kind, true, kind, "the webhook entries route its requests to the gateway")
	}
}

func available(f facts) metav1.Condition {
	if f.registration.InForce == nil {
		return notInForce(v1alpha1.ConditionAvailable, metav1.ConditionUnknown)
	}
	return condition(v1alpha1.ConditionAvailable, f.availability.State == backend.Available, f.availability.Reason, f.availability.Message)
}

// withEvidence returns status with any replica's part in it: Degraded and a halt.
func withEvidence(status v1alpha1.RegistrationStatus, rollout *v1alpha1.Rollout, seen evidence, replica string, now time.Time) v1alpha1.RegistrationStatus {
	current := find(status.Conditions, v1alpha1.ConditionDegraded)
	if degraded := degrade(current, &seen.window, replica, now); degraded != current {
		status.Conditions = set(status.Conditions, status.ObservedGeneration, now, degraded)
	}
	status.Rollout = halt(rollout, status.Rollout, seen.step, status.ObservedGeneration, replica)
	return status
}
