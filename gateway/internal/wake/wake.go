// Package wake lets loops sleep until there is work, and folds a burst of
// changes into one round. It imports only the standard library.
package wake

import (
	"context"
	"time"
)

// Signal remembers at most one wake-up. Receive from it to wait.
type Signal chan struct{}

// New returns a Signal that is not raised.
func New() Signal { return make(Signal, 1) }

// Raise wakes the loop, now or when it next waits. It never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Wait returns when s is raised or the deadline comes, and false if ctx ended.
// The zero time is no deadline.
func (s Signal) Wait(ctx context.Context, deadline time.Time) bool {
	var due <-chan time.Time
	if !deadline.IsZero() {
		due = time.After(time.Until(deadline))
	}
	select {
	case <-s:
	case <-due:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Work calls work at once, and again each time that s is raised, until ctx ends.
// After an error it also calls it by itself, at intervals that double from first
// to last.
func (s Signal) Work(ctx context.Context, first, last time.Duration, work func() error) {
	for delay := time.Duration(0); ctx.Err() == nil; {
		var retry time.Time
		if delay = min(max(2*delay, first), last); work() != nil {
			retry = time.Now().Add(delay)
		} else {
			delay = 0
		}
		s.Wait(ctx, retry)
	}
}

// Pause waits for d, and returns false if ctx ended.
func Pause(ctx context.Context, d time.Duration) bool {
	return Signal(nil).Wait(ctx, time.Now().Add(d))
}

// Earliest returns the earlier of two deadlines, where the zero time is none.
func Earliest(a, b time.Time) time.Time {
	if a.IsZero() || (!b.IsZero() && b.Before(a)) {
		return b
	}
	return a
}
