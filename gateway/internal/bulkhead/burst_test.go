package bulkhead

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func TestABurstOnAHealthyBackendIsJudgedInFull(t *testing.T) {
	teams, platforms := validators(t, team, "check")[0], validators(t, platform, "check")[0]
	histories := map[string]func(traffic){
		"cold":             func(traffic) {},
		"after fast calls": func(f traffic) { f.taking(ms).burst(1, 20) },
		"after a timeout":  func(f traffic) { f.taking(never).burst(1, 1) },
		"mended":           func(f traffic) { f.taking(never).burst(70, 1); f.burst(1, 1) },
		"mended unseen":    func(f traffic) { f.taking(never).burst(70, 1); time.Sleep(time.Minute) },
	}
	for _, c := range []struct {
		clients, each, bytes int
		latency              time.Duration
	}{
		{200, 2, 4 << 10, 500 * ms},
		{500, 1, 4 << 10, 500 * ms},
		{500, 1, 4 << 10, 1300 * ms},
		{1000, 1, 4 << 10, 20 * ms},
		{200, 1, 300 << 10, 500 * ms},
		{100, 1, 1 << 20, 500 * ms},
	} {
		check := func(v *policy.Validator, mode v1alpha1.Mode, history string) {
			synctest.Test(t, func(t *testing.T) {
				f := newTraffic(NewTenants(), v, c.latency)
				f.mode = mode
				histories[history](f)
				f.object = make([]byte, c.bytes)
				if got := f.burst(c.clients, c.each); got.judged != c.clients*c.each {
					t.Errorf("%+v, cluster-wide: %t, %s, %s: %+v", c, v.Tenant.Cluster, mode, history, got)
				}
			})
		}
		for history := range histories {
			check(teams, v1alpha1.ModeEnforce, history)
		}
		check(teams, v1alpha1.ModeWarn, "cold")
		check(platforms, v1alpha1.ModeEnforce, "cold")
	}
}

func TestUnevenAndKnownSlowBackendsGetTheirBurst(t *testing.T) {
	v := validators(t, team, "check")[0]
	synctest.Test(t, func(t *testing.T) {
		var mu sync.Mutex
		f, random := newTraffic(NewTenants(), v, 0), rand.New(rand.NewPCG(1, 0))
		f.latency = func() time.Duration {
			mu.Lock()
			defer mu.Unlock()
			return time.Duration(100+random.IntN(900)) * ms
		}
		if got := f.burst(500, 4); got.judged != 2000 {
			t.Errorf("from 0.1 to 1 s a call: %+v", got)
		}
		f = newTraffic(NewTenants(), v, 2*time.Second)
		f.burst(1, 1)
		if got := f.burst(500, 2); got.judged != 1000 {
			t.Errorf("2 s a call: %+v", got)
		}
	})
}

func TestSpareSlotsAreOnlyForAQueueThatNeedsThem(t *testing.T) {
	for _, c := range []struct {
		tenant  string
		latency time.Duration
	}{{team, 10 * ms}, {"limits: {concurrency: 64}", 500 * ms}} {
		v := validators(t, c.tenant, "check")[0]
		synctest.Test(t, func(t *testing.T) {
			f := newTraffic(NewTenants(), v, 0)
			f.latency = func() time.Duration {
				if n := f.to.Usage()[0].Calls; n > 64 {
					t.Errorf("%+v: %d calls in flight", c, n)
				}
				return c.latency
			}
			if got := f.burst(300, 2); got.judged != 600 {
				t.Errorf("%+v: %+v", c, got)
			}
		})
	}
}

func TestCallsToAHungBackendAreShedEarly(t *testing.T) {
	v := validators(t, team, "check")[0]
	for _, warmUp := range []int{0, 20} {
		synctest.Test(t, func(t *testing.T) {
			f := newTraffic(NewTenants(), v, never)
			f.taking(5*ms).burst(1, warmUp)
			// At first it cannot be told from a backend that takes almost half of its time.
			for _, wait := range []time.Duration{timeout / 2, 0} {
				if got := f.burst(200, 1); got.timedOut != 64 || got.longestRefusal != wait || !strings.Contains(got.message, "64 calls and 32Mi in flight, and its backend is hung") {
					t.Errorf("after %d good calls, want 64 held and the rest refused after %s: %+v", warmUp, wait, got)
				}
			}
		})
	}
}

// Each call that waits holds one of the API server's connections, which other teams then lack.
func TestAQueueEndsOnceASilenceShowsThatTheBackendIsSlow(t *testing.T) {
	v := validators(t, team, "check")[0]
	for _, latency := range []time.Duration{never, timeout * 9 / 10} {
		synctest.Test(t, func(t *testing.T) {
			f := newTraffic(NewTenants(), v, latency)
			f.taking(5*ms).burst(1, 20)
			defer f.flood(timeout / 100)()
			time.Sleep(timeout * 85 / 100)
			if u := f.to.Usage()[0]; u.Calls != 64 || u.Waiting != 0 {
				t.Errorf("at %s a call, want 64 in flight and none waiting: %+v", latency, u)
			}
		})
	}
}

func TestCallsWaitOutAPauseOfTheirBackend(t *testing.T) {
	v := validators(t, team, "check")[0]
	synctest.Test(t, func(t *testing.T) {
		f := newTraffic(NewTenants(), v, 0)
		f.taking(5*ms).burst(1, 20)
		resumes := time.Now().Add(timeout * 3 / 4)
		f.latency = func() time.Duration { return max(time.Until(resumes), 5*ms) }
		stop := f.flood(timeout / 100)
		time.Sleep(timeout - ms)
		if judged := stop(); judged != 100 {
			t.Errorf("%d of 100 calls were judged", judged)
		}
	})
}

func TestAHungOrBarelyAnsweringBackendHoldsNoMoreThanItsSlots(t *testing.T) {
	v := validators(t, team, "check")[0]
	for _, latency := range []time.Duration{never, timeout * 9 / 10} {
		synctest.Test(t, func(t *testing.T) {
			f := newTraffic(NewTenants(), v, latency)
			f.taking(5*ms).burst(1, 20)
			defer f.flood(10 * ms)()
			time.Sleep(2 * timeout)
			for range 100 {
				time.Sleep(105 * ms)
				if u := f.to.Usage()[0]; u.Calls+u.Waiting > 64 {
					t.Fatalf("at %s a call: %+v", latency, u)
				}
			}
		})
	}
}

func TestAStrugglingBackendLeavesRoomForItsTenantsOthers(t *testing.T) {
	for _, tenant := range []string{team, "limits: {concurrency: 64}", platform} {
		both := validators(t, tenant, "fast", "struggling")
		for _, latency := range []time.Duration{never, timeout * 9 / 10, time.Second} {
			for _, bytes := range []int{1 << 10, 400 << 10} {
				t.Run(fmt.Sprint(tenant, latency, bytes), func(t *testing.T) {
					synctest.Test(t, func(t *testing.T) {
						fast := newTraffic(NewTenants(), both[0], 20*ms)
						struggling := newTraffic(fast.to, both[1], latency)
						fast.object, struggling.object = make([]byte, 1<<10), make([]byte, bytes)
						defer struggling.flood(10 * ms)()
						time.Sleep(timeout / 2)
						if got := fast.burst(200, 1); got.judged != 200 {
							t.Errorf("the fast backend's calls: %+v", got)
						}
					})
				})
			}
		}
	}
}

func TestALastingOverloadStillGetsTheBackendsCapacity(t *testing.T) {
	const length, capacity = 40, 100
	v := validators(t, team, "check")[0]
	synctest.Test(t, func(t *testing.T) {
		// Like a backend that is short of CPU, it slows down with each call that it holds.
		f := newTraffic(NewTenants(), v, 0)
		f.latency = func() time.Duration { return time.Duration(f.to.Usage()[0].Calls) * time.Second / capacity }
		stop := f.flood(time.Second / (3 * capacity))
		time.Sleep(length * time.Second)
		if judged := stop(); judged < length*capacity*3/4 {
			t.Errorf("%d calls were judged, of the %d that the backend could take", judged, length*capacity)
		}
	})
}
