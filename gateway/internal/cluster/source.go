// Package cluster is the gateway's source of configuration in a cluster. It
// watches, compiles a Snapshot on every replica, and elects the replica that
// writes. The writing is in its subpackages entries and status.
//
// It may import policy, backend and Kubernetes' clients, but no edge.
package cluster

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// minPause lets a burst of changes, such as one `kubectl apply`, share a compile.
const minPause = 10 * time.Millisecond

// Options configure a Source. All are required, and no callback may block.
type Options struct {
	// Guard says whether the label guard is watched.
	Guard  bool
	Pool   *backend.Pool
	Logger *slog.Logger

	// Swapping is called with each View just before it serves, and Swapped just after.
	Swapping func(*View)
	Swapped  func()
	// EntriesChanged says that a webhook configuration or the label guard changed.
	EntriesChanged func()
	// StatusChanged says that an object's status changed, and nothing else.
	StatusChanged func(Key)
	// FactsChanged says that Namespaces, Services or plugins' answers changed.
	FactsChanged func()
	// RegistrationNamespaces is given those that exist, when they may have changed.
	RegistrationNamespaces func([]string)
}

// Source keeps one replica's View current.
type Source struct {
	client   *Client
	opts     Options
	settings policy.Settings
	loaded   chan struct{}

	stores    stores
	contact   contact
	served    served
	questions questions
	compiler  *policy.Compiler

	dirty, servicesDirty, namespacesDirty wake.Signal
	// services are those of the last compile. Only Run's goroutine uses them.
	services     []backend.Service
	usedServices atomic.Pointer[map[types.NamespacedName]bool]
	view         atomic.Pointer[View]
}

// NewSource returns a Source that has no View until Run has loaded one.
func NewSource(client *Client, opts Options) *Source {
	s := &Source{
		client: client, opts: opts, compiler: policy.NewCompiler(), loaded: make(chan struct{}),
		dirty: wake.New(), servicesDirty: wake.New(), namespacesDirty: wake.New(),
	}
	s.contact.open = map[string]int{}
	changed := func(recompile bool) {
		if recompile {
			s.dirty.Raise()
		}
		opts.FactsChanged()
	}
	s.served = served{client: client.Discovery(), changed: changed, log: opts.Logger, stale: wake.New()}
	s.questions = questions{asker: opts.Pool, changed: changed, work: wake.New(), gates: map[gateKey]*gate{}}
	return s
}

// View returns the View that serves, or nil before all is loaded.
func (s *Source) View() *View { return s.view.Load() }

// Loaded is closed once there is a View.
func (s *Source) Loaded() <-chan struct{} { return s.loaded }

// Snapshot returns the Snapshot that serves, or nil before all is loaded.
func (s *Source) Snapshot() *policy.Snapshot {
	if view := s.View(); view != nil {
		return view.Snapshot
	}
	return nil
}

// Synced returns when the watches were last known to be current, or the zero
// time before all is loaded.
func (s *Source) Synced() time.Time {
	if last := s.contact.last.Load(); last != nil {
		return *last
	}
	return time.Time{}
}

// Answer returns what a validator's plugin has said about it.
func (s *Source) Answer(v *policy.Validator) Answer { return s.questions.answer(v) }

// BackendsChanged says that some backend has come or gone.
func (s *Source) BackendsChanged() { s.questions.hurry() }

// Lead has the Source ask plugins about every spec, until ctx ends.
func (s *Source) Lead(ctx context.Context) {
	s.questions.lead(true)
	<-ctx.Done()
	s.questions.lead(false)
}

// Run watches and compiles until ctx ends. It outlasts any absence of the API server.
func (s *Source) Run(ctx context.Context, settings policy.Settings) error {
	s.settings = settings
	informers, err := s.watch(ctx)
	if err != nil {
		return err
	}
	var loops, first sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() {
		// It fails only if started twice.
		_ = informers.Start(ctx)
	})
	s.served.refresh(ctx)
	if !informers.WaitForCacheSync(ctx) {
		return nil
	}
	s.contact.last.Store(new(time.Now()))
	loops.Go(func() { s.contact.run(ctx, s.ping, s.opts.Logger) })

	// The first compile only finds the specs that wait for their plugin. To
	// serve it would admit what another replica already denies.
	s.compile()
	s.questions.round(ctx, &first)
	first.Wait()
	loops.Go(func() { s.questions.run(ctx) })
	loops.Go(func() { s.served.run(ctx) })
	s.follow(ctx)
	return nil
}

func (s *Source) ping(ctx context.Context) error {
	return s.client.request("GET", Key{Kind: BreakGlass}).Param("limit", "1").Param("resourceVersion", "0").Do(ctx).Error()
}

func (s *Source) follow(ctx context.Context) {
	expiry := time.NewTimer(0)
	defer expiry.Stop()
	for s.swap(expiry); ctx.Err() == nil; {
		began := time.Now()
		select {
		case <-ctx.Done():
		case <-expiry.C:
			s.dirty.Raise()
		case <-s.dirty:
			began = time.Now()
			s.swap(expiry)
		case <-s.servicesDirty:
			began = time.Now()
			s.feedEndpoints(s.services)
			s.opts.FactsChanged()
		case <-s.namespacesDirty:
			began = time.Now()
			s.reportNamespaces(s.View())
			s.opts.FactsChanged()
		}
		// However fast the changes come, they get at most half of a core.
		wake.Pause(ctx, max(minPause, min(time.Since(began), s.View().Took)))
	}
}

func (s *Source) swap(expiry *time.Timer) {
	view := s.compile()
	before := s.View()
	if before != nil {
		view.Serial = before.Serial + 1
	}
	s.opts.Pool.Sync(view.Snapshot.Validators())
	s.opts.Swapping(view)
	s.view.Store(view)
	s.opts.Swapped()
	s.reportNamespaces(view)

	expiry.Stop()
	if next := view.Snapshot.NextChange; !next.IsZero() {
		expiry.Reset(time.Until(next))
	}
	level := slog.LevelDebug
	if before == nil {
		level = slog.LevelInfo
		defer close(s.loaded)
	}
	s.opts.Logger.Log(context.Background(), level, "compiled the configuration",
		"tenants", len(view.Snapshot.Tenants), "registered", len(view.Snapshot.Registrations), "inForce", len(view.Snapshot.Validators()), "took", view.Took.String())
}

// Registered returns the latest known form of a Validator or Mutator.
func (s *Source) Registered(key Key) (Registered, bool) {
	if key.Kind == Mutator {
		return registeredIn[v1alpha1.Mutator](s.stores.mutators, key)
	}
	return registeredIn[v1alpha1.Validator](s.stores.validators, key)
}

func registeredIn[T any](store toolscache.Indexer, key Key) (Registered, bool) {
	stored := get[Stored[T]](store, key.Namespace, key.Name)
	if stored == nil {
		return Registered{}, false
	}
	r, ok := registered(stored.Object)
	r.Unreadable = stored.Unreadable
	return r, ok
}

// Tenant returns the latest known form of a Tenant, or nil.
func (s *Source) Tenant(key Key) *Stored[v1alpha1.Tenant] {
	return get[Stored[v1alpha1.Tenant]](s.stores.tenants, "", key.Name)
}

// Exemption returns the latest known form of an Exemption, or nil.
func (s *Source) Exemption(key Key) *Stored[v1alpha1.Exemption] {
	return get[Stored[v1alpha1.Exemption]](s.stores.exemptions, key.Namespace, key.Name)
}

// BreakGlass returns the latest known form of a BreakGlass, or nil.
func (s *Source) BreakGlass(key Key) *Stored[v1alpha1.BreakGlass] {
	return get[Stored[v1alpha1.BreakGlass]](s.stores.breakGlasses, "", key.Name)
}
