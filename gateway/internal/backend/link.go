package backend

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// timing paces the probes and the closing of links.
type timing struct {
	probeTimeout time.Duration
	// whileUp and whileDown are the times between probes. Events bring a probe
	// forward, but to no sooner than gap after the last.
	whileUp, whileDown, gap time.Duration
	// linger keeps an unwanted link for the reviews of an older Snapshot, and
	// for a validator whose parameters have just been checked.
	linger time.Duration
}

func defaultTiming() timing {
	return timing{
		probeTimeout: 2 * time.Second,
		whileUp:      10 * time.Second, whileDown: time.Second, gap: 100 * time.Millisecond,
		linger: 10 * time.Second,
	}
}

// link is a transport with its probe, and a breaker for each tenant that uses it.
type link struct {
	pool      *Pool
	target    target
	transport transport
	// broken is why there is no transport. Only another target can mend it.
	broken   *fault
	inflight atomic.Int64
	health   atomic.Pointer[Availability]
	wake     chan struct{}

	// The pool's mutex guards the rest.
	breakers  map[string]*breaker
	addresses []string
	wanted    bool
	lastUsed  time.Time
}

// run probes until the link is retired or the pool closes.
func (l *link) run(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	if l.broken == nil {
		defer l.transport.close()
		watcher.Go(func() { l.transport.watch(ctx, l.probeSoon) })
	}
	defer watcher.Wait()
	defer cancel()

	timing := l.pool.timing
	for !l.pool.retire(l) {
		interval := timing.whileDown
		if l.broken != nil || l.probe(ctx) {
			interval = timing.whileUp
		}
		if !pause(ctx, timing.gap, nil) || !pause(ctx, wait.Jitter(interval-timing.gap, 0.1), l.wake) {
			return
		}
	}
}

// pause reports whether ctx is still alive.
func pause(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func (l *link) probeSoon() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// probe tells the breakers and the pool whether the backend answers.
func (l *link) probe(ctx context.Context) bool {
	bounded, cancel := context.WithTimeout(ctx, l.pool.timing.probeTimeout)
	defer cancel()
	err := l.transport.probe(bounded)
	if ctx.Err() != nil {
		return false
	}
	health := Availability{State: Available, Reason: ReasonAnswering, Message: "the backend answers"}
	if err != nil {
		health = Availability{State: Unavailable, Reason: ReasonUnreachable, Message: unreachedFault(err).failure.Message}
		if errors.Is(err, errNoEndpoints) {
			health.Reason = ReasonNoEndpoints
		}
	}
	before := *l.health.Swap(&health)

	l.pool.mu.Lock()
	breakers := maps.Clone(l.breakers)
	l.pool.mu.Unlock()
	for tenant, b := range breakers {
		if err == nil && b.reset() || err != nil && b.convict(health.Message) {
			l.announce(tenant, b)
		}
	}
	if health != before {
		if err != nil {
			l.pool.options.Logger.Warn("backend is unavailable", "backend", l.target.String(), "error", err)
		} else if before.State == Unavailable {
			l.pool.options.Logger.Info("backend is available again", "backend", l.target.String())
		}
		l.pool.options.Changed()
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
	for _, err := range errs {
		if err == nil {
			return nil
		}
	}
	return errs[0]
}

func (l *link) announce(tenant string, b *breaker) {
	if refusal := b.refusal.Load(); refusal != nil {
		l.pool.options.Logger.Warn("circuit breaker opened", "tenant", tenant, "backend", l.target.String(), "reason", refusal.Message)
	} else {
		l.pool.options.Logger.Info("circuit breaker closed", "tenant", tenant, "backend", l.target.String())
	}
	l.pool.options.Changed()
}

// route is one tenant's use of a link.
type route struct {
	*link
	tenant  string
	breaker *breaker
}

// refusal is why no call may be made, or nil.
func (r route) refusal() error {
	if refusal := r.breaker.refusal.Load(); refusal != nil {
		return new(*refusal) // A copy, since the caller may reword it.
	}
	if r.broken != nil {
		return new(*r.broken.failure)
	}
	return nil
}

// record tells the breaker how a call ended.
func (r route) record(f *fault) {
	var changed bool
	switch {
	case f == nil, f.evidence == answered:
		changed = r.breaker.reset()
	case f.evidence == unreached:
		changed = r.breaker.fail(f.failure.Message)
		r.probeSoon()
	case f.evidence == suspect:
		if health := r.health.Load(); health.State == Unavailable {
			changed = r.breaker.fail(health.Message)
		} else {
			r.breaker.suspect()
		}
		r.probeSoon()
	}
	if changed {
		r.announce(r.tenant, r.breaker)
	}
}

func (r route) release() { r.inflight.Add(-1) }
