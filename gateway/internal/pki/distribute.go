package pki

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	"github.com/usher-gateway/usher/gateway/internal/wake"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

const (
	// AuditSecretName is the Secret, in the gateway's namespace, with which
	// usher audit calls plugins: a client certificate, and no CA key.
	AuditSecretName = "usher-audit-tls" //nolint:gosec // A name, not a credential.

	writers = 8
	// cacheLag is how long a write may take to come back through the watch
	// before it is made again.
	cacheLag = 2 * time.Second
)

// SetNamespaces names the registration namespaces that exist and are not
// terminating. The gateway's own is implied. Every replica may call it as often
// as it likes. No Secret is removed before the first call, so make that only
// when all Tenants are loaded.
func (m *Manager) SetNamespaces(names []string) {
	set := map[string]bool{m.opts.Namespace: true}
	for _, name := range names {
		set[name] = true
	}
	if old := m.namespaces.Swap(&set); old == nil || !maps.Equal(*old, set) {
		m.pluginsStale.Raise()
	}
}

func (m *Manager) registrationNamespaces() (names map[string]bool, complete bool) {
	if set := m.namespaces.Load(); set != nil {
		return *set, true
	}
	return map[string]bool{m.opts.Namespace: true}, false
}

// A delivery is a Secret name and the leaves that go out under it.
type delivery struct {
	name string
	// watched is the namespace to watch, or all of them.
	watched string
	// listed returns the namespaces that get the Secret, and whether that is all of them.
	listed   func() (names map[string]bool, complete bool)
	identity func(namespace string) identity
	stale    wake.Signal
}

func (m *Manager) pluginDelivery() delivery {
	return delivery{name: pluginv1.TLSSecretName, watched: metav1.NamespaceAll, listed: m.registrationNamespaces, identity: pluginServer, stale: m.pluginsStale}
}

func (m *Manager) auditDelivery() delivery {
	return delivery{
		name: AuditSecretName, watched: m.opts.Namespace, stale: m.auditStale,
		listed:   func() (map[string]bool, bool) { return map[string]bool{m.opts.Namespace: true}, true },
		identity: func(string) identity { return gatewayClient() },
	}
}

// A distributor keeps one delivery's Secrets for one term of leadership. Each
// namespace is its own item of work, so that one team cannot hold up another.
type distributor struct {
	*Manager
	delivery
	secrets cache.Store
	watch   cache.Controller
	queue   workqueue.TypedRateLimitingInterface[string]
	// writes holds a *writeHistory for each namespace. The queue gives a namespace
	// to one writer at a time.
	writes sync.Map
}

// writeHistory is what a distributor remembers of its writes to one namespace.
type writeHistory struct {
	// pace bounds the fight with someone who keeps rewriting the Secret.
	pace *rate.Limiter
	// replaced is the version that the last write replaced, and at is when.
	replaced string
	at       time.Time
	faults   faultLog
}

func newDistributor(m *Manager, what delivery) *distributor {
	d := &distributor{Manager: m, delivery: what, queue: workqueue.NewTypedRateLimitingQueue(
		workqueue.NewTypedItemExponentialFailureRateLimiter[string](firstRetry, 30*time.Second))}
	d.secrets, d.watch = m.watchSecrets(what.watched, what.name, d.queue.Add)
	return d
}

func (d *distributor) run(ctx context.Context) {
	var wg sync.WaitGroup
	defer wg.Wait()
	defer d.queue.ShutDown()
	wg.Go(func() { d.watch.RunWithContext(ctx) })
	if !cache.WaitForCacheSync(ctx.Done(), d.watch.HasSynced) {
		return
	}
	for range writers {
		wg.Go(func() { d.work(ctx) })
	}
	for ok := true; ok; ok = d.stale.Wait(ctx, time.Now().Add(d.schedule.tick())) {
		listed, _ := d.listed()
		for namespace := range listed {
			d.queue.Add(namespace)
		}
		for _, obj := range d.secrets.List() {
			if s, ok := obj.(*corev1.Secret); ok && !listed[s.Namespace] {
				d.queue.Add(s.Namespace)
			}
		}
	}
}

func (d *distributor) cached(namespace string) *corev1.Secret {
	obj, _, _ := d.secrets.GetByKey(namespace + "/" + d.name)
	secret, _ := obj.(*corev1.Secret)
	return secret
}

// everywhere says whether every listed namespace's Secret trusts ca.
func (d *distributor) everywhere(ca *pair) bool {
	listed, complete := d.listed()
	for namespace := range listed {
		if s := d.cached(namespace); s == nil || !bytes.Contains(s.Data[caKey], ca.certPEM) {
			return false
		}
	}
	return complete
}

// work reconciles namespaces until ctx ends.
func (d *distributor) work(ctx context.Context) {
	for namespace, closed := d.queue.Get(); !closed && ctx.Err() == nil; namespace, closed = d.queue.Get() {
		if err := d.reconcile(ctx, namespace); err == nil {
			d.queue.Forget(namespace)
		} else {
			d.queue.AddRateLimited(namespace)
			if !apierrors.IsNotFound(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
				d.history(namespace).faults.report(ctx, err)
			}
		}
		d.queue.Done(namespace)
	}
}

func (d *distributor) history(namespace string) *writeHistory {
	stored, _ := d.writes.Load(namespace)
	if h, ok := stored.(*writeHistory); ok {
		return h
	}
	h := &writeHistory{
		pace:   rate.NewLimiter(2, 10),
		faults: faultLog{log: d.log.With("namespace", namespace, "secret", d.name), message: "cannot write a certificate Secret; retrying"},
	}
	d.writes.Store(namespace, h)
	return h
}

func (d *distributor) reconcile(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	secret := d.cached(namespace)
	if listed, complete := d.listed(); !listed[namespace] {
		d.writes.Delete(namespace)
		if secret == nil || !complete || !managed(secret) {
			return nil
		}
		return d.remove(ctx, secret)
	}
	s := d.state.Load()
	if s == nil {
		return nil
	}
	has := cmp.Or(secret, &corev1.Secret{Type: corev1.SecretTypeTLS})
	data, differs, err := leafData(has.Data, d.identity(namespace), s.plugins, d.opts.Now(), d.schedule)
	if err != nil {
		return err
	}
	h := d.history(namespace)
	if !differs && managed(has) && rewritable(has, corev1.SecretTypeTLS) {
		h.at, h.faults.last = time.Time{}, ""
		return nil
	}
	if h.replaced == has.ResourceVersion && time.Since(h.at) < cacheLag || !h.pace.Allow() {
		d.queue.AddAfter(namespace, cacheLag/4)
		return nil
	}
	if err := d.write(ctx, namespace, secret, data); err != nil {
		return err
	}
	h.replaced, h.at = has.ResourceVersion, time.Now()
	return nil
}

// write uses server-side apply, the only way to create a Secret with a right
// that is limited to its name.
func (d *distributor) write(ctx context.Context, namespace string, old *corev1.Secret, data map[string][]byte) error {
	if old == nil {
		if err := d.mayWrite(ctx); err != nil {
			return err
		}
	} else if !rewritable(old, corev1.SecretTypeTLS) {
		if err := d.remove(ctx, old); err != nil {
			return err
		}
	}
	owners, err := uninstall.Owners(ctx, d.client.RbacV1())
	if err != nil {
		return err
	}
	secret := corev1apply.Secret(d.name, namespace).
		WithLabels(map[string]string{ManagedByLabel: ManagedBy}).WithType(corev1.SecretTypeTLS).WithData(data)
	for _, o := range owners {
		secret.WithOwnerReferences(metav1apply.OwnerReference().WithAPIVersion(o.APIVersion).WithKind(o.Kind).WithName(o.Name).WithUID(o.UID))
	}
	_, err = d.client.CoreV1().Secrets(namespace).Apply(ctx, secret, metav1.ApplyOptions{FieldManager: ManagedBy, Force: true})
	return err
}
