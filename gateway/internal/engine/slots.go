package engine

import (
	"context"
	"runtime"
	"sync"
)

// turns bounds how many of a team's conditions are evaluated at once. Each may
// take a second or two and 64 MiB, so without this a team's requests together could take
// every core and all memory.
type turns struct{ byTenant sync.Map }

// take waits for a turn. If ctx ends first it returns without one, and matching
// then fails at once on that context.
func (t *turns) take(ctx context.Context, tenant string) (done func()) {
	stored, ok := t.byTenant.Load(tenant)
	if !ok {
		stored, _ = t.byTenant.LoadOrStore(tenant, make(chan struct{}, turnsPerTenant()))
	}
	slots, _ := stored.(chan struct{})
	select {
	case slots <- struct{}{}:
		return func() { <-slots }
	case <-ctx.Done():
		return func() {}
	}
}

func turnsPerTenant() int { return max(2, runtime.GOMAXPROCS(0)/2) }
