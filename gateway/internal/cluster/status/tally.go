package status

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// evidence is what one replica has seen of one version of a validator.
type evidence struct {
	version cluster.Version
	window  window
	step    stepCount
}

type counter struct {
	key cluster.Key

	mu sync.Mutex
	evidence
	fresh bool // it has changed since the last look
}

type validatorName struct{ tenant, name string }

// Tally counts this replica's outcomes, for Degraded and for halts. It is an
// engine.Observer, and its zero value is ready.
type Tally struct {
	counters atomic.Pointer[map[validatorName]*counter]
}

func (t *Tally) all() map[validatorName]*counter {
	if counters := t.counters.Load(); counters != nil {
		return *counters
	}
	return nil
}

// Sync starts afresh for each validator whose spec or step has changed. Call
// it from one goroutine, just before the View serves.
func (t *Tally) Sync(view *cluster.View) {
	validators, before := view.Snapshot.Validators(), t.all()
	counters := make(map[validatorName]*counter, len(validators))
	for _, v := range validators {
		name, key := validatorName{v.Tenant.Name, v.Name}, cluster.KeyOf(v.Phase, v.Namespace, v.Name)
		compiled := view.Objects[key]
		c := before[name]
		if c == nil || c.version != compiled.Version {
			c = &counter{key: key, evidence: evidence{version: compiled.Version}}
		}
		if v.Spec.Rollout != nil {
			c.enterStep(policy.RolloutRevision(v.Spec.Rollout), compiled.Rollout)
		}
		counters[name] = c
	}
	t.counters.Store(&counters)
}

func (c *counter) enterStep(revision string, status *v1alpha1.RolloutStatus) {
	step := stepCount{revision: revision}
	if status != nil && status.Revision == revision {
		step.step = status.Step
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.step.revision != step.revision || c.step.step != step.step {
		c.step = step
	}
}

// Observe counts a review's outcomes.
func (t *Tally) Observe(_ context.Context, record *decision.Record) {
	counters := t.all()
	for i := range record.Outcomes {
		outcome := &record.Outcomes[i]
		var failure *verdict.Failure
		if e := outcome.Error; e != nil {
			failure = &verdict.Failure{Kind: e.Kind, Message: cmp.Or(e.Message, "the text is withheld, because the request was for a Secret")}
		}
		c := counters[validatorName{outcome.Tenant, outcome.Validator}]
		// An exemption, or a caller that went away, says nothing about the validator.
		if c == nil || outcome.Exemption != "" || (failure != nil && failure.Kind == verdict.Cancelled) {
			continue
		}
		c.add(failure, outcome.Result == decision.Deny, record.DryRun, record.End())
	}
}

func (c *counter) add(failure *verdict.Failure, denied, dryRun bool, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fresh = true
	c.window.add(failure, now)
	// Dry runs cost nothing, so anyone in scope could halt a rollout with them.
	if dryRun {
		return
	}
	c.step.calls++
	if denied || failure != nil {
		c.step.bad++
	}
}

// evidence returns nothing about another version than the one asked for.
func (t *Tally) evidence(v *policy.Validator, version cluster.Version) evidence {
	c := t.all()[validatorName{v.Tenant.Name, v.Name}]
	if c == nil || c.version != version {
		return evidence{}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.evidence
}

// changed lists the validators that were called since it last did.
func (t *Tally) changed() (keys []cluster.Key) {
	for _, c := range t.all() {
		c.mu.Lock()
		if c.fresh {
			keys, c.fresh = append(keys, c.key), false
		}
		c.mu.Unlock()
	}
	return keys
}
