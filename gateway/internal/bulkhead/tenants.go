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
	// patience is the wait for a slot. It absorbs a burst on a healthy backend,
	// whose slots come free within milliseconds.
	patience = 100 * time.Millisecond
	// patiencePerMiB adds to it. The calls of one huge review can fill a bulkhead
	// by themselves, and padding an object must not get it past a validator.
	patiencePerMiB = 50 * time.Millisecond

	// These bound all tenants' calls that cannot block a request.
	maxAdviceCalls = 4096
	maxAdviceBytes = 128 << 20
)

// Tenants holds the bulkheads of each tenant.
type Tenants struct {
	advice *bulkhead

	mu        sync.RWMutex
	bulkheads map[string]*pair
}

// pair keeps apart the calls in mode Warn or Audit, or under break-glass. A hung
// one would crowd out the enforcing validators, and so block requests after all.
type pair struct{ enforcing, advice *bulkhead }

// NewTenants returns Tenants with no bulkheads yet.
func NewTenants() *Tenants {
	return &Tenants{advice: newBulkhead(limits{load: load{maxAdviceCalls, maxAdviceBytes}, shared: true}), bulkheads: map[string]*pair{}}
}

// Sync applies a Snapshot's limits, and forgets the tenants that are gone.
// Calls in flight keep counting.
func (ts *Tenants) Sync(tenants []*policy.Tenant) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	kept := make(map[string]*pair, len(tenants))
	for _, t := range tenants {
		kept[t.Name] = ts.ensure(t)
		kept[t.Name].enforcing.resize(limitsOf(t))
		kept[t.Name].advice.resize(limitsOf(t))
	}
	ts.bulkheads = kept
}

// Acquire takes room for one call of t's, on behalf of a request in owner's
// namespaces. Call release once. An error is a *verdict.Failure.
func (ts *Tenants) Acquire(ctx context.Context, t *policy.Tenant, owner string, bytes int64) (release func(), err error) {
	wait := patience + time.Duration(bytes>>20)*patiencePerMiB
	if deadline, ok := ctx.Deadline(); ok {
		// The backend needs time too.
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

// AcquireAdvice is Acquire for a call that cannot block a request. It does not wait.
func (ts *Tenants) AcquireAdvice(t *policy.Tenant, owner string, bytes int64) (release func(), err error) {
	if own, ok := ts.of(t).advice.acquire(context.Background(), owner, bytes, 0); ok {
		if total, ok := ts.advice.acquire(context.Background(), owner, bytes, 0); ok {
			return func() { total(); own() }, nil
		}
		own()
	}
	return nil, verdict.Failuref(verdict.Overloaded, "overloaded: tenant %s has too many calls in flight that only warn or audit", t.Name)
}

func (ts *Tenants) of(t *policy.Tenant) *pair {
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

func (ts *Tenants) ensure(t *policy.Tenant) *pair {
	if ts.bulkheads[t.Name] == nil {
		ts.bulkheads[t.Name] = &pair{newBulkhead(limitsOf(t)), newBulkhead(limitsOf(t))}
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
