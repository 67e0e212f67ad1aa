package status

import (
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// Evidence is what one replica has seen of the calls to one spec. Any replica may
// put it into status, since the leader may see no traffic.
type Evidence struct {
	recent recentCalls
	step   stepCount
}

// Add counts one call. failure is nil unless it failed.
func (e *Evidence) Add(failure *verdict.Failure, denied, dryRun bool, now time.Time) {
	e.recent.add(failure, now)
	// Dry runs cost nothing, so anyone in scope could halt a rollout with them.
	if dryRun {
		return
	}
	e.step.calls++
	if denied || failure != nil {
		e.step.bad++
	}
}

// FollowRollout starts the step's count again if the rollout has moved on.
func (e *Evidence) FollowRollout(rollout *v1alpha1.Rollout, status *v1alpha1.RolloutStatus) {
	step := stepCount{revision: policy.RolloutRevision(rollout)}
	if status != nil && status.Revision == step.revision {
		step.step = status.Step
	}
	if e.step.revision != step.revision || e.step.step != step.step {
		e.step = step
	}
}

// Apply puts the evidence into a status: Degraded, and the halt of a rollout. It
// replaces the parts that it changes, so status may share them with a stored one.
func (e *Evidence) Apply(status *v1alpha1.RegistrationStatus, rollout *v1alpha1.Rollout, replica string, now time.Time) {
	degrade(status, &e.recent, replica, now)
	status.Rollout = halt(rollout, status.Rollout, e.step, status.ObservedGeneration, replica)
}
