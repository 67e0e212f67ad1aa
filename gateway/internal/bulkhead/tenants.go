package bulkhead

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const (
	// slotWait is how long a call waits for room. It absorbs a burst on a
	// healthy backend, whose calls end within milliseconds.
	slotWait = 100 * time.Millisecond
	// slotWaitPerMiB adds to it. The calls of one huge review can fill a bulkhead
	// by themselves, and padding an object must not get it past a validator.
	slotWaitPerMiB = 50 * time.Millisecond

	// These bound all tenants' unenforced calls together.
	maxUnenforcedCalls = 4096
	maxUnenforcedBytes = 128 << 20
)

// Tenants holds the bulkheads of each tenant.
type Tenants struct {
	// allUnenforced bounds the unenforced calls of all tenants together.
	allUnenforced *bulkhead

	mu        sync.RWMutex
	bulkheads map[string]*tenantBulkheads
}

// tenantBulkheads has a second bulkhead for unenforced calls: those in mode Warn or
// Audit, or under break-glass. If hung ones could take the room of the enforcing
// validators, they would get requests refused after all.
type tenantBulkheads struct{ enforcing, unenforced *bulkhead }

// NewTenants returns Tenants with no bulkheads yet.
func NewTenants() *Tenants {
	return &Tenants{allUnenforced: newBulkhead(limits{load: load{maxUnenforcedCalls, maxUnenforcedBytes}, shared: true}), bulkheads: map[string]*tenantBulkheads{}}
}

// Sync applies a Snapshot's limits, and forgets the tenants that are gone.
// Calls in flight keep counting.
func (ts *Tenants) Sync(tenants []*policy.Tenant) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	kept := make(map[string]*tenantBulkheads, len(tenants))
	for _, t := range tenants {
		kept[t.Name] = ts.ensure(t)
		kept[t.Name].enforcing.resize(limitsOf(t))
		kept[t.Name].unenforced.resize(limitsOf(t))
	}
	ts.bulkheads = kept
}

// Acquire takes room for one call of t's, on behalf of a request in owner's
// namespaces. Call release once. An error is a *verdict.Failure.
func (ts *Tenants) Acquire(ctx context.Context, t *policy.Tenant, owner string, bytes int64) (release func(), err error) {
	wait := slotWait + time.Duration(bytes>>20)*slotWaitPerMiB
	if deadline, ok := ctx.Deadline(); ok {
		// Leave half of the time for the call itself.
		wait = min(wait, time.Until(deadline)/2)
	}
	if release, ok := ts.of(t).enforcing.acquire(ctx, owner, bytes, wait); ok {
		return release, nil
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return nil, &verdict.Failure{Kind: verdict.Cancelled, Message: "the requester went away"}
	}
	return nil, overloaded(t)
}

// AcquireUnenforced is Acquire for a call that cannot refuse a request. It does not wait.
func (ts *Tenants) AcquireUnenforced(t *policy.Tenant, owner string, bytes int64) (release func(), err error) {
	if own, ok := ts.of(t).unenforced.acquire(context.Background(), owner, bytes, 0); ok {
		if total, ok := ts.allUnenforced.acquire(context.Background(), owner, bytes, 0); ok {
			return func() { total(); own() }, nil
		}
		own()
	}
	return nil, verdict.Failuref(verdict.Overloaded, "overloaded: tenant %s has too many calls in flight that only warn or audit", t.Name)
}

func (ts *Tenants) of(t *policy.Tenant) *tenantBulkheads {
	ts.mu.RLock()
	p := ts.bulkheads[t.Name]
	ts.mu.RUnlock()
	if p != nil {
		return p
	}
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.ensure(t)
}

func (ts *Tenants) ensure(t *policy.Tenant) *tenantBulkheads {
	if ts.bulkheads[t.Name] == nil {
		ts.bulkheads[t.Name] = &tenantBulkheads{newBulkhead(limitsOf(t)), newBulkhead(limitsOf(t))}
	}
	return ts.bulkheads[t.Name]
}

// Usage is what each tenant holds in enforcing calls, ordered by tenant.
func (ts *Tenants) Usage() []Usage {
	ts.mu.RLock()
	defer ts.mu.RUnlock()
	all := make([]Usage, 0, len(ts.bulkheads))
	for name, p := range ts.bulkheads {
		u := p.enforcing.usage()
		u.Tenant = name
		all = append(all, u)
	}
	slices.SortFunc(all, func(a, b Usage) int { return cmp.Compare(a.Tenant, b.Tenant) })
	return all
}

func limitsOf(t *policy.Tenant) limits {
	return limits{load: load{calls: int64(t.Limits.Concurrency), bytes: t.Limits.Bytes}, shared: t.Cluster}
}

func overloaded(t *policy.Tenant) *verdict.Failure {
	what := "is at its limit"
	if t.Cluster {
		what = "has given these namespaces their share"
	}
	return &verdict.Failure{Kind: verdict.Overloaded, Message: fmt.Sprintf(
		"overloaded: tenant %s %s of %d calls and %s in flight; try again",
		t.Name, what, t.Limits.Concurrency, resource.NewQuantity(t.Limits.Bytes, resource.BinarySI))}
}
