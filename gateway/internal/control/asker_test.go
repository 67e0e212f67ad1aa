package control

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/publish"
	"github.com/usher-gateway/usher/gateway/internal/wake"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// scripted answers CheckParams for the tenant "hung" never, and for others with the current reply.
type scripted struct {
	reply atomic.Pointer[acceptance.Answer]
	asked atomic.Int32
}

func (s *scripted) CheckParams(ctx context.Context, v *policy.Validator) (acceptance.Answer, error) {
	if v.Tenant.Name == "hung" {
		<-ctx.Done()
		return acceptance.Answer{}, ctx.Err()
	}
	s.asked.Add(1)
	if reply := s.reply.Load(); reply != nil {
		return *reply, nil
	}
	return acceptance.Answer{}, errors.New("unreachable")
}

func (*scripted) Describe(context.Context, *policy.Validator) ([]*pluginv1.CheckInfo, error) {
	return nil, backend.ErrUnimplemented
}

// slow takes its time over each answer, and counts the calls in flight.
type slow struct {
	scripted
	takes          time.Duration
	mu             sync.Mutex
	inflight, most int
}

func (s *slow) CheckParams(ctx context.Context, _ *policy.Validator) (acceptance.Answer, error) {
	count := func(n int) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.inflight += n
		s.most = max(s.most, s.inflight)
	}
	count(1)
	defer count(-1)
	wake.Pause(ctx, s.takes)
	return acceptance.Answer{Result: acceptance.ParamsGood}, ctx.Err()
}

func TestSharedBackendIsNeitherFloodedNorWaitedForOnceATenant(t *testing.T) {
	var all []*policy.Validator
	for i := range 5000 {
		all = append(all, &policy.Validator{Tenant: &policy.Tenant{Name: strconv.Itoa(i / 10)}, Backend: policy.Backend{Stock: true}, ParamsDigest: strconv.Itoa(i)})
	}
	for takes, answers := range map[time.Duration]bool{time.Second: true, time.Hour: false} {
		synctest.Test(t, func(t *testing.T) {
			plugin, began := &slow{takes: takes}, time.Now()
			q := NewAsker(plugin, new(publish.Changes))
			q.ask(all, nil)
			var asking sync.WaitGroup
			q.round(t.Context(), &asking)
			asking.Wait()
			if plugin.most > batchesPerBackend*callsPerBatch || len(q.limits) > 0 || (!answers && time.Since(began) > 2*batchTimeout) {
				t.Errorf("at %s an answer: %d calls at once, %s in all, %d limits left", takes, plugin.most, time.Since(began), len(q.limits))
			}
			if slices.ContainsFunc(all, func(v *policy.Validator) bool { return q.Reply(v).Replied() != answers }) {
				t.Errorf("at %s an answer: not every answer has Replied %v", takes, answers)
			}
		})
	}
}

func TestQuestionsAreRepeatedUntilThePluginSaysYes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		plugin := &scripted{}
		q := NewAsker(plugin, new(publish.Changes))
		ctx, cancel := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		running.Go(func() { _ = q.Start(ctx) })

		of := func(tenant string) *policy.Validator { return &policy.Validator{Tenant: &policy.Tenant{Name: tenant}} }
		expect := func(after time.Duration, tenant string, state acceptance.Result, certain bool) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			if got := q.Reply(of(tenant)); got.Result != state || got.Replied() != certain {
				t.Fatalf("%s has the answer %+v", tenant, got)
			}
		}
		q.ask([]*policy.Validator{of("hung"), of("team")}, []*policy.Validator{of("accepted")})
		expect(minPause, "team", acceptance.NoReply, false)
		expect(0, "hung", acceptance.Waiting, false)
		expect(batchTimeout, "hung", acceptance.NoReply, false)

		plugin.reply.Store(&acceptance.Answer{Result: acceptance.ParamsBad})
		expect(lastRetry, "team", acceptance.ParamsBad, true)
		plugin.reply.Store(nil)
		expect(lastRetry, "team", acceptance.ParamsBad, true)
		plugin.reply.Store(&acceptance.Answer{Result: acceptance.ParamsGood})
		expect(lastRetry, "team", acceptance.ParamsGood, true)

		asked := plugin.asked.Load()
		expect(time.Hour, "accepted", acceptance.Waiting, false)
		running.Go(func() { _ = q.Lead(ctx) })
		expect(time.Hour, "accepted", acceptance.ParamsGood, true)
		if more := plugin.asked.Load() - asked; more != 1 {
			t.Errorf("after the yes there were %d more questions, want only the leader's one", more)
		}
	})
}
