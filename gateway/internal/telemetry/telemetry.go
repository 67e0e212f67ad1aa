// Package telemetry is how the gateway reports on itself: traces, metrics, its log and the
// decision log. Nothing here makes a review wait, and whatever a slow sink loses is counted.
//
// It may import the engine and the pure packages. The rest of the gateway reaches it through Sources.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/internal/otelenv"
)

// DefaultMaxTracesPerSecond is above the write rate of most clusters, and cheap.
const DefaultMaxTracesPerSecond = 100

const (
	serviceName = "usher"
	scopeName   = "github.com/usher-gateway/usher/gateway"

	// How much may wait for a slow reader of each log.
	logQueueBytes      = 1 << 20
	decisionQueueBytes = 4 << 20
)

// Options configures New.
type Options struct {
	Version, Replica string
	// Log receives the gateway's own log, as JSON. Nil discards it.
	Log      io.Writer
	LogLevel slog.Leveler
	// DecisionLog receives one JSON line a review. Nil turns it off.
	DecisionLog io.Writer
	// DecisionLogSample is the share of plainly allowed reviews that are logged, from 0 to 1.
	DecisionLogSample float64
	// MaxTracesPerSecond caps sampling. Zero means no cap.
	MaxTracesPerSecond float64
	Sources            Sources
}

// Sources are read from any goroutine when metrics are collected, and must not block.
// A nil one leaves its metrics out.
type Sources struct {
	// Snapshot returns nil until one is loaded. It is also read once a review.
	Snapshot func() *policy.Snapshot
	// Synced is when the Snapshot was last known to agree with the API server.
	Synced func() time.Time
	Leader func() bool
	// Certificates maps each certificate's name to its expiry.
	Certificates      func() map[string]time.Time
	Breakers          func() []Breaker
	Bulkheads         func() []Bulkhead
	Inflight          func() (bytes, limit int64)
	DroppedRecordings func() uint64
}

func (s *Sources) snapshot() *policy.Snapshot {
	if s.Snapshot == nil {
		return nil
	}
	return s.Snapshot()
}

// Breaker is the state of the circuit breaker of one tenant's backend.
type Breaker struct {
	Tenant, Backend string
	Open            bool
}

// Bulkhead is what one tenant holds in flight, and what it may.
type Bulkhead struct {
	Tenant                           string
	Calls, MaxCalls, Bytes, MaxBytes int64
}

// Telemetry holds the providers and the sinks. It is an engine.Observer.
type Telemetry struct {
	version   string
	sources   Sources
	log       *sink
	logger    *slog.Logger
	decisions *decisionLog
	counts    *counts
	tracing   *otelenv.Provider
	export    *metricExport

	failedExports atomic.Uint64
}

// New reads the OTEL_* variables and starts the sinks. Call Shutdown to flush them.
func New(ctx context.Context, o Options) (*Telemetry, error) {
	if !(o.DecisionLogSample >= 0 && o.DecisionLogSample <= 1) {
		return nil, fmt.Errorf("--decision-log-sample is %v: use a share from 0 to 1", o.DecisionLogSample)
	}
	if !(o.MaxTracesPerSecond >= 0) {
		return nil, fmt.Errorf("--max-traces-per-second is %v: use a positive number, or 0 for no cap", o.MaxTracesPerSecond)
	}
	if o.Log == nil {
		o.Log = io.Discard
	}
	t := &Telemetry{version: o.Version, sources: o.Sources, log: newSink(o.Log, logQueueBytes), counts: newCounts()}
	t.logger = slog.New(slog.NewJSONHandler(t.log, &slog.HandlerOptions{Level: o.LogLevel}))
	if o.DecisionLog != nil {
		t.decisions = newDecisionLog(newSink(o.DecisionLog, decisionQueueBytes), o.DecisionLogSample, o.Replica)
	}

	process := []attribute.KeyValue{attribute.String("service.version", o.Version), attribute.String("service.instance.id", o.Replica)}
	var err error
	t.tracing, err = otelenv.TracerProvider(ctx, serviceName,
		otelenv.WithAttributes(process...),
		otelenv.WithRateLimit(o.MaxTracesPerSecond),
		otelenv.WithErrorHandler(func(err error) { t.logger.Warn("cannot export spans", "error", err) }))
	if err == nil {
		t.export, err = newMetricExport(ctx, producer{t}, process, t.logger)
	}
	if err != nil {
		return nil, errors.Join(err, t.Shutdown(ctx))
	}
	return t, nil
}

// Logger writes the gateway's own log. It drops lines sooner than wait.
func (t *Telemetry) Logger() *slog.Logger { return t.logger }

// Tracer makes the gateway's spans.
func (t *Telemetry) Tracer() trace.Tracer { return t.tracing.Tracer(scopeName) }

// Propagator reads trace context from the API server and writes it for backends.
func (t *Telemetry) Propagator() propagation.TextMapPropagator { return t.tracing.Propagator() }

// Handler serves /metrics.
func (t *Telemetry) Handler() http.Handler { return t.export.handler }

// Observe counts and logs one review.
func (t *Telemetry) Observe(ctx context.Context, report *engine.Report) {
	span := trace.SpanContextFromContext(ctx)
	t.counts.observe(report, span, t.sources.snapshot())
	if t.decisions != nil {
		t.decisions.observe(report, span)
	}
}

// Rejected counts a request that the edge refused before it became a review.
// The reason must come from a fixed set, never from the request.
func (t *Telemetry) Rejected(reason string) { t.counts.reject(reason) }

// Shutdown flushes every signal for as long as ctx lasts. They flush side by side, so
// that a blocked sink does not use up the others' time.
func (t *Telemetry) Shutdown(ctx context.Context) error {
	var flushes []func(context.Context) error
	if t.decisions != nil {
		flushes = append(flushes, t.decisions.sink.close)
	}
	if t.tracing != nil {
		flushes = append(flushes, t.tracing.Shutdown)
	}
	if t.export != nil {
		flushes = append(flushes, t.export.provider.Shutdown)
	}
	results := make(chan error)
	for _, flush := range flushes {
		go func() { results <- flush(ctx) }()
	}
	var err error
	for range flushes {
		err = errors.Join(err, <-results)
	}
	// The log closes last, to carry what the others had to say.
	if err = errors.Join(err, t.log.close(ctx)); err != nil {
		return fmt.Errorf("flush telemetry: %w", err)
	}
	return nil
}
