package telemetry

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/otlptranslator"
	bridge "go.opentelemetry.io/contrib/bridges/prometheus"
	"go.opentelemetry.io/otel/sdk/instrumentation"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
)

// registry holds the metrics. They are Prometheus's instruments, since OpenTelemetry's
// cannot delete the series of a deleted validator. Each is declared by its OpenTelemetry
// name and unit, from which its Prometheus name follows.
//
// No label may hold a user, an object or a namespace: those have no bound.
type registry struct {
	*prometheus.Registry
	scope instrumentation.Scope
	// declared maps each Prometheus name to its otlptranslator.Metric.
	declared sync.Map
}

// declare returns a metric's Prometheus name.
func (r *registry) declare(name, unit string, kind otlptranslator.MetricType) string {
	metric := otlptranslator.Metric{Name: name, Unit: unit, Type: kind}
	namer := otlptranslator.NewMetricNamer("", otlptranslator.UnderscoreEscapingWithSuffixes)
	translated, _ := namer.Build(metric) // The names are constants, and a test lists them all.
	r.declared.Store(translated, metric)
	return translated
}

// counter makes a counter. The caller registers it.
func (r *registry) counter(name, unit, help string, labels ...string) *prometheus.CounterVec {
	return prometheus.NewCounterVec(prometheus.CounterOpts{Name: r.declare(name, unit, otlptranslator.MetricTypeMonotonicCounter), Help: help}, labels)
}

// histogram makes a histogram of seconds. The caller registers it.
func (r *registry) histogram(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
	return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: r.declare(name, "s", otlptranslator.MetricTypeHistogram), Help: help, Buckets: buckets}, labels)
}

// setFunc gives one series of a metric its value.
type setFunc func(value float64, labelValues ...string)

// gauge registers a gauge whose series are those that read sets, each time it is collected.
func (r *registry) gauge(name, unit, help string, labels []string, read func(setFunc)) {
	r.poll(r.declare(name, unit, otlptranslator.MetricTypeGauge), help, prometheus.GaugeValue, labels, read)
}

// total is like gauge, for a counter that another package keeps.
func (r *registry) total(name, unit, help string, labels []string, read func(setFunc)) {
	r.poll(r.declare(name, unit, otlptranslator.MetricTypeMonotonicCounter), help, prometheus.CounterValue, labels, read)
}

func (r *registry) poll(name, help string, kind prometheus.ValueType, labels []string, read func(setFunc)) {
	desc := prometheus.NewDesc(name, help, labels, nil)
	r.MustRegister(prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		read(func(value float64, labelValues ...string) {
			out <- prometheus.MustNewConstMetric(desc, kind, value, labelValues...)
		})
	}))
}

// Produce returns the declared metrics for OTLP, under their OpenTelemetry names.
// They bypass the SDK's cardinality limit, so no series is folded into another.
func (r *registry) Produce(ctx context.Context) ([]metricdata.ScopeMetrics, error) {
	gathered, err := bridge.NewMetricProducer(bridge.WithGatherer(r)).Produce(ctx)
	own := metricdata.ScopeMetrics{Scope: r.scope}
	for _, scope := range gathered {
		for _, metric := range scope.Metrics {
			stored, _ := r.declared.Load(metric.Name)
			if declared, ok := stored.(otlptranslator.Metric); ok {
				metric.Name, metric.Unit = declared.Name, declared.Unit
				own.Metrics = append(own.Metrics, metric)
			}
		}
	}
	return []metricdata.ScopeMetrics{own}, err
}

// observe adds a duration to a histogram. The exemplar links it to a trace, and may be nil.
func observe(histogram prometheus.Observer, d time.Duration, exemplar prometheus.Labels) {
	histogram.(prometheus.ExemplarObserver).ObserveWithExemplar(max(d, 0).Seconds(), exemplar)
}
