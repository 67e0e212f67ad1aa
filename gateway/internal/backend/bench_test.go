package backend

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

type passAll struct {
	pluginv1.UnimplementedPluginServiceServer
}

func (passAll) Validate(_ context.Context, in *pluginv1.ValidateRequest) (*pluginv1.ValidateResponse, error) {
	out := &pluginv1.ValidateResponse{}
	for _, call := range in.GetCalls() {
		out.Results = append(out.Results, &pluginv1.Result{CallId: call.GetId(), Verdict: pluginv1.Verdict_VERDICT_PASS})
	}
	return out, nil
}

// BenchmarkCall asks servers that do nothing, in this process and without TLS,
// so its figures cover both ends. Read them against the bare webhook's.
func BenchmarkCall(b *testing.B) {
	startBackend := func() policy.Backend {
		server := grpc.NewServer(grpc.StaticStreamWindowSize(4<<20), grpc.StaticConnWindowSize(16<<20))
		pluginv1.RegisterPluginServiceServer(server, passAll{})
		return plaintext(serve(b, server, &atomic.Int64{}))
	}
	webhook := webhookValidator(startWebhook(b, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, reply(`"allowed":true`))
	})), "/")
	var together []*policy.Validator
	var apart [][]*policy.Validator
	all, shared := []*policy.Validator{webhook}, startBackend()
	for i := range 10 {
		one, own := validator("a", fmt.Sprint(i), shared), validator("a", fmt.Sprint(i), startBackend())
		together, apart, all = append(together, one), append(apart, []*policy.Validator{own}), append(all, one, own)
	}
	pool, r := newPool(b, Options{}), podReview("arena")
	pool.Sync(all)

	for _, c := range []struct {
		name    string
		batches [][]*policy.Validator
	}{
		{"bare webhook", [][]*policy.Validator{{webhook}}},
		{"one RPC of ten calls", [][]*policy.Validator{together}},
		{"ten RPCs of one call", apart},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetParallelism(8)
			b.RunParallel(func(pb *testing.PB) {
				ctx, cancel := context.WithTimeout(b.Context(), patience)
				defer cancel()
				for pb.Next() {
					var calls sync.WaitGroup
					for _, batch := range c.batches[1:] {
						calls.Go(func() { must(pool.Validate(ctx, r, batch)) })
					}
					must(pool.Validate(ctx, r, c.batches[0]))
					calls.Wait()
				}
			})
		})
	}
}
