package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// MaxMatchTime is how long a team's conditions and field filters may take in
// one review. CEL's cost says little of the time on a large object, and the
// platform's validators wait for it.
const MaxMatchTime = time.Second

// match returns the validators to call, and records the others.
func (run *run) match(ctx context.Context, m *policy.Matcher) []policy.Step {
	teamCtx := ctx
	if slices.ContainsFunc(m.Candidates, (*policy.Validator).Inspects) {
		var cancel context.CancelFunc
		teamCtx, cancel = context.WithTimeoutCause(ctx, MaxMatchTime, fmt.Errorf("the tenant's conditions and fields took more than %s", MaxMatchTime))
		defer cancel()
	}
	steps := make([]policy.Step, 0, len(m.Candidates))
	// Those that enforce go first, so that the others cannot use up their time.
	for _, enforcing := range [...]bool{true, false} {
		for _, v := range m.Candidates {
			if (v.Mode == v1alpha1.ModeEnforce) != enforcing {
				continue
			}
			if step, wanted := run.consider(contextOf(ctx, teamCtx, v), m, v, run.Review); wanted {
				steps = append(steps, step)
			}
		}
	}
	return steps
}

func contextOf(platform, team context.Context, v *policy.Validator) context.Context {
	if v.Tenant.Cluster {
		return platform
	}
	return team
}

// consider says whether to call a validator, and otherwise records why not. An
// exempt one has an outcome too, since the audit log must show it.
func (run *run) consider(ctx context.Context, m *policy.Matcher, v *policy.Validator, r *review.Review) (policy.Step, bool) {
	if v.Inspects() && !v.Tenant.Cluster {
		defer run.engine.slots.take(ctx, v.Tenant.Name)()
	}
	step, skip := m.Consider(ctx, v, r)
	switch {
	case skip != nil:
		run.Skips = append(run.Skips, *skip)
		if e := skip.Exemption; e != nil {
			o := outcomeOf(&policy.Step{Validator: v, Mode: v.Mode, FailurePolicy: v.FailurePolicy})
			o.Verdict, o.Exemption, o.ExemptionReason = verdict.NotApplicable, e.Name, e.Spec.Reason
			run.Outcomes = append(run.Outcomes, o)
		}
	case step.Failure != nil:
		o := outcomeOf(&step)
		o.Result = verdict.Result{Failure: step.Failure}.Bound()
		run.Outcomes = append(run.Outcomes, o)
	}
	return step, skip == nil && step.Failure == nil
}

func outcomeOf(step *policy.Step) verdict.Outcome {
	v := step.Validator
	o := verdict.Outcome{Tenant: v.Tenant.Name, Name: v.Name, Contact: v.Tenant.Contact, Mode: step.Mode, FailurePolicy: step.FailurePolicy}
	if step.BreakGlass != nil {
		o.BreakGlass = step.BreakGlass.Name
	}
	return o
}
