package bulkhead

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func tenant(name string, cluster bool) *policy.Tenant {
	return &policy.Tenant{Name: name, Cluster: cluster, Limits: policy.Limits{Concurrency: 64, Bytes: 32 << 20}}
}

// fill acquires until it is refused.
func fill(ts *Tenants, t *policy.Tenant, owner string, bytes int64) (releases []func(), refusal error) {
	for {
		release, err := ts.Acquire(context.Background(), t, owner, bytes)
		if err != nil {
			return releases, err
		}
		releases = append(releases, release)
	}
}

func TestHowMuchOneOwnerGets(t *testing.T) {
	for name, c := range map[string]struct {
		cluster bool
		bytes   int64
		want    int
	}{
		"a team gets all its calls":                 {false, 1, 64},
		"a team gets all its bytes":                 {false, 4 << 20, 8},
		"an owner gets half of the shared calls":    {true, 1, 32},
		"an owner gets half of the shared bytes":    {true, 4 << 20, 4},
		"an oversized request fits an idle team's":  {false, 100 << 20, 1},
		"an oversized request fits an idle, shared": {true, 100 << 20, 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ts, full := NewTenants(), tenant("full", c.cluster)
				held, err := fill(ts, full, "a", c.bytes)
				if len(held) != c.want {
					t.Errorf("admitted %d, want %d", len(held), c.want)
				}
				if f, ok := errors.AsType[*verdict.Failure](err); !ok || f.Kind != verdict.Overloaded || !strings.Contains(f.Message, "64 calls and 32Mi") {
					t.Errorf("refusal is %v", err)
				}
				if _, err := ts.Acquire(t.Context(), tenant("other", false), "other", 1); err != nil {
					t.Errorf("another tenant: %v", err)
				}
				if _, err := ts.Acquire(t.Context(), full, "b", 1<<20); (err == nil) != c.cluster {
					t.Errorf("another owner: %v", err)
				}
			})
		})
	}
}

func TestSeveralFloodsLeaveRoom(t *testing.T) {
	budget := NewBudget(256 << 20)
	for range 1000 {
		for flood := range 20 {
			budget.Acquire(fmt.Sprint(flood), 64<<10)
		}
	}
	if _, ok := budget.Acquire("honest", 8<<20); !ok {
		t.Errorf("no room for the largest request: %+v", budget.Usage())
	}
	if budget.Usage().Refused == 0 {
		t.Error("the floods were never refused")
	}
}

func TestABurstOnAFastBackendIsAbsorbed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ts := NewTenants()
		var calls sync.WaitGroup
		for range 300 {
			calls.Go(func() {
				release, err := ts.Acquire(t.Context(), tenant("a", false), "a", 1)
				if err != nil {
					t.Error(err)
					return
				}
				if n := ts.Usage()[0].Calls; n > 64 {
					t.Errorf("%d calls in flight", n)
				}
				time.Sleep(5 * time.Millisecond)
				release()
			})
		}
		calls.Wait()
	})
}

func TestTheCallsOfOneHugeReviewTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ts := NewTenants()
		var calls sync.WaitGroup
		for range 4 {
			calls.Go(func() {
				release, err := ts.Acquire(t.Context(), tenant("a", false), "a", 40<<20)
				if err != nil {
					t.Error(err)
					return
				}
				time.Sleep(500 * time.Millisecond)
				release()
			})
		}
		calls.Wait()
	})
}

func TestTheWaitIsBrief(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ts, a := NewTenants(), tenant("a", false)
		_, _ = fill(ts, a, "a", 1)
		waited := func(ctx context.Context) time.Duration {
			start := time.Now()
			if _, err := ts.Acquire(ctx, a, "a", 1); err == nil {
				t.Error("a full bulkhead admitted a call")
			}
			return time.Since(start)
		}
		short, cancel := context.WithTimeout(t.Context(), 40*time.Millisecond)
		defer cancel()
		if got := waited(short); got != 20*time.Millisecond {
			t.Errorf("with 40ms left it waited %s", got)
		}
		var queue sync.WaitGroup
		for range waitersPerSlot * 64 {
			queue.Go(func() {
				if got := waited(t.Context()); got != slotWait {
					t.Errorf("waited %s", got)
				}
			})
		}
		synctest.Wait()
		if got := waited(t.Context()); got != 0 {
			t.Errorf("behind a full queue it waited %s", got)
		}
		queue.Wait()
	})
}

func TestSyncResizesAndForgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ts, a := NewTenants(), tenant("a", false)
		ts.Sync([]*policy.Tenant{a, tenant("gone", false)})
		_, _ = fill(ts, a, "a", 1)
		larger := tenant("a", false)
		larger.Limits.Concurrency = 70
		ts.Sync([]*policy.Tenant{larger})
		_, _ = fill(ts, larger, "a", 1)
		want := Usage{Tenant: "a", Calls: 70, MaxCalls: 70, Bytes: 70, MaxBytes: 32 << 20, Refused: 2}
		if got := ts.Usage(); len(got) != 1 || got[0] != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	})
}

func TestTheBudgetIsNeverPassedAndAllOfItComesBack(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
	}
	rapid.Check(t, func(t *rapid.T) {
		const limit = 1000
		budget, total := NewBudget(limit), int64(0)
		var releases []func()
		t.Repeat(map[string]func(*rapid.T){
			"acquire": func(t *rapid.T) {
				bytes := rapid.Int64Range(0, limit/2).Draw(t, "bytes")
				release, ok := budget.Acquire(rapid.SampledFrom([]string{"", "a", "b"}).Draw(t, "owner"), bytes)
				if ok {
					total += bytes
					releases = append(releases, func() { release(); total -= bytes })
				} else if total == 0 {
					t.Fatalf("an idle budget refused %d bytes", bytes)
				}
			},
			"release": func(*rapid.T) {
				if len(releases) > 0 {
					releases[0]()
					releases = releases[1:]
				}
			},
			"": func(t *rapid.T) {
				if u := budget.Usage(); total > limit || u.Bytes != total || len(budget.bulkhead.held) > len(releases) {
					t.Fatalf("%d bytes are out, usage is %+v", total, u)
				}
			},
		})
	})
}

func BenchmarkAcquire(b *testing.B) {
	ts, platform := NewTenants(), tenant("platform", true)
	b.ReportAllocs()
	for b.Loop() {
		release, _ := ts.Acquire(b.Context(), platform, "a", 4096)
		release()
	}
}
