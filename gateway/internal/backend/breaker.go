package backend

import (
	"sync"
	"sync/atomic"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// breakerThreshold is how many failures in a row open a breaker.
const breakerThreshold = 5

// breaker stops one tenant's calls to a backend that is down.
//
// It differs from the breaker libraries in two ways. It has no half-open state:
// a good probe closes it, so no user's request is spent on trying the backend.
// And a timeout counts only once a later probe has failed too, so slow objects
// cannot open it while the backend is healthy.
type breaker struct {
	// refusal is what calls get while the breaker is open, and otherwise nil.
	refusal atomic.Pointer[verdict.Failure]
	// hasFailures is false after a reset, so calls to a healthy backend take no lock.
	hasFailures atomic.Bool
	opened      atomic.Uint64

	mu           sync.Mutex
	failures     int
	inconclusive int
}

// A method below that returns a bool reports whether the breaker opened or closed.

// reset records a reply or a good probe.
func (b *breaker) reset() bool {
	if !b.hasFailures.Load() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hasFailures.Store(false)
	b.failures, b.inconclusive = 0, 0
	return b.refusal.Swap(nil) != nil
}

// callFailed records a call that counts towards the threshold.
func (b *breaker) callFailed(why string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.count(1, why)
}

// callInconclusive records a call that counts if the next probe fails.
func (b *breaker) callInconclusive() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.hasFailures.Store(true)
	b.inconclusive++
}

// probeFailed records a failed probe, which makes the inconclusive calls count.
func (b *breaker) probeFailed(why string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	calls := b.inconclusive
	b.inconclusive = 0
	return b.count(calls, why)
}

func (b *breaker) count(failures int, why string) bool {
	b.hasFailures.Store(true)
	b.failures += failures
	if b.failures < breakerThreshold {
		return false
	}
	// An open breaker takes the newest reason.
	if b.refusal.Swap(&verdict.Failure{Kind: verdict.BreakerOpen, Message: "circuit breaker open: " + why}) != nil {
		return false
	}
	b.opened.Add(1)
	return true
}
