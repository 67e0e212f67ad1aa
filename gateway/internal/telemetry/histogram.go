package telemetry

import (
	"time"

	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	"go.opentelemetry.io/otel/trace"
)

// Bucket bounds in seconds. A validator has few, since there may be thousands of validators.
// The latency objective in dashboards/ needs 0.25 to be one of a review's.
var (
	reviewBounds    = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}
	validatorBounds = []float64{.0025, .01, .05, .25, .5, 1, 2.5, 10}
)

// histogram keeps the latest sampled trace of each bucket. Its owner locks it.
type histogram struct {
	bounds    []float64
	buckets   []uint64
	sum       float64
	exemplars []exemplar // nil until a review is sampled
}

type exemplar struct {
	traceID trace.TraceID
	spanID  trace.SpanID
	seconds float64
	at      int64 // Unix nanoseconds
}

func newHistogram(bounds []float64) histogram {
	return histogram{bounds: bounds, buckets: make([]uint64, len(bounds)+1)}
}

// add records d. The trace is nil when the review was not sampled.
func (h *histogram) add(d time.Duration, traced *exemplar) {
	seconds := max(d, 0).Seconds()
	i := 0
	for i < len(h.bounds) && seconds > h.bounds[i] {
		i++
	}
	h.buckets[i]++
	h.sum += seconds
	if traced != nil {
		if h.exemplars == nil {
			h.exemplars = make([]exemplar, len(h.buckets))
		}
		h.exemplars[i] = *traced
		h.exemplars[i].seconds = seconds
	}
}

// point copies the histogram out, without attributes or times.
func (h *histogram) point() metricdata.HistogramDataPoint[float64] {
	p := metricdata.HistogramDataPoint[float64]{Bounds: h.bounds, BucketCounts: make([]uint64, len(h.buckets)), Sum: h.sum}
	for i, n := range h.buckets {
		p.BucketCounts[i] = n
		p.Count += n
	}
	for _, e := range h.exemplars {
		if e.traceID.IsValid() {
			p.Exemplars = append(p.Exemplars, metricdata.Exemplar[float64]{
				Time: time.Unix(0, e.at), Value: e.seconds, TraceID: e.traceID[:], SpanID: e.spanID[:],
			})
		}
	}
	return p
}
