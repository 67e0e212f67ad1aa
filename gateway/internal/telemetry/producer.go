package telemetry

import (
	"context"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// producer hands the counts and the Sources to OpenTelemetry's readers. What a producer
// returns bypasses the SDK's cardinality limit, so no series is ever folded into another.
type producer struct{ *Telemetry }

func (p producer) Produce(context.Context) ([]metricdata.ScopeMetrics, error) {
	c := &collection{now: time.Now(), start: p.counts.start, snapshot: p.sources.snapshot()}
	c.reviews(p.counts)
	c.validators(p.counts)
	c.configuration()
	c.containment(&p.sources)
	c.replica(p.Telemetry)

	scope := metricdata.ScopeMetrics{Scope: instrumentation.Scope{Name: scopeName, Version: p.version}}
	for _, f := range c.families {
		if data := f.data(); data != nil {
			scope.Metrics = append(scope.Metrics, metricdata.Metrics{Name: f.name, Unit: f.unit, Description: f.help, Data: data})
		}
	}
	return []metricdata.ScopeMetrics{scope}, nil
}

// collection is one reading of every metric.
type collection struct {
	now, start time.Time
	snapshot   *policy.Snapshot
	families   []*family
}

// family is one metric and its series.
type family struct {
	name, unit, help string
	counter          bool
	now              time.Time
	numbers          []metricdata.DataPoint[float64]
	histograms       []metricdata.HistogramDataPoint[float64]
}

func (c *collection) gauge(name, unit, help string) *family {
	f := &family{name: name, unit: unit, help: help, now: c.now}
	c.families = append(c.families, f)
	return f
}

func (c *collection) counter(name, unit, help string) *family {
	f := c.gauge(name, unit, help)
	f.counter = true
	return f
}

func (c *collection) histogram(name, help string) *family { return c.gauge(name, "s", help) }

func (f *family) set(value float64, labels ...attribute.KeyValue) {
	f.count(time.Time{}, value, attribute.NewSet(labels...))
}

func (f *family) count(since time.Time, value float64, labels attribute.Set) {
	f.numbers = append(f.numbers, metricdata.DataPoint[float64]{Attributes: labels, StartTime: since, Time: f.now, Value: value})
}

func (f *family) distribute(since time.Time, p metricdata.HistogramDataPoint[float64], labels attribute.Set) {
	p.Attributes, p.StartTime, p.Time = labels, since, f.now
	f.histograms = append(f.histograms, p)
}

// data is nil for a family with no series.
func (f *family) data() metricdata.Aggregation {
	switch {
	case len(f.histograms) > 0:
		return metricdata.Histogram[float64]{DataPoints: f.histograms, Temporality: metricdata.CumulativeTemporality}
	case len(f.numbers) == 0:
		return nil
	case f.counter:
		return metricdata.Sum[float64]{DataPoints: f.numbers, Temporality: metricdata.CumulativeTemporality, IsMonotonic: true}
	default:
		return metricdata.Gauge[float64]{DataPoints: f.numbers}
	}
}

// with returns labels and one more.
func with(labels []attribute.KeyValue, key, value string) attribute.Set {
	return attribute.NewSet(append(slices.Clip(labels), attribute.String(key, value))...)
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
