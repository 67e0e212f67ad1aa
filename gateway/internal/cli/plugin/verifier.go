package plugin

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// patience is added to the timeout wherever speed is not what is probed.
const patience = 10 * time.Second

const unknownCheck = "usher-verify-no-such-check"

// verifier runs the probes that concern a plugin as a whole.
type verifier struct {
	address, tlsDir, serverName string
	plaintext, mutating         bool
	check                       string
	params                      []byte
	timeout                     time.Duration
	samples                     []sample

	client   pluginv1.PluginServiceClient
	findings []finding
}

// advice is a probe's error that is only a warning.
type advice string

func (a advice) Error() string { return string(a) }

func (v *verifier) record(check, probe string, err error) {
	f := finding{Check: check, Probe: probe, Result: passed}
	if err != nil {
		f.Result, f.Detail = failed, err.Error()
		if _, ok := errors.AsType[advice](err); ok {
			f.Result = warned
		}
	}
	v.findings = append(v.findings, f)
}

func (v *verifier) run(ctx context.Context) ([]finding, error) {
	config, err := v.tlsConfig()
	if err != nil {
		return nil, fmt.Errorf("--tls-dir: %w", err)
	}
	conn, err := v.dial(config, v.timeout+patience)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	v.client = pluginv1.NewPluginServiceClient(conn)

	health, err := healthv1.NewHealthClient(conn).Check(ctx, &healthv1.HealthCheckRequest{})
	switch status.Code(err) {
	case codes.Unavailable, codes.DeadlineExceeded, codes.PermissionDenied, codes.Unauthenticated:
		return nil, fmt.Errorf("cannot reach a plugin at %s: %s; check that it runs, and that both ends agree on TLS", v.address, status.Convert(err).Message())
	default:
		if err == nil && health.GetStatus() != healthv1.HealthCheckResponse_SERVING {
			err = fmt.Errorf("reports %s", health.GetStatus())
		}
	}
	v.record("", "health", optional(err, "so the gateway cannot tell when the plugin is draining"))

	described, err := v.describe(ctx)
	v.record("", "describe", optional(err, "so its checks and their parameters cannot be listed"))
	checks, err := v.choose(described)
	if err != nil {
		return nil, err
	}
	if config != nil {
		v.record("", "client certificate", v.needsClientCertificate(ctx, config))
	}
	v.record("", "check params", optional(v.refusesUnknownCheck(ctx, checks[0]), "so bad parameters show only when a review fails"))
	for _, c := range checks {
		(&checkProber{verifier: v, name: c.GetName(), mutates: c.GetMutating()}).run(ctx)
	}
	last := &checkProber{verifier: v, name: checks[0].GetName(), mutates: checks[0].GetMutating()}
	v.record("", "large message", last.messageLimit(ctx))
	return v.findings, ctx.Err()
}

func optional(err error, consequence string) error {
	if status.Code(err) == codes.Unimplemented {
		return advice("not served, " + consequence)
	}
	return err
}

func (v *verifier) tlsConfig() (*tls.Config, error) {
	if v.plaintext {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(filepath.Join(v.tlsDir, "tls.crt"), filepath.Join(v.tlsDir, "tls.key"))
	if err != nil {
		return nil, err
	}
	if !slices.Contains(pair.Leaf.DNSNames, pluginv1.GatewayIdentity) {
		return nil, fmt.Errorf("tls.crt is not for %s, the only client that a plugin accepts: to verify without it, run the plugin with --plaintext", pluginv1.GatewayIdentity)
	}
	bundle, err := os.ReadFile(filepath.Join(v.tlsDir, "ca.crt"))
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(bundle) {
		return nil, errors.New("ca.crt holds no certificate")
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, RootCAs: roots, ServerName: v.serverName}, nil
}

// dial returns a connection on which no RPC takes longer than limit.
func (v *verifier) dial(config *tls.Config, limit time.Duration) (*grpc.ClientConn, error) {
	transport := insecure.NewCredentials()
	if config != nil {
		transport = credentials.NewTLS(config)
	}
	return grpc.NewClient("passthrough:///"+v.address, grpc.WithTransportCredentials(transport), grpc.WithNoProxy(),
		grpc.WithUnaryInterceptor(func(ctx context.Context, method string, req, reply any, cc *grpc.ClientConn, invoke grpc.UnaryInvoker, opts ...grpc.CallOption) error {
			ctx, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			return invoke(ctx, method, req, reply, cc, opts...)
		}))
}

func (v *verifier) needsClientCertificate(ctx context.Context, config *tls.Config) error {
	anonymous := config.Clone()
	anonymous.Certificates = nil
	conn, err := v.dial(anonymous, patience)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = pluginv1.NewPluginServiceClient(conn).Validate(ctx, &pluginv1.ValidateRequest{Review: v.samples[0].create()})
	if !slices.Contains([]codes.Code{codes.Unavailable, codes.PermissionDenied, codes.Unauthenticated}, status.Code(err)) {
		return errors.New("a client with no certificate was answered: require the gateway's")
	}
	return nil
}

func (v *verifier) describe(ctx context.Context) ([]*pluginv1.CheckInfo, error) {
	resp, err := v.client.Describe(ctx, &pluginv1.DescribeRequest{})
	if err != nil {
		return nil, err
	}
	if len(resp.GetChecks()) == 0 {
		return nil, errors.New("lists no check")
	}
	seen := map[string]bool{"": true}
	for _, c := range resp.GetChecks() {
		if seen[c.GetName()] {
			return nil, fmt.Errorf("the name %q is empty or used twice", c.GetName())
		}
		seen[c.GetName()] = true
		if schema := c.GetParamsSchema(); len(schema) > 0 && !json.Valid(schema) {
			return resp.GetChecks(), fmt.Errorf("the schema of %q is not JSON", c.GetName())
		}
	}
	return resp.GetChecks(), nil
}

func (v *verifier) choose(described []*pluginv1.CheckInfo) ([]*pluginv1.CheckInfo, error) {
	if len(described) == 0 {
		return []*pluginv1.CheckInfo{{Name: v.check, Mutating: v.mutating}}, nil
	}
	var names []string
	for _, c := range described {
		if c.GetName() == v.check {
			return []*pluginv1.CheckInfo{c}, nil
		}
		names = append(names, c.GetName())
	}
	switch {
	case v.check != "":
		return nil, fmt.Errorf("--check: the plugin has no check %q: use one of %s", v.check, strings.Join(names, ", "))
	case v.params != nil && len(described) > 1:
		return nil, fmt.Errorf("--params needs --check, with one of %s", strings.Join(names, ", "))
	}
	return described, nil
}

func (v *verifier) refusesUnknownCheck(ctx context.Context, like *pluginv1.CheckInfo) error {
	resp, err := v.client.CheckParams(ctx, &pluginv1.CheckParamsRequest{Check: unknownCheck, Params: v.params, Mutating: like.GetMutating()})
	if err == nil && len(resp.GetErrors()) == 0 {
		return errors.New("accepted a check that does not exist: report an error at the field \"check\"")
	}
	return err
}
