package telemetry

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	collector "go.opentelemetry.io/proto/otlp/collector/metrics/v1"
	"google.golang.org/protobuf/proto"
)

func TestFiveThousandValidatorsLeaveOverOTLPInRequestsThatACollectorAccepts(t *testing.T) {
	var histograms atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var request collector.ExportMetricsServiceRequest
		if err := proto.Unmarshal(body, &request); err != nil || len(body) > 1<<20 {
			t.Errorf("a request of %d bytes: %v", len(body), err)
			return
		}
		for _, scope := range request.GetResourceMetrics()[0].GetScopeMetrics() {
			for _, metric := range scope.GetMetrics() {
				if metric.GetName() == "usher.validator.duration" {
					histograms.Add(int64(len(metric.GetHistogram().GetDataPoints())))
				}
			}
		}
	}))
	defer server.Close()
	f := newFixture(t, 500, 10, func(o *Options) {
		o.DecisionLog = nil
		t.Setenv("OTEL_SDK_DISABLED", "")
		t.Setenv("OTEL_TRACES_EXPORTER", "none")
		t.Setenv("OTEL_METRICS_EXPORTER", "otlp")
		t.Setenv("OTEL_EXPORTER_OTLP_METRICS_PROTOCOL", "http/protobuf")
		t.Setenv("OTEL_EXPORTER_OTLP_METRICS_ENDPOINT", server.URL)
	})
	for _, v := range f.snapshot.Load().Validators() {
		f.Observe(sampledContext(), report(outcome(v.ID, passed)))
	}
	if err := f.Shutdown(t.Context()); err != nil || histograms.Load() != 5000 {
		t.Errorf("%d histograms were flushed on exit: %v", histograms.Load(), err)
	}
}

func TestOTLPHasOpenTelemetrysNamesAndUnitsAndOnlyUshersMetrics(t *testing.T) {
	f := newFixture(t, 1, 1)
	f.Observe(sampledContext(), report(outcome("t0/v0", passed)))
	scopes, err := f.registry.Produce(t.Context())
	if err != nil || len(scopes) != 1 || scopes[0].Scope.Name != scopeName || scopes[0].Scope.Version != "v1" {
		t.Fatalf("scopes = %+v, %v", scopes, err)
	}
	byName := map[string]metricdata.Metrics{}
	for _, metric := range scopes[0].Metrics {
		if byName[metric.Name] = metric; !strings.HasPrefix(metric.Name, "usher.") {
			t.Errorf("%s is exported", metric.Name)
		}
	}
	for name, unit := range map[string]string{"usher.reviews.failed_open": "{review}", "usher.validator.wait": "s", "usher.inflight.limit": "By"} {
		if got := byName[name].Unit; got != unit {
			t.Errorf("%s has the unit %q, want %q", name, got, unit)
		}
	}
	point := byName["usher.validator.duration"].Data.(metricdata.Histogram[float64]).DataPoints[0]
	if point.Count != 1 || point.BucketCounts[0] != 1 || len(point.Exemplars) != 1 || point.Exemplars[0].TraceID[0] != 0xab || point.Exemplars[0].SpanID[0] != 0xcd {
		t.Errorf("the histogram is %+v", point)
	}
}
