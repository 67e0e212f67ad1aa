package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// Bounds on the calls in mode Audit that outlive their reviews. A tenant may
// also have no more of them than its limits.concurrency.
const (
	MaxAuditCalls       = 4096
	MaxAuditBytes       = 64 << 20
	MaxTenantAuditBytes = 16 << 20
)

// auditQueue bounds the calls in mode Audit. A call that finds no room is
// reported as overloaded: nothing waits.
type auditQueue struct {
	mu      sync.Mutex
	total   load
	tenants map[string]load
	running sync.WaitGroup
}

type load struct {
	calls int
	bytes int64
}

func (l load) plus(calls int, bytes int64) load { return load{l.calls + calls, l.bytes + bytes} }

func (q *auditQueue) enter(t *policy.Tenant, bytes int64) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	total, own := q.total.plus(1, bytes), q.tenants[t.Name].plus(1, bytes)
	if total.calls > MaxAuditCalls || total.bytes > MaxAuditBytes || own.calls > t.Limits.Concurrency || own.bytes > MaxTenantAuditBytes {
		return false
	}
	if q.tenants == nil {
		q.tenants = map[string]load{}
	}
	q.total, q.tenants[t.Name] = total, own
	return true
}

func (q *auditQueue) leave(t *policy.Tenant, bytes int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.total = q.total.plus(-1, -bytes)
	if q.tenants[t.Name] = q.tenants[t.Name].plus(-1, -bytes); q.tenants[t.Name].calls == 0 {
		delete(q.tenants, t.Name)
	}
}

func (q *auditQueue) wait() { q.running.Wait() }

// audit makes the deferred calls off the response path, and then reports the
// review with their outcomes.
func (run *run) audit(ctx context.Context) {
	q := &run.engine.audits
	var admitted []*call
	for _, c := range run.deferred {
		if t := c.validators[0].Tenant; q.enter(t, c.review.Size()) {
			admitted = append(admitted, c)
		} else {
			c.fail(verdict.Failuref(verdict.Overloaded, "tenant %s has too many calls in mode Audit in flight", t.Name))
		}
	}
	report := run.Report
	report.Outcomes = slices.Clone(report.Outcomes)
	q.running.Go(func() {
		run.performAll(ctx, admitted)
		for _, c := range admitted {
			q.leave(c.validators[0].Tenant, c.review.Size())
		}
		for _, c := range run.deferred {
			report.Outcomes = append(report.Outcomes, c.outcomes...)
		}
		run.engine.options.Observer.Observe(ctx, &report)
	})
}
