package offline

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/pki"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	"github.com/usher-gateway/usher/plugins/stock"
)

const checkParamsTimeout = 10 * time.Second

// backendFlags say how to reach the backends that are not the stock server.
type backendFlags struct {
	overrides []string
	tlsDir    string
	// used holds the overrides that some policy had a backend for.
	used []string
}

func (f *backendFlags) bind(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.overrides, "backend", nil,
		"`NAME=ADDRESS` at which to reach the backend of the Service or validator NAME: HOST:PORT for plaintext, or https://HOST:PORT for the TLS that it declares (repeatable)")
	cmd.Flags().StringVar(&f.tlsDir, "plugin-tls-dir", "", "folder with the gateway's client certificate (tls.crt, tls.key) and the plugins' CA (ca.crt), for mutual TLS")
}

// unused refuses an override that named nothing, which is most likely a slip.
func (f *backendFlags) unused() error {
	for _, override := range f.overrides {
		if !slices.Contains(f.used, override) {
			return fmt.Errorf("--backend %s: the policy has no Service, and no validator with a backend, of that name", override)
		}
	}
	return nil
}

// caller is a backend.Client or a backend.Pool.
type caller interface {
	engine.Caller
	CheckParams(context.Context, *policy.Validator) (policy.ParamCheck, error)
	Close()
}

// backends is the engine's Caller outside the gateway. Stock checks run in this
// process, and the others wherever the flags or their Validators say.
type backends struct {
	stock     caller
	pool      *backend.Pool
	overrides map[policy.Backend]caller
	// plaintext holds the overrides that need no certificate.
	plaintext map[policy.Backend]bool
	mutualTLS bool
	// inCluster says that the pool is told of the Services' endpoints.
	inCluster bool
}

// connect dials nothing until the first call. The dialer may be nil.
func (f *backendFlags) connect(validators []*policy.Validator, dial backend.Dialer) (*backends, error) {
	options := backend.Options{Dial: dial}
	if f.tlsDir != "" {
		certificate, roots, err := pki.LoadClient(f.tlsDir)
		if err != nil {
			return nil, fmt.Errorf("--plugin-tls-dir: %w", err)
		}
		options.Roots = func() *x509.CertPool { return roots }
		options.ClientCertificate = func() (*tls.Certificate, error) { return certificate, nil }
	}
	b := &backends{
		stock: backend.InProcess(stock.NewService()), pool: backend.NewPool(options), mutualTLS: f.tlsDir != "",
		overrides: map[policy.Backend]caller{}, plaintext: map[policy.Backend]bool{},
	}
	for _, override := range f.overrides {
		name, address, _ := strings.Cut(override, "=")
		address, secure := strings.CutPrefix(strings.TrimPrefix(address, "http://"), "https://")
		if host, port, err := net.SplitHostPort(address); err != nil || host == "" || port == "" || strings.Contains(port, "/") {
			b.Close()
			return nil, fmt.Errorf("--backend %s: write NAME=HOST:PORT, such as checks=127.0.0.1:9000", override)
		}
		for _, v := range validators {
			if v.Backend.Stock || name == "" || !slices.Contains([]string{v.Name, v.ID, v.Backend.Service}, name) {
				continue
			}
			f.used = append(f.used, override)
			if err := b.override(v.Backend, address, secure, options); err != nil {
				b.Close()
				return nil, fmt.Errorf("--backend %s: %w", override, err)
			}
		}
	}
	return b, nil
}

func (b *backends) override(declared policy.Backend, address string, secure bool, options backend.Options) error {
	if earlier, ok := b.overrides[declared]; ok {
		earlier.Close()
	}
	if b.plaintext[declared] = !secure; !secure {
		client, err := backend.Connect(backend.Target{Address: address, Protocol: declared.Protocol})
		if err == nil {
			b.overrides[declared] = client
		}
		return err
	}
	// Only the dialling changes, so a port-forward is verified as the Service is.
	options.Dial = func(ctx context.Context, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	pool := backend.NewPool(options)
	if declared.Service != "" {
		pool.SetEndpoints(map[backend.Service][]string{{Namespace: declared.Namespace, Name: declared.Service, Port: declared.Port}: {address}})
	}
	b.overrides[declared] = pool
	return nil
}

// route fails, and says what to pass, for a backend that is out of reach.
func (b *backends) route(v *policy.Validator) (caller, error) {
	declared := v.Backend
	override, overridden := b.overrides[declared]
	unreachable := func(format string, args ...any) (caller, error) {
		return nil, &verdict.Failure{Kind: verdict.Unavailable, Message: fmt.Sprintf(format, args...)}
	}
	switch {
	case declared.Stock:
		return b.stock, nil
	case !overridden && declared.Service != "" && !b.inCluster:
		return unreachable("its backend is the Service %s/%s, which is out of reach outside the cluster: run it here and pass --backend %s=HOST:PORT",
			declared.Namespace, declared.Service, declared.Service)
	case declared.TLS == v1alpha1.TLSMutual && !b.mutualTLS && !b.plaintext[declared]:
		return unreachable("its backend needs mutual TLS: pass --plugin-tls-dir, or run it with --plaintext and pass --backend %s=HOST:PORT", v.Name)
	case overridden:
		return override, nil
	default:
		return b.pool, nil
	}
}

// rehearsal tells a backend that nothing will be stored, so that it has no side
// effects. Conditions and stock checks go on seeing the request as it would be.
func rehearsal(r *review.Review, v *policy.Validator) *review.Review {
	if v.Backend.Stock {
		return r
	}
	r = r.WithObject(r.Object.Raw)
	r.DryRun = new(true)
	return r
}

func (b *backends) Validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	c, err := b.route(batch[0])
	if err != nil {
		return nil, err
	}
	return c.Validate(ctx, rehearsal(r, batch[0]), batch)
}

func (b *backends) Mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, error) {
	c, err := b.route(v)
	if err != nil {
		return verdict.Result{}, err
	}
	return c.Mutate(ctx, rehearsal(r, v), v)
}

// checkParams counts a backend that does not answer as content, as the gateway
// does. Its calls then fail, and say why.
func (b *backends) checkParams(ctx context.Context, v *policy.Validator) policy.ParamCheck {
	ctx, cancel := context.WithTimeout(ctx, checkParamsTimeout)
	defer cancel()
	if c, err := b.route(v); err == nil {
		if check, err := c.CheckParams(ctx, v); err == nil {
			return check
		}
	}
	return policy.ParamCheck{State: policy.ParamsGood}
}

func (b *backends) Close() {
	b.stock.Close()
	b.pool.Close()
	for _, c := range b.overrides {
		c.Close()
	}
}
