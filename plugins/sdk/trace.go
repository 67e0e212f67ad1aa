package sdk

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// continueTrace gives each RPC of a traced review one span. It starts no trace
// of its own, and records no message, since one can quote the object.
func continueTrace(provider trace.TracerProvider) grpc.UnaryServerInterceptor {
	tracer := provider.Tracer("github.com/usher-gateway/usher/plugins/sdk")
	return func(ctx context.Context, req any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		parent := metadata.ValueFromIncomingContext(ctx, "traceparent")
		if len(parent) == 0 {
			return handler(ctx, req)
		}
		ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{
			"traceparent": parent[0],
			"tracestate":  strings.Join(metadata.ValueFromIncomingContext(ctx, "tracestate"), ","),
		})
		if !trace.SpanContextFromContext(ctx).IsSampled() {
			return handler(ctx, req)
		}
		ctx, span := tracer.Start(ctx, strings.TrimPrefix(info.FullMethod, "/"), trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		resp, err := handler(ctx, req)
		if span.IsRecording() {
			describeSpan(span, req, resp)
		}
		if err != nil {
			span.SetStatus(codes.Error, "the RPC failed")
		}
		return resp, err
	}
}

func describeSpan(span trace.Span, req, resp any) {
	var calls []*pluginv1.Call
	var results []*pluginv1.Result
	switch req := req.(type) {
	case *pluginv1.ValidateRequest:
		resp, _ := resp.(*pluginv1.ValidateResponse)
		calls, results = req.GetCalls(), resp.GetResults()
	case *pluginv1.MutateRequest:
		resp, _ := resp.(*pluginv1.MutateResponse)
		calls, results = []*pluginv1.Call{req.GetCall()}, []*pluginv1.Result{resp.GetResult()}
	}
	if len(calls) == 0 {
		return
	}
	var validators, checks, verdicts []string
	for _, c := range calls {
		validators = append(validators, c.GetTenant()+"/"+c.GetValidator())
		checks = append(checks, c.GetCheck())
	}
	for _, r := range results {
		verdicts = append(verdicts, strings.TrimPrefix(r.GetVerdict().String(), "VERDICT_"))
		if r.GetVerdict() == pluginv1.Verdict_VERDICT_ERROR {
			span.SetStatus(codes.Error, "a check failed")
		}
	}
	span.SetAttributes(
		attribute.String("usher.tenant", calls[0].GetTenant()),
		attribute.StringSlice("usher.validators", validators),
		attribute.StringSlice("usher.checks", checks),
		attribute.StringSlice("usher.verdicts", verdicts),
	)
}
