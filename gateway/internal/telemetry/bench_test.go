package telemetry

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func BenchmarkObserveTenOutcomes(b *testing.B) {
	for name, log := range map[string]io.Writer{"metrics": nil, "metrics and decision log": io.Discard} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, 500, 10, func(o *Options) { o.DecisionLog = log })
			var outcomes []verdict.Outcome
			for i := range 10 {
				outcomes = append(outcomes, outcome(fmt.Sprint("t0/v", i), passed))
			}
			r, ctx := report(outcomes...), b.Context()
			b.ReportAllocs()
			for b.Loop() {
				f.Observe(ctx, r)
			}
		})
	}
}

// countingResponse keeps no body, so that the benchmark's memory is the handler's.
type countingResponse struct {
	*httptest.ResponseRecorder
	bytes int
}

func (r *countingResponse) Write(p []byte) (int, error) {
	r.bytes += len(p)
	return len(p), nil
}

func BenchmarkScrapeFiveThousandValidators(b *testing.B) {
	for _, called := range []int{10, 500, 5000} {
		b.Run(fmt.Sprint(called, " called"), func(b *testing.B) {
			f := newFixture(b, 500, 10)
			for _, v := range f.snapshot.Load().Validators()[:called] {
				f.Observe(b.Context(), report(outcome(v.ID, passed)))
			}
			b.ReportAllocs()
			for b.Loop() {
				response := &countingResponse{ResponseRecorder: httptest.NewRecorder()}
				f.Handler().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/metrics", nil))
				b.ReportMetric(float64(response.bytes), "body-B")
			}
		})
	}
}
