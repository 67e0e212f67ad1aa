package backend

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/propagation"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Options configure a Pool. Every one is optional.
type Options struct {
	// Namespace is the gateway's own, whose certificate the stock servers have.
	Namespace string
	// Stock and TeamStock are the HOST:PORT of the stock servers for
	// cluster-wide tenants and for the others. TeamStock defaults to Stock.
	Stock, TeamStock string
	// StockPlaintext turns mutual TLS to the stock servers off.
	StockPlaintext bool

	// Roots and ClientCertificate are asked at each handshake in mode Mutual.
	Roots             func() *x509.CertPool
	ClientCertificate func() (*tls.Certificate, error)

	// Dial defaults to TCP.
	Dial Dialer
	// Propagator defaults to W3C trace context.
	Propagator propagation.TextMapPropagator
	// Changed is called when some Availability has changed. It must not block.
	Changed func()
	Logger  *slog.Logger
}

// Pool calls each validator's backend.
type Pool struct {
	options Options
	timing  timing
	// routes serves the validators in force with no lock.
	routes atomic.Pointer[map[*policy.Validator]route]

	start   func(*link)
	stop    func()
	running sync.WaitGroup

	mu        sync.Mutex
	links     map[target]*link
	endpoints map[Service][]string
	closed    bool
}

// NewPool returns a Pool with no connections. Close it.
func NewPool(o Options) *Pool {
	if o.Logger == nil {
		o.Logger = slog.New(slog.DiscardHandler)
	}
	if o.Changed == nil {
		o.Changed = func() {}
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Pool{options: o, timing: defaultTiming(), stop: cancel, links: map[target]*link{}}
	p.start = func(l *link) { p.running.Go(func() { l.run(ctx) }) }
	p.routes.Store(&map[*policy.Validator]route{})
	return p
}

// Close drops every connection, and waits for the probes to end.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.mu.Unlock()
	p.stop()
	p.running.Wait()
}

// Sync says which validators are in force. Their backends are connected ahead
// of the first call, and the others closed once their calls have ended. It
// does not wait for the network.
func (p *Pool) Sync(validators []*policy.Validator) {
	p.mu.Lock()
	defer p.mu.Unlock()
	routes := make(map[*policy.Validator]route, len(validators))
	used := map[*breaker]bool{}
	for _, l := range p.links {
		if l.wanted {
			l.wanted, l.lastUsed = false, time.Now()
		}
	}
	for _, v := range validators {
		r := p.route(v)
		r.wanted, used[r.breaker], routes[v] = true, true, r
	}
	for _, l := range p.links {
		if l.wanted {
			maps.DeleteFunc(l.breakers, func(_ string, b *breaker) bool { return !used[b] })
		}
	}
	p.routes.Store(&routes)
}

// SetEndpoints replaces the ready endpoints, each an IP:PORT, of all Services.
func (p *Pool) SetEndpoints(endpoints map[Service][]string) {
	sorted := make(map[Service][]string, len(endpoints))
	for service, addresses := range endpoints {
		sorted[service] = slices.Compact(slices.Sorted(slices.Values(addresses)))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endpoints = sorted
	for _, l := range p.links {
		if addresses := l.target.addresses(sorted); l.broken == nil && !slices.Equal(addresses, l.addresses) {
			l.addresses = addresses
			l.transport.setEndpoints(addresses)
			l.probeSoon()
		}
	}
}

// StockServices lists the stock servers that are Services in the gateway's
// namespace. Calls are balanced over their endpoints once the Pool has them.
func (p *Pool) StockServices() []Service {
	services := []Service{p.options.stockTarget(false).service, p.options.stockTarget(true).service}
	return slices.DeleteFunc(slices.Compact(services), func(s Service) bool { return s == Service{} })
}

// Validate returns one result for each validator of the batch, in its order.
// The batch shares a tenant and a backend. An error is a *verdict.Failure.
func (p *Pool) Validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	if len(batch) == 0 {
		return nil, nil
	}
	route := p.acquire(batch[0])
	defer route.release()
	if err := route.refusal(); err != nil {
		return nil, err
	}
	results, f := route.transport.validate(ctx, r, batch)
	route.record(f)
	return results, f.err()
}

// Mutate returns a mutator's result. An error is a *verdict.Failure.
func (p *Pool) Mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, error) {
	route := p.acquire(v)
	defer route.release()
	if err := route.refusal(); err != nil {
		return verdict.Result{}, err
	}
	result, f := route.transport.mutate(ctx, r, v)
	route.record(f)
	return result, f.err()
}

// Describe lists the checks of the validator's backend. A webhook has none.
// The validator need not be in force, and its breaker plays no part.
func (p *Pool) Describe(ctx context.Context, v *policy.Validator) ([]*pluginv1.CheckInfo, error) {
	route := p.acquire(v)
	defer route.release()
	if route.broken != nil {
		return nil, route.broken.err()
	}
	return route.transport.describe(ctx, v)
}

// CheckParams asks the validator's backend about its check and parameters.
// With an error there was no answer, and the state is ParamsGood.
func (p *Pool) CheckParams(ctx context.Context, v *policy.Validator) (policy.ParamCheck, error) {
	route := p.acquire(v)
	defer route.release()
	if route.broken != nil {
		return policy.ParamCheck{State: policy.ParamsGood}, route.broken.err()
	}
	return route.transport.checkParams(ctx, v)
}

// acquire holds the validator's link open until the route is released.
func (p *Pool) acquire(v *policy.Validator) route {
	r, ok := (*p.routes.Load())[v]
	if !ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		r = p.route(v)
		r.lastUsed = time.Now()
	}
	r.inflight.Add(1)
	return r
}

// route finds or makes the validator's link and breaker. p.mu is held.
func (p *Pool) route(v *policy.Validator) route {
	t := p.options.targetOf(v)
	l := p.links[t]
	if l == nil {
		l = p.open(t)
		p.links[t] = l
	}
	b := l.breakers[v.Tenant.Name]
	if b == nil {
		b = &breaker{}
		l.breakers[v.Tenant.Name] = b
	}
	return route{link: l, tenant: v.Tenant.Name, breaker: b}
}

func (p *Pool) open(t target) *link {
	l := &link{
		pool: p, target: t, wake: make(chan struct{}, 1),
		breakers: map[string]*breaker{}, addresses: t.addresses(p.endpoints), lastUsed: time.Now(),
	}
	l.health.Store(new(unprobed()))
	w, err := p.options.wireOf(t)
	if p.closed {
		err = errors.New("the gateway is shutting down")
	}
	if err == nil {
		l.transport, err = newTransport(t.protocol, w, l.addresses)
	}
	if err != nil {
		l.broken = newFault(unreached, verdict.Unavailable, "cannot reach the backend: %v", err)
		l.health.Store(&Availability{State: Unavailable, Reason: ReasonUnreachable, Message: l.broken.failure.Message})
	}
	if !p.closed {
		p.start(l)
	}
	return l
}

// retire removes a link that nothing needs any more, and reports whether it did.
func (p *Pool) retire(l *link) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if l.wanted || l.inflight.Load() > 0 || time.Since(l.lastUsed) < p.timing.linger {
		return false
	}
	delete(p.links, l.target)
	return true
}
