package backend

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// inProcess makes a server look like a client.
type inProcess struct{ server pluginv1.PluginServiceServer }

func (p inProcess) Validate(ctx context.Context, in *pluginv1.ValidateRequest, _ ...grpc.CallOption) (*pluginv1.ValidateResponse, error) {
	return detached(ctx, p.server.Validate, in)
}

func (p inProcess) Mutate(ctx context.Context, in *pluginv1.MutateRequest, _ ...grpc.CallOption) (*pluginv1.MutateResponse, error) {
	return detached(ctx, p.server.Mutate, in)
}

func (p inProcess) Describe(ctx context.Context, in *pluginv1.DescribeRequest, _ ...grpc.CallOption) (*pluginv1.DescribeResponse, error) {
	return detached(ctx, p.server.Describe, in)
}

func (p inProcess) CheckParams(ctx context.Context, in *pluginv1.CheckParamsRequest, _ ...grpc.CallOption) (*pluginv1.CheckParamsResponse, error) {
	return detached(ctx, p.server.CheckParams, in)
}

// detached gives a method what a network would: the caller returns when ctx
// ends, whatever the method does, and survives its panic.
func detached[In, Out any](ctx context.Context, method func(context.Context, In) (*Out, error), in In) (*Out, error) {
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
