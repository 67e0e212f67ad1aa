package backend

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"

	"go.opentelemetry.io/otel/propagation"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Client sends every validator to one backend, whichever the validator names.
// It has no breaker and no probe.
type Client struct {
	caller caller
	close  func()
}

// Target is one backend on the network.
type Target struct {
	// Address is a HOST:PORT.
	Address string
	// Protocol defaults to GRPC. A webhook's path is each validator's own.
	Protocol v1alpha1.Protocol
	// TLS is nil for plaintext. Its ServerName defaults to the address's host.
	TLS *tls.Config
	// Dial defaults to TCP.
	Dial Dialer
	// Propagator defaults to W3C trace context.
	Propagator propagation.TextMapPropagator
}

// Connect returns a Client of the target. It does not wait for a connection.
func Connect(t Target) (*Client, error) {
	host, port, err := net.SplitHostPort(t.Address)
	if err != nil || host == "" || port == "" {
		return nil, fmt.Errorf("backend address %q is not HOST:PORT, such as 127.0.0.1:9000", t.Address)
	}
	w := wire{authority: t.Address, dial: t.Dial, propagator: t.Propagator}
	if t.TLS != nil {
		w.tls = func() (*tls.Config, error) {
			config := t.TLS.Clone()
			config.ServerName = cmp.Or(config.ServerName, host)
			return config, nil
		}
	}
	transport, err := newTransport(t.Protocol, w, []string{t.Address})
	if err != nil {
		return nil, err
	}
	return &Client{caller: transport, close: transport.close}, nil
}

// InProcess returns a Client that calls the server with no network between.
func InProcess(server pluginv1.PluginServiceServer) *Client {
	return &Client{caller: &plugin{client: inProcess{server}}, close: func() {}}
}

// Validate returns one result for each validator of the batch, in its order.
// An error is a *verdict.Failure.
func (c *Client) Validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	if len(batch) == 0 {
		return nil, nil
	}
	results, f := c.caller.validate(ctx, r, batch)
	return results, f.err()
}

// Mutate returns a mutator's result. An error is a *verdict.Failure.
func (c *Client) Mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, error) {
	result, f := c.caller.mutate(ctx, r, v)
	return result, f.err()
}

// Describe is as Pool.Describe.
func (c *Client) Describe(ctx context.Context, v *policy.Validator) ([]*pluginv1.CheckInfo, error) {
	return c.caller.describe(ctx, v)
}

// CheckParams is as Pool.CheckParams.
func (c *Client) CheckParams(ctx context.Context, v *policy.Validator) (policy.ParamCheck, error) {
	return c.caller.checkParams(ctx, v)
}

// Close drops the connection.
func (c *Client) Close() { c.close() }
