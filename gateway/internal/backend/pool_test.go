package backend

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

const traceparent = "00-01000000000000000000000000000000-0200000000000000-01"

func tracedContext(t *testing.T) context.Context {
	return trace.ContextWithSpanContext(t.Context(), trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, TraceFlags: trace.FlagsSampled,
	}))
}

func TestABatchIsOneTracedRPC(t *testing.T) {
	plugin, pool := startPlugin(t), newPool(t, Options{})
	b := plaintext(plugin.address)
	large := podReview("large")
	large.Object.Raw, large.OldObject.Raw = bytes.Repeat([]byte("1"), 3<<20), bytes.Repeat([]byte("2"), 3<<20)
	results := must(pool.Validate(tracedContext(t), large, []*policy.Validator{validator("a", "deny", b), validator("a", "pass", b)}))
	if len(results) != 2 || results[0].Verdict != verdict.Deny || results[1].Verdict != verdict.Pass || plugin.calls.Load() != 1 {
		t.Errorf("%d RPCs gave %+v", plugin.calls.Load(), results)
	}
	md := *plugin.metadata.Load()
	if !slices.Equal(md["traceparent"], []string{traceparent}) || md["content-type"][0] != "application/grpc" {
		t.Errorf("metadata: %v", md)
	}
}

func TestEveryRouteSpeaksTheWholeContract(t *testing.T) {
	plugin := startPlugin(t)
	overridden, stock := plaintext("127.0.0.1:1"), policy.Backend{Stock: true}
	pool := newPool(t, Options{StockInProcess: plugin, Overrides: map[policy.Backend]Override{overridden: {Address: plugin.address}}})
	v := validator("a", "hang", plaintext(plugin.address))
	v.Params = []byte(`[{"op":"remove","path":"/x"}]`)
	for _, b := range []policy.Backend{overridden, stock, v.Backend} {
		v.Backend = b
		if got := must(pool.Mutate(t.Context(), podReview("x"), v)); !bytes.Equal(got.Patch, v.Params) {
			t.Errorf("Mutate gave %+v", got)
		}
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		_, err := pool.Validate(ctx, podReview("x"), []*policy.Validator{v})
		cancel()
		if f, ok := errors.AsType[*verdict.Failure](err); !ok || f.Kind != verdict.Timeout {
			t.Errorf("a hang gave %v", err)
		}
	}
	if _, err := pool.Validate(t.Context(), podReview("x"), []*policy.Validator{validator("a", "panic", stock)}); err == nil {
		t.Error("a panic gave no error")
	}
	want := acceptance.Answer{Result: acceptance.ParamsBad, Message: "spec.params.size: not a number; and more"}
	if got := must(pool.CheckParams(t.Context(), v)); got != want {
		t.Errorf("CheckParams gave %+v", got)
	}
	if _, err := pool.Describe(t.Context(), v); !errors.Is(err, ErrUnimplemented) {
		t.Errorf("Describe gave %v", err)
	}
	wantFailure(t, ask(pool, validator("a", "pass", plaintext("localhost")), podReview("x"), patience), verdict.Unavailable, "not HOST:PORT")
}

func TestFiveHundredTenantsShareTheStockConnection(t *testing.T) {
	platform, teams := startPlugin(t), startPlugin(t)
	pool := newPool(t, Options{Stock: platform.address, TeamStock: teams.address, StockPlaintext: true})
	var all []*policy.Validator
	for i := range 501 {
		all = append(all, validator(fmt.Sprint("team-", i), "pass", policy.Backend{Stock: true}))
	}
	all[0].Tenant.Cluster = true
	pool.Sync(all)
	waitFor(t, pool, all[1], ReasonAnswering) // Before any call.
	for _, v := range all {
		wantPass(t, pool, v)
	}
	if platform.calls.Load() != 1 || teams.calls.Load() != 500 || teams.connections.Load() != 1 || teams.probes.Load() > 3 {
		t.Errorf("the teams' server had %d calls, %d connections and %d probes", teams.calls.Load(), teams.connections.Load(), teams.probes.Load())
	}
	if n := len(pool.Breakers()); n != 501 {
		t.Errorf("%d breakers", n)
	}
	if pool.Sync(all[:2]); len(pool.Breakers()) != 2 {
		t.Errorf("%d breakers outlive their tenants", len(pool.Breakers())-2)
	}
}

func TestAStockServiceIsBalancedOnceItHasEndpoints(t *testing.T) {
	byName, pod := startPlugin(t), startPlugin(t)
	pool := newPool(t, Options{
		Namespace: "usher-system", Stock: "stock.usher-system.svc.cluster.local:9000", StockPlaintext: true,
		Dial: func(ctx context.Context, address string) (net.Conn, error) {
			if address != pod.address {
				address = byName.address
			}
			return (&net.Dialer{}).DialContext(ctx, "tcp", address)
		},
	})
	v := validator("a", "pass", policy.Backend{Stock: true})
	wantPass(t, pool, v)
	services := pool.StockServices()
	if !slices.Equal(services, []policy.Service{{Namespace: "usher-system", Name: "stock", Port: 9000}}) {
		t.Fatal(services)
	}
	pool.SetEndpoints(map[policy.Service][]string{services[0]: {pod.address}})
	eventually(t, "a call to the pod", func() bool { wantPass(t, pool, v); return pod.calls.Load() > 0 })
}

func TestAnAddressIsNeverAScheme(t *testing.T) {
	for _, address := range []string{"unix:9000", "dns:53", "passthrough:1", "[::1]:9000"} {
		var dialled atomic.Value
		pool := newPool(t, Options{Dial: func(_ context.Context, address string) (net.Conn, error) {
			dialled.Store(address)
			return nil, errors.New("connection refused")
		}})
		wantFailure(t, ask(pool, validator("a", "pass", plaintext(address)), podReview("x"), patience), verdict.Unavailable, "connection refused")
		if dialled.Load() != address {
			t.Errorf("%s dialled %v", address, dialled.Load())
		}
	}
}

func TestAConnectionClosesOnlyAfterItsCalls(t *testing.T) {
	plugin, pool := startPlugin(t), newPool(t, Options{})
	pool.timing.whileUp, pool.timing.idleTimeout = 2*time.Millisecond, 0
	v := validator("a", "hang", plaintext(plugin.address))
	pool.Sync([]*policy.Validator{v})
	done := make(chan verdict.Result)
	go func() { done <- ask(pool, v, podReview("x"), patience) }()
	eventually(t, "the call", func() bool { return plugin.calls.Load() == 1 })

	pool.Sync(nil)
	probes := plugin.probes.Load()
	eventually(t, "chances to close", func() bool { return plugin.probes.Load() > probes+3 })
	close(plugin.release)
	if result := <-done; result.Verdict != verdict.Pass {
		t.Errorf("the call got %v", result.Failure)
	}
	waitFor(t, pool, v, ReasonProbing)
	wantPass(t, pool, v) // A review of the old Snapshot still gets through.
}

func TestACallerThatGoesAwayCancelsItsCall(t *testing.T) {
	plugin, pool := startPlugin(t), newPool(t, Options{})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() {
		_, err := pool.Validate(ctx, podReview("x"), []*policy.Validator{validator("a", "hang", plaintext(plugin.address))})
		done <- err
	}()
	eventually(t, "the call", func() bool { return plugin.calls.Load() == 1 })
	cancel()
	if f, ok := errors.AsType[*verdict.Failure](<-done); !ok || f.Kind != verdict.Cancelled {
		t.Errorf("got %v", f)
	}
	eventually(t, "the plugin's cancellation", func() bool { return plugin.cancelled.Load() == 1 })
}

func TestAPluginNeedsNoHealthService(t *testing.T) {
	server := grpc.NewServer()
	pluginv1.RegisterPluginServiceServer(server, &testPlugin{})
	pool, v := newPool(t, Options{}), validator("a", "pass", plaintext(serve(t, server, &atomic.Int64{})))
	pool.Sync([]*policy.Validator{v})
	waitFor(t, pool, v, ReasonAnswering)
}

func TestNoCallFailsWhileEndpointsDrain(t *testing.T) {
	b, service := checksService(v1alpha1.ProtocolGRPC)
	pool, v := newPool(t, Options{}), validator("a", "pass", b)
	pool.Sync([]*policy.Validator{v})
	waitFor(t, pool, v, ReasonNoEndpoints)
	wantFailure(t, ask(pool, v, podReview("x"), patience), verdict.Unavailable, "no ready endpoints")

	var plugins []*testPlugin
	var addresses []string
	for i := range 4 {
		plugins = append(plugins, startPlugin(t))
		addresses = append(addresses, plugins[i].address)
	}
	pool.SetEndpoints(map[policy.Service][]string{service: addresses})
	waitFor(t, pool, v, ReasonAnswering)

	var load sync.WaitGroup
	var stop atomic.Bool
	defer load.Wait()
	defer stop.Store(true)
	for range 4 {
		load.Go(func() {
			for !stop.Load() {
				if result := ask(pool, v, podReview("x"), patience); result.Failure != nil {
					t.Error(result.Failure)
					return
				}
			}
		})
	}
	for _, plugin := range plugins {
		eventually(t, "calls to every endpoint", func() bool { return plugin.calls.Load() > 10 })
	}
	// The endpoints are not updated: the pods go before the news of it.
	for _, plugin := range plugins[1:] {
		plugin.server.GracefulStop()
	}
	calls := plugins[0].calls.Load()
	eventually(t, "calls to the last endpoint", func() bool { return plugins[0].calls.Load() > calls+10 })
}
