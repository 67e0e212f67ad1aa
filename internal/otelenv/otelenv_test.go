package otelenv_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/usher-gateway/usher/internal/otelenv"
)

// setenv replaces every OTEL_ variable with the given NAME=value words, which lack that prefix.
func setenv(t *testing.T, words string) {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for word := range strings.FieldsSeq(words) {
		name, value, _ := strings.Cut(word, "=")
		t.Setenv("OTEL_"+name, value)
	}
}

func TestExportIsOffUntilItIsAskedFor(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://collector.example "
	for env, want := range map[string]otelenv.Protocol{
		"":                                 otelenv.Off,
		"EXPORTER_OTLP_PROTOCOL=grpc":      otelenv.Off,
		"TRACES_EXPORTER=OTLP":             otelenv.HTTP,
		endpoint:                           otelenv.HTTP,
		endpoint + "SDK_DISABLED=TRUE":     otelenv.Off,
		endpoint + "TRACES_EXPORTER=none":  otelenv.Off,
		endpoint + "METRICS_EXPORTER=none": otelenv.HTTP,
		endpoint + "EXPORTER_OTLP_PROTOCOL=http/protobuf EXPORTER_OTLP_TRACES_PROTOCOL=grpc": otelenv.GRPC,
		"EXPORTER_OTLP_METRICS_ENDPOINT=http://collector.example":                            otelenv.Off,
	} {
		setenv(t, env)
		if got, err := otelenv.Export(otelenv.Traces); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", env, got, err, want)
		}
	}
}

// receiver is an OTLP/HTTP endpoint.
type receiver struct {
	spans     atomic.Int64
	resources sync.Map // the text of each resource
}

func start(t *testing.T, env string, before func(http.ResponseWriter) bool, options ...otelenv.Options) (*otelenv.Provider, *receiver, error) {
	t.Helper()
	got := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if before != nil && !before(w) {
			return
		}
		var request collector.ExportTraceServiceRequest
		if err := proto.Unmarshal(body, &request); err != nil {
			t.Error(err)
		}
		for _, resource := range request.GetResourceSpans() {
			got.resources.Store(resource.GetResource().String(), true)
			got.spans.Add(int64(len(resource.GetScopeSpans()[0].GetSpans())))
		}
	}))
	t.Cleanup(server.Close)
	setenv(t, "EXPORTER_OTLP_ENDPOINT="+server.URL+" "+env)
	p, err := otelenv.TracerProvider(t.Context(), "unnamed", append(options, otelenv.Options{})[0])
	if err == nil {
		t.Cleanup(func() { _ = p.Shutdown(context.Background()) })
	}
	return p, got, err
}

func mustStart(t *testing.T, env string, before func(http.ResponseWriter) bool, options ...otelenv.Options) (*otelenv.Provider, *receiver) {
	t.Helper()
	p, got, err := start(t, env, before, options...)
	if err != nil {
		t.Fatal(err)
	}
	return p, got
}

func TestABadVariableIsNamed(t *testing.T) {
	for _, env := range []string{
		"EXPORTER_OTLP_ENDPOINT=user:hunter2@collector:4317",
		"EXPORTER_OTLP_TRACES_ENDPOINT=collector:4317",
		"EXPORTER_OTLP_PROTOCOL=http/json",
		"TRACES_EXPORTER=zipkin",
		"TRACES_SAMPLER=allways_off",
		"TRACES_SAMPLER_ARG=10% TRACES_SAMPLER=traceidratio",
		"TRACES_SAMPLER_ARG=NaN TRACES_SAMPLER=traceidratio",
		"RESOURCE_ATTRIBUTES=team",
	} {
		name, _, _ := strings.Cut(env, "=")
		if _, _, err := start(t, env, nil); err == nil || !strings.HasPrefix(err.Error(), "OTEL_"+name) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", env, err)
		}
	}
}

func fromCaller(p *otelenv.Provider, flags string) context.Context {
	return p.Propagator().Extract(context.Background(), propagation.MapCarrier{"traceparent": "00-0000000000000000000000000000000a-000000000000000b-" + flags})
}

func sampled(ctx context.Context, p *otelenv.Provider) (context.Context, bool) {
	ctx, span := p.Tracer("test").Start(ctx, "span")
	span.End()
	return ctx, span.SpanContext().IsSampled()
}

func TestSpansArriveWithTheResourceOfTheEnvironment(t *testing.T) {
	p, got := mustStart(t, "SERVICE_NAME=renamed RESOURCE_ATTRIBUTES=k8s.cluster.name=west", nil)
	sampled(t.Context(), p)
	if err := p.Shutdown(t.Context()); err != nil || got.spans.Load() != 1 {
		t.Fatalf("got %d spans, %v", got.spans.Load(), err)
	}
	for resource := range got.resources.Range {
		if text := resource.(string); !strings.Contains(text, "renamed") || !strings.Contains(text, "west") || strings.Contains(text, "unnamed") {
			t.Errorf("the resource is %s", text)
		}
	}
}

func TestAClientsTraceparentCannotForceUnboundedSampling(t *testing.T) {
	for _, sampler := range []string{"parentbased_always_on", "always_on", "traceidratio"} {
		const perSecond = 5
		began := time.Now()
		p, _ := mustStart(t, "TRACES_SAMPLER="+sampler, nil, otelenv.Options{PerSecond: perSecond})
		kept := 0
		for range 1000 {
			ctx, parent := sampled(fromCaller(p, "01"), p)
			if _, child := sampled(ctx, p); child != parent {
				t.Fatalf("%s: a trace was cut in half", sampler)
			}
			if parent {
				kept++
			}
		}
		if most := perSecond * (1 + time.Since(began).Seconds()); kept < perSecond || float64(kept) > most {
			t.Errorf("%s: kept %d traces, want %d to %.0f", sampler, kept, perSecond, most)
		}
		if _, ok := sampled(t.Context(), p); !ok {
			t.Errorf("%s: the client crowded out a trace that starts here", sampler)
		}
	}
}

func TestAFollowerSamplesOnlyWhatItsCallerDid(t *testing.T) {
	p, _ := mustStart(t, "", nil, otelenv.Options{FollowCaller: true})
	_, yes := sampled(fromCaller(p, "01"), p)
	_, no := sampled(fromCaller(p, "00"), p)
	if _, alone := sampled(t.Context(), p); !yes || no || alone {
		t.Errorf("sampled caller %t, unsampled caller %t, no caller %t", yes, no, alone)
	}
}

func TestWithTracingOffAClientsTraceparentGoesNoFurther(t *testing.T) {
	p, _ := mustStart(t, "SDK_DISABLED=true", nil)
	if ctx, _ := sampled(fromCaller(p, "01"), p); p.Enabled() || trace.SpanContextFromContext(ctx).IsValid() {
		t.Error("the trace context was carried on")
	}
}

func TestABlockedCollectorDropsAndCounts(t *testing.T) {
	unblock := make(chan struct{})
	p, got := mustStart(t, "BSP_MAX_QUEUE_SIZE=10 BSP_MAX_EXPORT_BATCH_SIZE=2", func(http.ResponseWriter) bool { <-unblock; return true })
	for range 100 {
		sampled(t.Context(), p)
	}
	close(unblock)
	if err := p.Shutdown(t.Context()); err != nil || got.spans.Load() != 10 || p.Dropped() != 90 {
		t.Errorf("%d spans arrived and %d were dropped (%v), want 10 and 90", got.spans.Load(), p.Dropped(), err)
	}
}

func TestARefusedExportIsCountedAndReported(t *testing.T) {
	var reported atomic.Bool
	refuse := func(w http.ResponseWriter) bool { w.WriteHeader(http.StatusForbidden); return false }
	p, _ := mustStart(t, "", refuse, otelenv.Options{OnError: func(error) { reported.Store(true) }})
	sampled(t.Context(), p)
	if err := p.Shutdown(t.Context()); err != nil || p.Dropped() != 1 || !reported.Load() {
		t.Errorf("dropped %d, reported %t, %v", p.Dropped(), reported.Load(), err)
	}
}
