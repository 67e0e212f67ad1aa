package pki

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/usher-gateway/usher/gateway/internal/wake"
)

const (
	// filePoll is how often supplied files are read. Polling needs no special
	// case for the symlink swap with which a kubelet updates them.
	filePoll   = 500 * time.Millisecond
	firstRetry = 50 * time.Millisecond
	lastRetry  = 5 * time.Second
)

// Start loads or creates the CAs, follows and repairs their Secret, and renews
// this replica's leaves, until ctx ends. Every replica runs it. Faults are
// logged and retried while the certificates in memory keep serving.
func (m *Manager) Start(ctx context.Context) error {
	var wg sync.WaitGroup
	defer wg.Wait()
	changed := wake.New()
	if m.usesOwnCA() {
		_, watch := m.watchSecrets(m.opts.Namespace, SecretName, func(string) { changed.Raise() })
		wg.Go(func() { watch.RunWithContext(ctx) })
		wg.Go(func() { m.follow(ctx, changed) })
	}

	period := m.schedule.tick()
	if m.serving.supplied != nil || m.plugins.supplied != nil {
		period = min(period, filePoll)
	}
	faults := faultLog{log: m.log, message: "cannot renew a certificate; keeping the last good one"}
	for wake.Pause(ctx, period) {
		faults.report(ctx, m.refresh())
		if s := m.state.Load(); s != nil && (m.expired(s.serving) || m.expired(s.plugins)) {
			changed.Raise()
		}
	}
	return nil
}

func (m *Manager) usesOwnCA() bool { return m.serving.supplied == nil || m.plugins.supplied == nil }

func (m *Manager) expired(a authority) bool { return m.opts.Now().After(a.signer.Leaf.NotAfter) }

// follow reads the CAs' Secret at each change.
func (m *Manager) follow(ctx context.Context, changed wake.Signal) {
	faults := faultLog{log: m.log, message: "cannot load the CAs; retrying"}
	changed.Work(ctx, firstRetry, lastRetry, func() error {
		err := m.sync(ctx, m.revive)
		if err != nil {
			err = fmt.Errorf("the Secret %s/%s: %w", m.opts.Namespace, SecretName, err)
			m.failure.Store(&err)
		}
		faults.report(ctx, err)
		return err
	})
}

// watchSecrets watches by name, which is all that the gateway's role permits.
func (m *Manager) watchSecrets(namespace, name string, changed func(namespace string)) (cache.Store, cache.Controller) {
	notify := func(obj any) {
		if key, err := cache.DeletionHandlingObjectToName(obj); err == nil {
			changed(key.Namespace)
		}
	}
	return cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(m.client.CoreV1().RESTClient(), "secrets", namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    &corev1.Secret{},
		Transform:     trimSecret,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc: notify, DeleteFunc: notify, UpdateFunc: func(_, obj any) { notify(obj) },
		},
	})
}

// faultLog logs a fault when it starts or changes, not at each retry.
type faultLog struct {
	log     *slog.Logger
	message string
	last    string
}

func (f *faultLog) report(ctx context.Context, err error) {
	switch {
	case err == nil:
		f.last = ""
	case ctx.Err() != nil || expected(err) || err.Error() == f.last:
	default:
		f.last = err.Error()
		f.log.Warn(f.message, "error", f.last)
	}
}

// expected is true of errors that come with racing replicas or an uninstall.
func expected(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, errUninstalling)
}
