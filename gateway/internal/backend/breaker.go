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
// It has no half-open state and no clock: a probe is the trial, so that no
// request has to be. That, and counting a timeout only once a later probe has
// failed, is what the breaker libraries cannot do.
type breaker struct {
	// refusal is what calls get while the breaker is open, and otherwise nil.
	refusal atomic.Pointer[verdict.Failure]
	// troubled keeps the calls to a healthy backend off the mutex.
	troubled atomic.Bool
	opened   atomic.Uint64

	mu       sync.Mutex
	failures int
	suspects int
}

// Each of the following methods reports whether the breaker opened or closed.

// reset records a reply or a good probe.
func (b *breaker) reset() bool {
	if !b.troubled.Load() {
		return false
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.troubled.Store(false)
	b.failures, b.suspects = 0, 0
	return b.refusal.Swap(nil) != nil
}

// fail records a call that counts.
func (b *breaker) fail(why string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.count(1, why)
}

// suspect records a call that counts if the next probe fails.
func (b *breaker) suspect() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.troubled.Store(true)
	b.suspects++
}

// convict records a failed probe.
func (b *breaker) convict(why string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	suspects := b.suspects
	b.suspects = 0
	return b.count(suspects, why)
}

func (b *breaker) count(failures int, why string) bool {
	b.troubled.Store(true)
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
