package backend

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
	"github.com/usher-gateway/usher/gateway/internal/wake"
)

// timing paces the probes and the closing of connections.
type timing struct {
	probeTimeout time.Duration
	// whileUp and whileDown are the times between probes. A failed call or new
	// endpoints bring a probe forward, but to no sooner than minInterval after the last.
	whileUp, whileDown, minInterval time.Duration
	// idleTimeout is how long a connection stays open with no validator in force.
	// Reviews of an older Snapshot may still use it, and so will a validator
	// whose parameters have just been checked.
	idleTimeout time.Duration
}

func defaultTiming() timing {
	return timing{
		probeTimeout: 2 * time.Second,
		whileUp:      10 * time.Second, whileDown: time.Second, minInterval: 100 * time.Millisecond,
		idleTimeout: 10 * time.Second,
	}
}

// connection is a transport with its probe, and a breaker for each tenant that uses it.
type connection struct {
	pool      *Pool
	target    target
	transport transport
	// setupFailure is why there is no transport. The target itself is wrong, so
	// it is never retried.
	setupFailure *verdict.Failure
	inflight     atomic.Int64
	health       atomic.Pointer[Availability]
	// probeSoon brings the next probe forward.
	probeSoon wake.Signal

	// The pool's mutex guards the rest.
	breakers  map[string]*breaker
	addresses []string
	inForce   bool
	lastUsed  time.Time
}

// run probes until the connection is removed or the pool closes.
func (c *connection) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	if c.setupFailure == nil {
		defer c.transport.close()
		watcher.Go(func() { c.transport.watch(ctx, c.probeSoon.Raise) })
	}
	defer watcher.Wait()
	defer cancel()

	timing := c.pool.timing
	for !c.pool.removeIfIdle(c) {
		interval := timing.whileDown
		if c.setupFailure != nil || c.target.standIn || c.probe(ctx) {
			interval = timing.whileUp
		}
		if !wake.Pause(ctx, timing.minInterval) || !c.probeSoon.Wait(ctx, time.Now().Add(wait.Jitter(interval-timing.minInterval, 0.1))) {
			return
		}
	}
}

// probe tells the breakers and the pool whether the backend answers.
func (c *connection) probe(ctx context.Context) bool {
	bounded, cancel := context.WithTimeout(ctx, c.pool.timing.probeTimeout)
	defer cancel()
	err := c.transport.probe(bounded)
	if ctx.Err() != nil {
		return false
	}
	health := Availability{State: Available, Reason: ReasonAnswering, Message: "the backend answers"}
	if err != nil {
		health = Availability{State: Unavailable, Reason: ReasonUnreachable, Message: unreachedFailure(err).failure.Message}
		if errors.Is(err, errNoEndpoints) {
			health.Reason = ReasonNoEndpoints
		}
	}
	before := *c.health.Swap(&health)

	c.pool.mu.Lock()
	breakers := maps.Clone(c.breakers)
	c.pool.mu.Unlock()
	for tenant, b := range breakers {
		if err == nil && b.reset() || err != nil && b.probeFailed(health.Message) {
			c.reportBreaker(tenant, b)
		}
	}
	if health != before {
		if err != nil {
			c.pool.options.Logger.Warn("backend is unavailable", "backend", c.target.String(), "error", err)
		} else if before.State == Unavailable {
			c.pool.options.Logger.Info("backend is available again", "backend", c.target.String())
		}
		c.pool.options.Changed()
	}
	return err == nil
}

// anyAnswers runs n probes at once. It returns nil if any does, and otherwise
// the first one's error.
func anyAnswers(n int, probe func(i int) error) error {
	if n == 0 {
		return errNoEndpoints
	}
	errs := make([]error, n)
	var probes sync.WaitGroup
	for i := range errs {
		probes.Go(func() { errs[i] = probe(i) })
	}
	probes.Wait()
	if slices.Contains(errs, nil) {
		return nil
	}
	return errs[0]
}

// reportBreaker logs that a breaker has opened or closed, and calls Options.Changed.
func (c *connection) reportBreaker(tenant string, b *breaker) {
	if refusal := b.refusal.Load(); refusal != nil {
		c.pool.options.Logger.Warn("circuit breaker opened", "tenant", tenant, "backend", c.target.String(), "reason", refusal.Message)
	} else {
		c.pool.options.Logger.Info("circuit breaker closed", "tenant", tenant, "backend", c.target.String())
	}
	c.pool.options.Changed()
}
