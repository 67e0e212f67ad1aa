// Package demo runs a local cluster to try Usher on, with example tenants, a
// plugin, a tour and traffic. The gateway runs as a child process, so this
// package imports nothing that serves reviews.
package demo

import (
	"context"
	"errors"
	"io"
	"net/url"
)

// Options say how the demo differs from the plain one.
type Options struct {
	// OTLPEndpoint is a URL to export traces and metrics to, over OTLPProtocol.
	OTLPEndpoint, OTLPProtocol string
	// OpsListen is the address of the gateway's /metrics. The default is a free port.
	OpsListen string
	// Progress is told of each stage, and of downloads.
	Progress io.Writer
}

// Run starts the demo, calls use, and then stops it all and removes its files.
// If a process exits by itself, use's context ends and Run returns why.
func Run(ctx context.Context, o Options, use func(context.Context, *Stack) error) (err error) {
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	s := &Stack{options: o, fail: fail}
	defer func() {
		switch {
		case ctx.Err() != nil:
			err = nil // The user asked for it, so what it cut short is no fault.
		case running.Err() != nil:
			err = context.Cause(running)
		}
		err = errors.Join(err, s.stop())
	}()
	if err := s.start(running); err != nil {
		return err
	}
	return use(running, s)
}

// telemetryEnv is what the gateway and the plugins need to export.
func (o Options) telemetryEnv() []string {
	if o.OTLPEndpoint == "" {
		return nil
	}
	return []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + o.OTLPEndpoint, "OTEL_EXPORTER_OTLP_PROTOCOL=" + o.OTLPProtocol}
}

// apiServerTracing is the endpoint for the API server, which can export only
// over gRPC without TLS.
func (o Options) apiServerTracing() string {
	if u, err := url.Parse(o.OTLPEndpoint); err == nil && u.Scheme == "http" && o.OTLPProtocol == "grpc" {
		return u.Host
	}
	return ""
}
