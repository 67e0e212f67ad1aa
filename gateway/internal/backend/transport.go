package backend

import (
	"context"
	"crypto/tls"
	"errors"
	"net"

	"go.opentelemetry.io/otel/propagation"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// ErrUnimplemented is the error of Describe and CheckParams for a plugin that
// leaves these optional methods out.
var ErrUnimplemented = errors.New("the plugin does not implement this method")

var errNoEndpoints = errors.New("its Service has no ready endpoints")

// Dialer opens a TCP connection to a HOST:PORT.
type Dialer func(ctx context.Context, address string) (net.Conn, error)

// caller speaks one protocol.
type caller interface {
	validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, *fault)
	mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, *fault)
	describe(ctx context.Context, v *policy.Validator) ([]*pluginv1.CheckInfo, error)
	checkParams(ctx context.Context, v *policy.Validator) (policy.ParamCheck, error)
}

// transport is a caller that balances over endpoints on the network.
type transport interface {
	caller
	setEndpoints(addresses []string)
	// probe returns nil if some endpoint answers.
	probe(ctx context.Context) error
	// watch calls changed when a probe may have news, until ctx ends.
	watch(ctx context.Context, changed func())
	close()
}

// wire says how to reach a backend's endpoints.
type wire struct {
	// authority is the HOST:PORT that requests name, whichever endpoint gets them.
	authority string
	// tls is asked at each handshake, so that rotation needs no reconnect. Nil
	// means plaintext.
	tls        func() (*tls.Config, error)
	dial       Dialer
	propagator propagation.TextMapPropagator
}

func newTransport(protocol v1alpha1.Protocol, w wire, addresses []string) (transport, error) {
	if w.dial == nil {
		dialer := &net.Dialer{Timeout: connectTimeout}
		w.dial = func(ctx context.Context, address string) (net.Conn, error) {
			return dialer.DialContext(ctx, "tcp", address)
		}
	}
	if w.propagator == nil {
		w.propagator = propagation.TraceContext{}
	}
	if protocol == v1alpha1.ProtocolAdmissionReview {
		return newWebhook(w, addresses), nil
	}
	return newChannel(w, addresses)
}
