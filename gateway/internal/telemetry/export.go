package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/usher-gateway/usher/internal/otelenv"
)

// maxExportPoints keeps one OTLP request well under the 4 MiB that a collector accepts.
const maxExportPoints = 2000

// exportMetrics opens the two ways out for metrics: /metrics always, and OTLP when asked for.
func (t *Telemetry) exportMetrics(ctx context.Context, process []attribute.KeyValue) error {
	res, err := otelenv.Resource(ctx, serviceName, process...)
	if err != nil {
		return err
	}
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// This reader adds only target_info, which has the resource's attributes.
	targetInfo, err := otelprometheus.New(otelprometheus.WithRegisterer(t.registry), otelprometheus.WithoutScopeInfo())
	if err != nil {
		return fmt.Errorf("set up /metrics: %w", err)
	}
	options := []sdkmetric.Option{sdkmetric.WithResource(res), sdkmetric.WithReader(targetInfo)}

	protocol, err := otelenv.Export(otelenv.Metrics)
	if err != nil {
		return err
	}
	if protocol != otelenv.Off {
		var exporter sdkmetric.Exporter
		if protocol == otelenv.GRPC {
			exporter, err = otlpmetricgrpc.New(ctx)
		} else {
			exporter, err = otlpmetrichttp.New(ctx)
		}
		if err != nil {
			return fmt.Errorf("set up the OTLP metric exporter: %w", err)
		}
		options = append(options, sdkmetric.WithReader(sdkmetric.NewPeriodicReader(
			countingExporter{exporter, &t.failedExports, t.logger}, sdkmetric.WithProducer(t.registry), sdkmetric.WithMaxExportBatchSize(maxExportPoints))))
	}
	t.metering = sdkmetric.NewMeterProvider(options...)
	t.handler = promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{
		EnableOpenMetrics: true, // The only text format with exemplars.
		CoalesceGather:    true, // Scrapes that overlap share one copy of the series.
		ErrorHandling:     promhttp.ContinueOnError,
		ErrorLog:          slog.NewLogLogger(t.logger.Handler(), slog.LevelWarn),
	})
	return nil
}

// countingExporter keeps failures away from OpenTelemetry's global handler, which does not log JSON.
type countingExporter struct {
	sdkmetric.Exporter
	failed *atomic.Uint64
	logger *slog.Logger
}

func (e countingExporter) Export(ctx context.Context, metrics *metricdata.ResourceMetrics) error {
	if err := e.Exporter.Export(ctx, metrics); err != nil {
		e.failed.Add(1)
		e.logger.Warn("cannot export metrics", "error", err)
	}
	return nil
}
