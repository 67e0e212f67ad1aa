// Package otelenv sets OpenTelemetry up from the standard OTEL_* variables, the same way
// for the gateway and for plugins. It imports OpenTelemetry and nothing of Usher's, and
// it leaves OpenTelemetry's global providers alone.
package otelenv

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
)

// Signal is a kind of telemetry, spelled as in the names of its variables.
type Signal string

// The signals that leave over OTLP.
const (
	Traces  Signal = "TRACES"
	Metrics Signal = "METRICS"
)

// Protocol says how a signal is exported.
type Protocol string

// The values of OTEL_EXPORTER_OTLP_PROTOCOL, and Off for a signal that is not exported.
const (
	Off  Protocol = ""
	GRPC Protocol = "grpc"
	HTTP Protocol = "http/protobuf"
)

// Export says whether and how the signal is exported. OpenTelemetry's default is to send
// to localhost; here a signal is Off until an endpoint or an exporter is named, so that a
// process with no collector pays nothing and logs no failures.
func Export(signal Signal) (Protocol, error) {
	if strings.EqualFold(env("OTEL_SDK_DISABLED"), "true") {
		return Off, nil
	}
	endpointVar, endpoint := otlpEnv(signal, "ENDPOINT")
	wanted := endpoint != ""
	if name := "OTEL_" + string(signal) + "_EXPORTER"; env(name) != "" {
		wanted = false
		for exporter := range strings.SplitSeq(strings.ToLower(env(name)), ",") {
			switch exporter = strings.TrimSpace(exporter); {
			case exporter == "otlp":
				wanted = true
			case exporter == "none", exporter == "prometheus" && signal == Metrics:
			default:
				return Off, fmt.Errorf("%s: exporter %q is not supported: use otlp or none", name, exporter)
			}
		}
	}
	if !wanted {
		return Off, nil
	}
	if endpoint != "" {
		// The exporters would take "collector:4317" for a URL with no host and fail on every batch.
		// The value stays out of the error, since it may hold a password.
		if u, err := url.Parse(endpoint); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
			return Off, fmt.Errorf("%s is not a URL: write http://HOST:PORT, or https:// for TLS", endpointVar)
		}
	}
	switch name, value := otlpEnv(signal, "PROTOCOL"); Protocol(strings.ToLower(value)) {
	case GRPC:
		return GRPC, nil
	case HTTP, "":
		return HTTP, nil
	default:
		return Off, fmt.Errorf("%s: protocol %q is not supported: use %s or %s", name, value, GRPC, HTTP)
	}
}

// Resource describes this process. OTEL_SERVICE_NAME and OTEL_RESOURCE_ATTRIBUTES override the arguments.
func Resource(ctx context.Context, serviceName string, attributes ...attribute.KeyValue) (*resource.Resource, error) {
	res, err := resource.New(ctx,
		resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", serviceName)),
		resource.WithAttributes(attributes...),
		resource.WithFromEnv())
	if err != nil {
		return nil, fmt.Errorf("OTEL_RESOURCE_ATTRIBUTES must be key=value pairs, separated by commas: %w", err)
	}
	return res, nil
}

// otlpEnv reads an exporter's setting, the signal's own variable before the shared one.
func otlpEnv(signal Signal, setting string) (name, value string) {
	name = "OTEL_EXPORTER_OTLP_" + string(signal) + "_" + setting
	if env(name) == "" {
		name = "OTEL_EXPORTER_OTLP_" + setting
	}
	return name, env(name)
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }
