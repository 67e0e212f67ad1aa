package pki

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

const (
	// ManagedByLabel has the value ManagedBy on the Secrets that the gateway wrote.
	ManagedByLabel = "app.kubernetes.io/managed-by"
	// ManagedBy is also the gateway's field manager.
	ManagedBy = "usher"

	// repairGrace is how long a starting replica leaves a lost Secret to the
	// running ones, which can put the same CAs back.
	repairGrace    = 2 * time.Second
	requestTimeout = 10 * time.Second
)

var (
	errAwaitingRepair = errors.New("waiting for a running replica to repair it")
	errUninstalling   = errors.New("not written, because Usher is being uninstalled")
)

// A change returns the state that should follow, and whether it differs.
type change func(state) (state, bool, error)

// sync makes memory and the Secret agree, and applies a change to both. Every
// write is conditional on what was read, so replicas that race agree on the winner.
func (m *Manager) sync(ctx context.Context, apply change) error {
	m.syncing.Lock()
	defer m.syncing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()

	secret, err := m.client.CoreV1().Secrets(m.opts.Namespace).Get(ctx, SecretName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		secret = nil
	} else if err != nil {
		return err
	}
	current, repair, err := m.choose(ctx, secret)
	if err != nil {
		return err
	}
	wanted, changed, err := apply(current)
	if err != nil {
		return err
	}
	if changed {
		wanted.revision++
	}
	if changed || repair != nil {
		if err := m.save(ctx, secret, &wanted); err != nil {
			return err
		}
		m.logWrite(current, wanted, repair)
	}
	m.state.Store(&wanted)
	return m.refresh()
}

// choose picks between the Secret and memory. repair says what is wrong with
// the Secret, if anything.
func (m *Manager) choose(ctx context.Context, secret *corev1.Secret) (chosen state, repair, err error) {
	var stored *state
	repair = errors.New("it does not exist")
	if secret != nil {
		stored, repair = decodeState(secret.Data[SecretKey])
	}
	memory := m.state.Load()
	switch {
	case errors.Is(repair, errNewerFormat):
		return state{}, nil, repair
	case stored != nil && memory != nil && stored.lineage == memory.lineage && stored.revision < memory.revision:
		return *memory, errors.New("it was set back to an older copy"), nil
	case stored != nil:
		return *stored, nil, nil
	case memory != nil:
		return *memory, repair, nil
	}
	if m.firstMiss.IsZero() {
		m.firstMiss = m.opts.Now()
	}
	if m.opts.Now().Sub(m.firstMiss) < repairGrace && (secret != nil || m.ranBefore(ctx)) {
		return state{}, nil, fmt.Errorf("%w: %w", repair, errAwaitingRepair)
	}
	return state{lineage: rand.Text()}, repair, nil
}

// ranBefore tells a lost Secret from a first install, which need not wait.
func (m *Manager) ranBefore(ctx context.Context) bool {
	_, err := m.client.CoreV1().Secrets(m.opts.Namespace).Get(ctx, pluginv1.TLSSecretName, metav1.GetOptions{})
	return err == nil
}

func (m *Manager) save(ctx context.Context, old *corev1.Secret, s *state) error {
	if err := m.mayWrite(ctx); err != nil {
		return err
	}
	data, err := s.encode()
	if err != nil {
		return err
	}
	secrets := m.client.CoreV1().Secrets(m.opts.Namespace)
	if old != nil && !rewritable(old, corev1.SecretTypeOpaque) {
		if err := m.remove(ctx, old); err != nil {
			return err
		}
		old = nil
	}
	if old == nil {
		owners, err := uninstall.Owners(ctx, m.client.RbacV1())
		if err != nil {
			return err
		}
		_, err = secrets.Create(ctx, &corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: SecretName, Labels: map[string]string{ManagedByLabel: ManagedBy}, OwnerReferences: owners},
			Data:       map[string][]byte{SecretKey: data},
		}, metav1.CreateOptions{FieldManager: ManagedBy})
		return err
	}
	old.Data = map[string][]byte{SecretKey: data}
	_, err = secrets.Update(ctx, old, metav1.UpdateOptions{FieldManager: ManagedBy})
	return err
}

func (m *Manager) mayWrite(ctx context.Context) error {
	raised, err := m.uninstalling.Raised(ctx)
	if raised {
		return errUninstalling
	}
	return err
}

// rewritable is false for a Secret that only deleting can turn into ours.
func rewritable(s *corev1.Secret, want corev1.SecretType) bool {
	return s.Type == want && (s.Immutable == nil || !*s.Immutable)
}

// remove deletes exactly the version that was judged.
func (m *Manager) remove(ctx context.Context, s *corev1.Secret) error {
	err := m.client.CoreV1().Secrets(s.Namespace).Delete(ctx, s.Name, metav1.DeleteOptions{
		Preconditions: &metav1.Preconditions{UID: &s.UID, ResourceVersion: &s.ResourceVersion},
	})
	return client.IgnoreNotFound(err)
}

// revive is the change that any replica may make: it creates CAs that are
// missing or have expired.
func (m *Manager) revive(s state) (state, bool, error) {
	serving, newServing, err := s.serving.revive(purposeServing, m.schedule, m.opts.Now())
	if err != nil {
		return s, false, err
	}
	plugins, newPlugins, err := s.plugins.revive(purposePlugins, m.schedule, m.opts.Now())
	s.serving, s.plugins = serving, plugins
	return s, newServing || newPlugins, err
}

func (m *Manager) logWrite(before, after state, repair error) {
	switch {
	case before.serving.signer == nil:
		m.log.Info("created new CAs", "secret", SecretName, "cause", repair.Error())
	case repair != nil:
		m.log.Warn("repaired the CA Secret from memory", "secret", SecretName, "cause", repair.Error())
	default:
		m.log.Info("CA rotation advanced", "revision", after.revision,
			"servingSigner", after.serving.signer.Leaf.Subject.CommonName, "servingTrusted", len(after.serving.trusted()),
			"pluginsSigner", after.plugins.signer.Leaf.Subject.CommonName, "pluginsTrusted", len(after.plugins.trusted()))
	}
}
