// Package bulkhead bounds the calls and bytes in flight: for each tenant, and
// for the gateway as a whole.
//
// A request's owner is the team in whose namespace it is. In a bulkhead that
// several owners share, an owner may hold no more than what is still free. One
// flooding owner stops at a half, two at a third each, and the rest is left for
// whoever comes next. That takes no list of owners and no setting.
//
// It may import policy and verdict.
package bulkhead

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Usage is what a bulkhead holds, for metrics.
type Usage struct {
	// Tenant is empty for the Budget.
	Tenant          string
	Calls, MaxCalls int64
	Bytes, MaxBytes int64
	// Refused counts since the bulkhead was made.
	Refused uint64
}

// waitersPerSlot bounds each owner's queue, as a multiple of the calls allowed.
const waitersPerSlot = 4

type load struct{ calls, bytes int64 }

func (l load) plus(o load) load  { return load{l.calls + o.calls, l.bytes + o.bytes} }
func (l load) minus(o load) load { return load{l.calls - o.calls, l.bytes - o.bytes} }

type limits struct {
	load
	// shared says that several owners use the bulkhead.
	shared bool
}

type waiter struct {
	load    load
	granted chan struct{}
}

type bulkhead struct {
	mu      sync.Mutex
	limits  limits
	used    load
	held    map[string]load
	queues  map[string][]*waiter
	refused uint64
}

func newBulkhead(l limits) *bulkhead {
	return &bulkhead{limits: l, held: map[string]load{}, queues: map[string][]*waiter{}}
}

// acquire takes room for one call, after waiting up to maxWait for it.
func (b *bulkhead) acquire(ctx context.Context, owner string, bytes int64, maxWait time.Duration) (release func(), ok bool) {
	b.mu.Lock()
	want := b.charge(bytes)
	if !b.limits.shared {
		owner = ""
	}
	switch queue := b.queues[owner]; {
	case len(queue) == 0 && b.fits(owner, want):
		b.take(owner, want)
		b.mu.Unlock()
	case maxWait <= 0 || int64(len(queue)) >= waitersPerSlot*b.limits.calls:
		b.refused++
		b.mu.Unlock()
		return nil, false
	default:
		w := &waiter{load: want, granted: make(chan struct{})}
		b.queues[owner] = append(queue, w)
		b.mu.Unlock()
		if !b.wait(ctx, owner, w, maxWait) {
			return nil, false
		}
	}
	return b.releaser(owner, want), true
}

// charge caps a request at what an owner may hold, so that any request fits in
// an idle bulkhead, and none fills a shared one.
func (b *bulkhead) charge(bytes int64) load {
	most := b.limits.bytes
	if b.limits.shared {
		most /= 2
	}
	return load{calls: 1, bytes: min(max(bytes, 0), most)}
}

func (b *bulkhead) fits(owner string, want load) bool {
	if b.limits.shared {
		want = want.plus(b.held[owner])
	}
	free := b.limits.minus(b.used)
	return want.calls <= free.calls && want.bytes <= free.bytes
}

func (b *bulkhead) take(owner string, l load) {
	b.used, b.held[owner] = b.used.plus(l), b.held[owner].plus(l)
}

func (b *bulkhead) releaser(owner string, l load) func() {
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.used = b.used.minus(l)
		if left := b.held[owner].minus(l); left.calls > 0 {
			b.held[owner] = left
		} else {
			delete(b.held, owner)
		}
		b.grant()
	}
}

// grant admits the waiters that now fit, each owner's in order of arrival.
func (b *bulkhead) grant() {
	for owner, queue := range b.queues {
		for len(queue) > 0 && b.fits(owner, queue[0].load) {
			b.take(owner, queue[0].load)
			close(queue[0].granted)
			queue = queue[1:]
		}
		if b.queues[owner] = queue; len(queue) == 0 {
			delete(b.queues, owner)
		}
	}
}

func (b *bulkhead) wait(ctx context.Context, owner string, w *waiter, maxWait time.Duration) bool {
	select {
	case <-w.granted:
		return true
	case <-time.After(maxWait):
	case <-ctx.Done():
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	i := slices.Index(b.queues[owner], w)
	if i < 0 {
		return true // Granted at the last moment.
	}
	b.queues[owner] = slices.Delete(b.queues[owner], i, i+1)
	b.refused++
	b.grant() // A smaller request may have stood behind this one.
	return false
}

func (b *bulkhead) resize(l limits) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limits = l
	b.grant()
}

func (b *bulkhead) usage() Usage {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Usage{Calls: b.used.calls, MaxCalls: b.limits.calls, Bytes: b.used.bytes, MaxBytes: b.limits.bytes, Refused: b.refused}
}
