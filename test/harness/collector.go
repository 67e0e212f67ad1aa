package harness

import (
	"context"
	"encoding/hex"
	"net"
	"slices"
	"sync"
	"testing"

	collectmetrics "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	collecttrace "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	commonv1 "go.opentelemetry.io/proto/otlp/common/v1"
	metricsv1 "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracev1 "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
)

// Collector is an OTLP receiver, over gRPC, that keeps all that it is sent.
type Collector struct {
	// Address suits localcluster.Options.TracingEndpoint.
	Address string

	mu      sync.Mutex
	spans   []Span
	metrics []*metricsv1.Metric
}

// Span is a received span.
type Span struct {
	*tracev1.Span
	// Service is the service.name of its sender.
	Service string
}

// Trace returns the span's trace id in hex.
func (s Span) Trace() string { return hex.EncodeToString(s.GetTraceId()) }

// Attribute returns a string attribute, or "".
func (s Span) Attribute(key string) string { return stringAttribute(s.GetAttributes(), key) }

func stringAttribute(attributes []*commonv1.KeyValue, key string) string {
	for _, attribute := range attributes {
		if attribute.GetKey() == key {
			return attribute.GetValue().GetStringValue()
		}
	}
	return ""
}

// NewCollector starts a Collector.
func NewCollector(t testing.TB) *Collector {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	c := &Collector{Address: listener.Addr().String()}
	server := grpc.NewServer()
	collecttrace.RegisterTraceServiceServer(server, traceService{c: c})
	collectmetrics.RegisterMetricsServiceServer(server, metricsService{c: c})
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return c
}

// Env returns the variables, for Options.Env, that send every span here promptly.
func (c *Collector) Env() []string {
	return []string{
		"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + c.Address,
		"OTEL_EXPORTER_OTLP_PROTOCOL=grpc",
		"OTEL_TRACES_SAMPLER=always_on",
		"OTEL_BSP_SCHEDULE_DELAY=100",
	}
}

// Spans returns the spans so far.
func (c *Collector) Spans() []Span {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.spans)
}

// Traces returns the spans so far, by trace id.
func (c *Collector) Traces() map[string][]Span {
	traces := map[string][]Span{}
	for _, span := range c.Spans() {
		traces[span.Trace()] = append(traces[span.Trace()], span)
	}
	return traces
}

// Metrics returns every export of every metric so far.
func (c *Collector) Metrics() []*metricsv1.Metric {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.metrics)
}

type traceService struct {
	collecttrace.UnimplementedTraceServiceServer
	c *Collector
}

func (s traceService) Export(_ context.Context, r *collecttrace.ExportTraceServiceRequest) (*collecttrace.ExportTraceServiceResponse, error) {
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	for _, resource := range r.GetResourceSpans() {
		service := stringAttribute(resource.GetResource().GetAttributes(), "service.name")
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				s.c.spans = append(s.c.spans, Span{Span: span, Service: service})
			}
		}
	}
	return &collecttrace.ExportTraceServiceResponse{}, nil
}

type metricsService struct {
	collectmetrics.UnimplementedMetricsServiceServer
	c *Collector
}

func (s metricsService) Export(_ context.Context, r *collectmetrics.ExportMetricsServiceRequest) (*collectmetrics.ExportMetricsServiceResponse, error) {
	s.c.mu.Lock()
	defer s.c.mu.Unlock()
	for _, resource := range r.GetResourceMetrics() {
		for _, scope := range resource.GetScopeMetrics() {
			s.c.metrics = append(s.c.metrics, scope.GetMetrics()...)
		}
	}
	return &collectmetrics.ExportMetricsServiceResponse{}, nil
}
