package engine_test

import (
	"context"
	"fmt"
	"net"
	"testing"

	"google.golang.org/grpc"

	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

type passingPlugin struct {
	pluginv1.UnimplementedPluginServiceServer
}

func (passingPlugin) Validate(_ context.Context, r *pluginv1.ValidateRequest) (*pluginv1.ValidateResponse, error) {
	return &pluginv1.ValidateResponse{Results: []*pluginv1.Result{{CallId: r.GetCalls()[0].GetId(), Verdict: pluginv1.Verdict_VERDICT_PASS}}}, nil
}

// BenchmarkFanOut is a review that makes ten gRPC calls over loopback. The server's work counts too.
func BenchmarkFanOut(b *testing.B) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	server := grpc.NewServer(grpc.NumStreamWorkers(32))
	pluginv1.RegisterPluginServiceServer(server, passingPlugin{})
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	builder := twoTenants(b)
	for i := range 10 {
		// Validators with different timeouts do not share a call.
		builder.Validator(fmt.Sprint("a/v", i), fmt.Sprintf("timeout: %dms, %s", 2000+i, pods))
	}
	snapshot, r := builder.Compile(), policytest.Request{Tenant: "a"}.Review()
	pool := backend.NewPool(backend.Options{Stock: listener.Addr().String(), StockPlaintext: true})
	defer pool.Close()
	pool.Sync(snapshot.Validators())
	e := engine.New(engine.Options{Caller: pool})
	for b.Loop() {
		if o := e.Review(b.Context(), snapshot, policy.Validating, r).Outcomes[9]; o.Verdict != verdict.Pass {
			b.Fatal(o.Failure)
		}
	}
}
