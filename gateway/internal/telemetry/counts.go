package telemetry

import (
	"maps"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// primeLimit is the most validators that all get every series, at zero, before anything
// happens. Prometheus's rate() cannot see the event that creates a series; above this
// size that is a better price than thirty series for each idle validator.
const primeLimit = 200

// counts is what reviews have added up to. These are plain numbers, not OpenTelemetry
// instruments, whose stable API cannot forget a deleted validator and hashes an
// attribute set for every measurement.
type counts struct {
	start  time.Time
	phases [len(phases)]phaseCounts

	mu         sync.RWMutex
	validators map[validatorKey]*validatorCounts
	pruneAt    int
	rejected   map[string]uint64
}

type phaseCounts struct {
	mu                           sync.Mutex
	decisions                    [len(decisionLabels)]uint64
	failedOpen, failedClosed     [len(causeLabels)]uint64
	duration, overhead, platform histogram
}

type validatorKey struct{ tenant, name string }

type validatorCounts struct {
	validatorKey
	start time.Time

	mu       sync.Mutex
	tally    tally
	duration histogram
}

// tally is one validator's counters.
type tally struct {
	results                  [len(resultLabels)]uint64
	errors                   [len(failureKinds)]uint64
	wouldDeny                [len(wouldDenyModes)]uint64
	failedOpen, failedClosed uint64
	breakGlass               uint64
	waited                   time.Duration
}

func newCounts() *counts {
	c := &counts{start: time.Now(), validators: map[validatorKey]*validatorCounts{}, pruneAt: primeLimit, rejected: map[string]uint64{}}
	for i := range c.phases {
		p := &c.phases[i]
		p.duration, p.overhead, p.platform = newHistogram(reviewBounds), newHistogram(reviewBounds), newHistogram(reviewBounds)
	}
	return c
}

func (c *counts) observe(r *engine.Report, span trace.SpanContext, snapshot *policy.Snapshot) {
	var traced *exemplar
	if span.IsSampled() {
		traced = &exemplar{traceID: span.TraceID(), spanID: span.SpanID(), at: r.Start.Add(r.Duration).UnixNano()}
	}
	var platform time.Duration // spent waiting for cluster-wide tenants
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		c.validator(validatorKey{o.Tenant, o.Name}, snapshot).observe(o, traced)
		if o.Mode == v1alpha1.ModeAudit || !clusterWide(snapshot, o.Tenant) {
			continue
		}
		if r.Phase == policy.Mutating {
			platform += o.Duration
		} else {
			platform = max(platform, o.Duration)
		}
	}

	decision, cause := indexOf(decisionLabels[:], r.Decision.Label()), causeOf(r, snapshot)
	p := &c.phases[r.Phase]
	p.mu.Lock()
	defer p.mu.Unlock()
	p.decisions[decision]++
	switch {
	case cause == causeNone:
	case r.Decision.Allowed:
		p.failedOpen[cause]++
	default:
		p.failedClosed[cause]++
	}
	p.duration.add(r.Duration, traced)
	p.overhead.add(r.Overhead, traced)
	p.platform.add(min(r.Overhead+platform, r.Duration), traced)
}

func (v *validatorCounts) observe(o *verdict.Outcome, traced *exemplar) {
	v.mu.Lock()
	defer v.mu.Unlock()
	t := &v.tally
	t.results[indexOf(resultLabels[:], o.Label())]++
	if o.Failure != nil {
		t.errors[indexOf(failureKinds[:], o.Failure.Kind)]++
	}
	switch {
	case o.Failure != nil && o.Failure.Kind == verdict.Cancelled: // No fault of the validator's, and nobody got an answer.
	case o.FailsOpen():
		t.failedOpen++
	case o.FailsClosed():
		t.failedClosed++
	case o.WouldDeny():
		t.wouldDeny[indexOf(wouldDenyModes[:], o.Mode)]++
	}
	if o.BreakGlass != "" {
		t.breakGlass++
	}
	if o.Mode != v1alpha1.ModeAudit {
		t.waited += o.Duration
	}
	// An instant refusal, by an open breaker say, would make a dead backend look fast.
	if o.Called && !refused(o) {
		v.duration.add(o.Duration, traced)
	}
}

func (c *counts) validator(key validatorKey, snapshot *policy.Snapshot) *validatorCounts {
	c.mu.RLock()
	v := c.validators[key]
	c.mu.RUnlock()
	if v != nil {
		return v
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// Collection prunes too, but nothing says that anyone collects.
	if len(c.validators) >= c.pruneAt {
		c.prune(snapshot)
	}
	return c.add(key)
}

func (c *counts) add(key validatorKey) *validatorCounts {
	v := c.validators[key]
	if v == nil {
		v = &validatorCounts{validatorKey: key, start: time.Now(), duration: newHistogram(validatorBounds)}
		c.validators[key] = v
	}
	return v
}

func (c *counts) prune(snapshot *policy.Snapshot) {
	if snapshot != nil {
		maps.DeleteFunc(c.validators, func(key validatorKey, _ *validatorCounts) bool {
			return snapshot.Validator(key.tenant+"/"+key.name) == nil
		})
	}
	c.pruneAt = max(2*len(c.validators), primeLimit)
}

// inForce lists the counts of the Snapshot's validators, and says whether they are few enough to prime.
func (c *counts) inForce(snapshot *policy.Snapshot) (list []*validatorCounts, primed bool) {
	if snapshot == nil {
		return nil, false
	}
	validators := snapshot.Validators()
	if primed = len(validators) <= primeLimit; primed {
		c.mu.Lock()
		for _, v := range validators {
			c.add(validatorKey{v.Tenant.Name, v.Name})
		}
		c.mu.Unlock()
	}
	// Reviews go on under the read lock. Only a deletion needs the other.
	c.mu.RLock()
	for _, v := range validators {
		if found := c.validators[validatorKey{v.Tenant.Name, v.Name}]; found != nil {
			list = append(list, found)
		}
	}
	stale := len(list) < len(c.validators)
	c.mu.RUnlock()
	if stale {
		c.mu.Lock()
		c.prune(snapshot)
		c.mu.Unlock()
	}
	return list, primed
}

func (c *counts) reject(reason string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rejected[reason]++
}

func (c *counts) rejections() map[string]uint64 {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return maps.Clone(c.rejected)
}
