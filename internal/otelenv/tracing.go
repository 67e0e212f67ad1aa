package otelenv

import (
	"context"
	"fmt"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Options adjust TracerProvider. All are optional.
type Options struct {
	// Attributes add to the resource, for example service.version.
	Attributes []attribute.KeyValue
	// PerSecond caps the traces sampled, whatever the sampler or a caller's traceparent asks for.
	PerSecond float64
	// FollowCaller samples only what the caller sampled, unless OTEL_TRACES_SAMPLER says otherwise.
	FollowCaller bool
	// OnError receives failed exports, which otherwise go to OpenTelemetry's global handler.
	OnError func(error)
}

// Provider is a trace.TracerProvider that does nothing when traces are not exported.
type Provider struct {
	trace.TracerProvider
	sdk   *sdktrace.TracerProvider
	queue *spanQueue
}

// TracerProvider builds the provider that the environment asks for. It does not wait for
// the collector. Call Shutdown before the process exits.
func TracerProvider(ctx context.Context, serviceName string, o Options) (*Provider, error) {
	protocol, err := Export(Traces)
	if err != nil {
		return nil, err
	}
	if protocol == Off {
		return &Provider{TracerProvider: noop.NewTracerProvider()}, nil
	}
	sampler, err := samplerFromEnv(o.FollowCaller)
	if err != nil {
		return nil, err
	}
	if o.PerSecond > 0 {
		sampler = newRateLimit(sampler, o.PerSecond)
	}
	res, err := Resource(ctx, serviceName, o.Attributes...)
	if err != nil {
		return nil, err
	}
	var exporter sdktrace.SpanExporter
	if protocol == GRPC {
		exporter, err = otlptracegrpc.New(ctx)
	} else {
		exporter, err = otlptracehttp.New(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("set up the OTLP trace exporter: %w", err)
	}
	queue := newSpanQueue(exporter, o.OnError)
	sdk := sdktrace.NewTracerProvider(sdktrace.WithResource(res), sdktrace.WithSampler(sampler), sdktrace.WithSpanProcessor(queue))
	return &Provider{TracerProvider: sdk, sdk: sdk, queue: queue}, nil
}

// Enabled reports whether spans are exported.
func (p *Provider) Enabled() bool { return p.sdk != nil }

// Propagator carries W3C trace context, and no baggage, which would pass a client's text to
// every tenant. With tracing off it carries nothing: a client's sampled flag must not reach
// plugins through a process that does not apply the rate limit.
func (p *Provider) Propagator() propagation.TextMapPropagator {
	if !p.Enabled() {
		return propagation.NewCompositeTextMapPropagator()
	}
	return propagation.TraceContext{}
}

// Dropped counts the sampled spans lost to a full queue or a failed export.
func (p *Provider) Dropped() uint64 {
	if !p.Enabled() {
		return 0
	}
	return p.queue.dropped.Load()
}

// Shutdown sends what is queued, for as long as ctx lasts.
func (p *Provider) Shutdown(ctx context.Context) error {
	if !p.Enabled() {
		return nil
	}
	return p.sdk.Shutdown(ctx)
}
