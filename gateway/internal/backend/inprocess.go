package backend

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// inProcessTransport calls a server in this process. It has no endpoints, and is
// always up.
type inProcessTransport struct{ pluginCaller }

func (*inProcessTransport) setEndpoints([]string)         {}
func (*inProcessTransport) probe(context.Context) error   { return nil }
func (*inProcessTransport) watch(context.Context, func()) {}
func (*inProcessTransport) close()                        {}

// inProcessClient makes a server look like a client.
type inProcessClient struct{ server pluginv1.PluginServiceServer }

func (p inProcessClient) Validate(ctx context.Context, in *pluginv1.ValidateRequest, _ ...grpc.CallOption) (*pluginv1.ValidateResponse, error) {
	return callIsolated(ctx, p.server.Validate, in)
}

func (p inProcessClient) Mutate(ctx context.Context, in *pluginv1.MutateRequest, _ ...grpc.CallOption) (*pluginv1.MutateResponse, error) {
	return callIsolated(ctx, p.server.Mutate, in)
}

func (p inProcessClient) Describe(ctx context.Context, in *pluginv1.DescribeRequest, _ ...grpc.CallOption) (*pluginv1.DescribeResponse, error) {
	return callIsolated(ctx, p.server.Describe, in)
}

func (p inProcessClient) CheckParams(ctx context.Context, in *pluginv1.CheckParamsRequest, _ ...grpc.CallOption) (*pluginv1.CheckParamsResponse, error) {
	return callIsolated(ctx, p.server.CheckParams, in)
}

// callIsolated runs a method in a goroutine of its own. As with a call over the
// network, the caller returns when ctx ends, and survives the method's panic.
func callIsolated[In, Out any](ctx context.Context, method func(context.Context, In) (*Out, error), in In) (*Out, error) {
	var (
		out  *Out
		err  error
		done = make(chan struct{})
	)
	go func() {
		defer close(done)
		defer func() {
			if recover() != nil {
				err = status.Error(codes.Internal, "the plugin panicked")
			}
		}()
		out, err = method(ctx, in)
	}()
	select {
	case <-done:
		return out, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
