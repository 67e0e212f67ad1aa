package telemetry

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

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
