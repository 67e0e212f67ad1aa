package engine

import (
	"fmt"
	"sync"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// Bounds on all calls that cannot block a request. A tenant may also have no
// more of them than its limits.concurrency and limits.bytes.
const (
	MaxAdviceCalls = 4096
	MaxAdviceBytes = 128 << 20
)

// advice bounds the calls in mode Warn or Audit, or under break-glass. In the
// tenant's bulkhead a hung one would crowd out the enforcing validators, and so
// block requests after all. Nothing waits here.
type advice struct {
	mu   sync.Mutex
	held map[account]load
}

// account is one tenant's calls, or with no tenant everyone's; and with byOwner,
// only those for requests in one team's namespaces.
type account struct {
	tenant, owner string
	byOwner       bool
}

type load struct {
	calls int
	bytes int64
}

func (l load) plus(other load) load { return load{l.calls + other.calls, l.bytes + other.bytes} }

// admits says whether a limit has room for more, of which one owner may have no
// more than is still free. That always leaves room for the next owner.
func (l load) admits(more, all, owners load) bool {
	after := all.plus(more).plus(owners)
	return all.calls == 0 || after.calls <= l.calls && after.bytes <= l.bytes
}

func (a *advice) acquire(t *policy.Tenant, owner string, bytes int64) (release func(), err error) {
	total, totalShare := account{}, account{owner: owner, byOwner: true}
	tenant, tenantShare := account{tenant: t.Name}, account{tenant: t.Name, owner: owner, byOwner: true}
	add := func(change load) {
		for _, key := range [...]account{total, totalShare, tenant, tenantShare} {
			if a.held[key] = a.held[key].plus(change); a.held[key].calls == 0 {
				delete(a.held, key)
			}
		}
	}

	a.mu.Lock()
	defer a.mu.Unlock()
	if a.held == nil {
		a.held = map[account]load{}
	}
	var share load
	if t.Cluster {
		share = a.held[tenantShare]
	}
	call := load{1, bytes}
	if !(load{t.Limits.Concurrency, t.Limits.Bytes}).admits(call, a.held[tenant], share) ||
		!(load{MaxAdviceCalls, MaxAdviceBytes}).admits(call, a.held[total], a.held[totalShare]) {
		return nil, fmt.Errorf("overloaded: tenant %s has too many calls in flight that only warn or audit", t.Name)
	}
	add(call)
	return func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		add(load{-1, -bytes})
	}, nil
}
