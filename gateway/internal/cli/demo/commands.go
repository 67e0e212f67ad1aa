// Package demo runs a local cluster to try Usher on, with example tenants, a
// plugin and traffic. It runs the gateway as a child process, and so imports
// none of its packages but the resources.
package demo

import (
	"errors"
	"fmt"
	"net/url"

	"github.com/spf13/cobra"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run Usher on a local API server, with example tenants",
		Long: `Run etcd, kube-apiserver, the gateway and three plugin servers on 127.0.0.1,
with a platform tenant and two teams, until Ctrl-C.

It needs no container engine, and never reads or writes your own kubeconfig.
The Kubernetes programs come from $KUBEBUILDER_ASSETS, or are fetched once
through micromamba or setup-envtest.`,
		Example: `  usher demo --tour
  usher demo --traffic --otlp-endpoint http://127.0.0.1:4317 --ops-listen 127.0.0.1:8080`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.check(); err != nil {
				return err
			}
			return run(cmd.Context(), cmd.OutOrStdout(), o)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.tour, "tour", false, "show a short tour with kubectl, and exit")
	flags.BoolVar(&o.traffic, "traffic", false, "send steady traffic, some of it to a misbehaving tenant")
	flags.StringVar(&o.otlpEndpoint, "otlp-endpoint", "", "`URL` to export traces and metrics to; the API server's traces go too when it is http:// with grpc")
	flags.StringVar(&o.otlpProtocol, "otlp-protocol", "grpc", "`protocol` of --otlp-endpoint: grpc or http/protobuf")
	flags.StringVar(&o.opsListen, "ops-listen", "", "`address` of the gateway's /metrics (default: a free port of 127.0.0.1)")
	cmd.MarkFlagsMutuallyExclusive("tour", "traffic")
	cmd.AddCommand(setupCommand(), pluginCommand(), trafficCommand())
	return []*cobra.Command{cmd}
}

type options struct {
	tour, traffic              bool
	otlpEndpoint, otlpProtocol string
	opsListen                  string
}

func (o options) check() error {
	if o.otlpProtocol != "grpc" && o.otlpProtocol != "http/protobuf" {
		return fmt.Errorf("--otlp-protocol: %q is neither grpc nor http/protobuf", o.otlpProtocol)
	}
	if o.otlpEndpoint != "" {
		if u, err := url.Parse(o.otlpEndpoint); err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" {
			return errors.New("--otlp-endpoint is not a URL: write http://HOST:PORT, or https:// for TLS")
		}
	}
	if o.opsListen != "" {
		return checkAddress("--ops-listen", o.opsListen)
	}
	return nil
}

// telemetryEnv is what the gateway and the plugins need to export.
func (o options) telemetryEnv() []string {
	if o.otlpEndpoint == "" {
		return nil
	}
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + o.otlpEndpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=" + o.otlpProtocol}
}

// apiServerTracing is the endpoint for the API server, which can export only
// over gRPC without TLS.
func (o options) apiServerTracing() string {
	if u, err := url.Parse(o.otlpEndpoint); err == nil && u.Scheme == "http" && o.otlpProtocol == "grpc" {
		return u.Host
	}
	return ""
}
