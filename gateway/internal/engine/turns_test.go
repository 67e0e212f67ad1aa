package engine

import (
	"context"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheTeamThatHoldsAllItsTurnsWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var all turns
		var done func()
		for range turnsPerTenant() {
			done = all.take(t.Context(), "a")
		}
		waited := func(tenant string) time.Duration {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			start := time.Now()
			all.take(ctx, tenant)()
			return time.Since(start)
		}
		full, other := waited("a"), waited("b")
		done()
		if freed := waited("a"); full != time.Second || other != 0 || freed != 0 {
			t.Errorf("waited %s when full, %s as another team, and %s after a turn ended", full, other, freed)
		}
	})
}
