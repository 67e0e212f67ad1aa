// Package relay is the gateway's side of the commands that need a running
// gateway: `usher dev`, `usher explain` and `usher status --watch`.
//
// A command proves its rights by writing a Session, and then opens a WebSocket
// to every replica. The relay's route is exempt from the client CA, so it
// authenticates and bounds each connection itself. While nobody is connected,
// a review pays a few atomic loads for it.
//
// It may import the engine, the pure packages and Kubernetes clients.
package relay

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/uninstall"
)

// apiTimeout bounds each request to the API server.
const apiTimeout = 5 * time.Second

// Namespaces gives a namespace's labels and annotations.
type Namespaces interface {
	Lookup(ctx context.Context, name string) (labels, annotations map[string]string, err error)
}

// Options are a Relay's surroundings. All are required.
type Options struct {
	// Config reaches the API server as the gateway.
	Config *rest.Config
	// Namespace is the gateway's own.
	Namespace string
	// Replica names this process among the gateway's replicas.
	Replica string
	// ServiceName and ServicePort are the gateway's Service.
	ServiceName string
	ServicePort int32
	// ServerName is the name in the serving certificate.
	ServerName string
	// CABundle returns the PEM certificates that sign the serving certificate.
	CABundle func() []byte
	// Snapshot returns the policy in force, or nil until it is loaded.
	Snapshot   func() *policy.Snapshot
	Namespaces Namespaces
	Logger     *slog.Logger
}

// Relay serves the commands that are connected to one replica. It is the
// http.Handler of /relay/ and an engine.Observer.
type Relay struct {
	opts     Options
	client   client.WithWatch
	sessions toolscache.Store
	now      func() time.Time
	roster   *roster

	// peers is replaced whole under mu, so that reviews read it without a lock.
	peers atomic.Pointer[peers]
	mu    sync.Mutex
	// stopping is closed when Run's context ends.
	stopping chan struct{}
	informer toolscache.SharedIndexInformer
}

// New returns a Relay, which refuses every connection until Run is called.
func New(opts Options) (*Relay, error) {
	c, err := NewClient(opts.Config)
	if err != nil {
		return nil, err
	}
	core, err := kubernetes.NewForConfig(opts.Config)
	if err != nil {
		return nil, fmt.Errorf("making a Kubernetes client: %w", err)
	}
	r := &Relay{opts: opts, client: c, now: time.Now, stopping: make(chan struct{})}
	r.roster = &roster{
		client: c, core: core, uninstall: uninstall.NewSignal(core.CoreV1(), opts.Namespace),
		namespace: opts.Namespace, replica: opts.Replica, logger: opts.Logger,
	}
	r.informer = newSessionInformer(c)
	r.sessions = r.informer.GetStore()
	r.peers.Store(&peers{})
	return r, nil
}

// NewClient returns a client for Leases and Usher's own kinds that needs no discovery.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(v1alpha1.AddToScheme, coordinationv1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(coordinationv1.SchemeGroupVersion.WithKind("Lease"), meta.RESTScopeNamespace)
	for _, kind := range []string{"Session", "Validator", "Mutator"} {
		mapper.Add(v1alpha1.GroupVersion.WithKind(kind), meta.RESTScopeNamespace)
	}
	for _, kind := range []string{"Tenant", "BreakGlass"} {
		mapper.Add(v1alpha1.GroupVersion.WithKind(kind), meta.RESTScopeRoot)
	}
	config = rest.CopyConfig(config)
	// The API server's own fairness limits it.
	config.QPS, config.RateLimiter = -1, nil
	config.WarningHandler = rest.NoWarnings{}
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: mapper})
	if err != nil {
		return nil, fmt.Errorf("making a Kubernetes client: %w", err)
	}
	return c, nil
}

// Run announces this replica, answers Sessions and deletes the expired, until
// ctx ends. Then it hangs up on every command. Call it once on every replica.
func (r *Relay) Run(ctx context.Context) error {
	defer close(r.stopping)
	var wg sync.WaitGroup
	defer wg.Wait()
	queue, err := r.queueSessions()
	if err != nil {
		return err
	}
	defer queue.ShutDown()
	wg.Go(func() { r.informer.RunWithContext(ctx) })
	wg.Go(func() { r.roster.announce(ctx) })
	for range sessionWorkers {
		wg.Go(func() { r.tendSessions(ctx, queue) })
	}
	<-ctx.Done()
	return nil
}

// Observe gives a finished review to the commands that wait for it.
func (r *Relay) Observe(_ context.Context, record *decision.Record) {
	for _, p := range r.peers.Load().watchers {
		p.figures.add(p.grant.Load().view, record)
	}
}
