package telemetry

import (
	"slices"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// The fixed values of labels. Counters are arrays in these orders.
var (
	phases         = [...]policy.Phase{policy.Validating, policy.Mutating}
	decisionLabels = [...]string{"allowed", "denied", "failed"}
	causeLabels    = [...]string{"gateway", "platform", "tenant", "caller"}
	resultLabels   = [...]string{"pass", "deny", "not_applicable", "exempt", "error"}
	wouldDenyModes = [...]v1alpha1.Mode{v1alpha1.ModeWarn, v1alpha1.ModeAudit}
	failureKinds   = [...]verdict.Kind{
		verdict.PluginError, verdict.Timeout, verdict.Unavailable, verdict.BreakerOpen, verdict.Overloaded,
		verdict.BadReply, verdict.BadPatch, verdict.ConditionError, verdict.WrongVersion, verdict.Cancelled,
	}
)

// indexOf counts a value that is not listed as the first, sooner than lose it.
func indexOf[T comparable](list []T, value T) int { return max(slices.Index(list, value), 0) }

// Whose failure decided a review, the gravest first. The first two count against the platform's objective.
const (
	causeGateway = iota
	causePlatform
	causeTenant
	causeCaller
	causeNone
)

// causeOf says whose failure refused a review, or let it through unchecked.
func causeOf(r *engine.Report, snapshot *policy.Snapshot) int {
	if r.Failure != nil {
		if r.Failure.Kind == verdict.Cancelled {
			return causeCaller
		}
		return causeGateway
	}
	cause := causeNone
	for i := range r.Outcomes {
		switch o := &r.Outcomes[i]; {
		case o.Denies():
			return causeNone // It is refused on its merits, whatever else failed.
		case r.Decision.Allowed && !o.FailsOpen(), !r.Decision.Allowed && !o.FailsClosed():
		case o.Failure.Kind == verdict.Cancelled:
			cause = min(cause, causeCaller)
		case clusterWide(snapshot, o.Tenant):
			cause = causePlatform
		default:
			cause = min(cause, causeTenant)
		}
	}
	return cause
}

// refused reports whether the gateway failed the call without trying the backend.
func refused(o *verdict.Outcome) bool {
	return o.Failure != nil && (o.Failure.Kind == verdict.BreakerOpen || o.Failure.Kind == verdict.Overloaded)
}

func clusterWide(snapshot *policy.Snapshot, tenant string) bool {
	if snapshot == nil {
		return false
	}
	t := snapshot.Tenant(tenant)
	return t != nil && t.Cluster
}
