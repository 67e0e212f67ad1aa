package engine

import (
	"context"
	"sync"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/patch"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// mutate runs the chain. A denial does not end it, so that the requester gets
// every reason at once.
func (run *run) mutate(ctx context.Context, s *policy.Snapshot) {
	current := run.Review
	m := s.Matcher(policy.Mutating, current, run.engine.options.Now())
	teamCtx, cancel := teamContext(ctx, m.Candidates)
	defer cancel()

	// A patch that is only reported holds nothing up, so those calls run beside
	// the chain and cannot use its time.
	var beside []*call
	var running sync.WaitGroup
	for _, v := range m.Candidates {
		ctx := contextOf(ctx, teamCtx, v)
		step, wanted := run.consider(ctx, m, v, current)
		if !wanted {
			continue
		}
		c := &call{review: current, validators: []*policy.Validator{v}, outcomes: []verdict.Outcome{outcomeOf(&step)}}
		switch {
		case step.Mode == v1alpha1.ModeEnforce:
			run.perform(ctx, c)
			run.waited += c.outcomes[0].Duration
			if run.Outcomes = append(run.Outcomes, c.outcomes[0]); c.patched != nil {
				current = current.WithObject(c.patched)
			}
		case step.Mode == v1alpha1.ModeAudit && !run.engine.options.WaitForAudit:
			run.deferred = append(run.deferred, c)
		default:
			beside = append(beside, c)
			running.Go(func() { run.perform(ctx, c) })
		}
	}
	start := time.Now()
	running.Wait()
	run.waited += time.Since(start)
	for _, c := range beside {
		run.Outcomes = append(run.Outcomes, c.outcomes[0])
	}
	if current == run.Review {
		return
	}
	var err error
	if run.Decision.Patch, err = patch.Diff(run.Review.Object.Raw, current.Object.Raw); err == nil {
		run.Object = current.Object.Raw
		return
	}
	for i := range run.Outcomes {
		if o := &run.Outcomes[i]; o.Patched {
			o.Result, o.Patched, o.PatchedPaths = verdict.Failed(verdict.BadPatch, "%v", err).Bound(), false, nil
		}
	}
}

// teamContext bounds a team's whole chain by its limits.timeout, and by what
// is left once the cluster-wide tenants' time is set aside.
func teamContext(ctx context.Context, chain []*policy.Validator) (context.Context, context.CancelFunc) {
	if len(chain) == 0 || chain[0].Tenant.Cluster {
		return ctx, func() {}
	}
	end := time.Now().Add(chain[0].Tenant.Limits.Timeout)
	if deadline, ok := ctx.Deadline(); ok {
		for _, v := range chain {
			if v.Tenant.Cluster && v.Mode != v1alpha1.ModeAudit {
				deadline = deadline.Add(-v.Timeout)
			}
		}
		if deadline.Before(end) {
			end = deadline
		}
	}
	return context.WithDeadline(ctx, end)
}

func (c *call) mutate(ctx context.Context, caller Caller) error {
	result, err := caller.Mutate(ctx, c.review, c.validators[0])
	if err != nil {
		return err
	}
	o := &c.outcomes[0]
	if result.Verdict == verdict.Pass {
		patched, paths, err := patch.Apply(c.review.Object.Raw, result.Patch)
		if err != nil {
			return verdict.Failuref(verdict.BadPatch, "%v", err)
		}
		for _, path := range paths {
			c.patched, o.Patched = patched, true
			o.PatchedPaths = append(o.PatchedPaths, verdict.Clean(path, verdict.MaxFieldLength))
		}
	}
	result.Patch = nil
	o.Result = result.Bound()
	return nil
}
