package entries

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/uninstall"
)

const (
	roundTimeout = 30 * time.Second
	// minPause bounds the rate of writes against a controller that fights back.
	minPause   = 50 * time.Millisecond
	maxBackoff = 5 * time.Second
	// refusalGrace covers an API server that has just started, which forbids
	// everything until it has loaded its roles.
	refusalGrace = 3 * time.Second
)

var (
	errUninstalling = errors.New("an uninstall has begun")
	errStale        = errors.New("a BreakGlass has changed since the last compile")
)

// Refusal is the API server's lasting objection to a write.
type Refusal struct {
	Err error
	// Absent means that not even an earlier version of the object is in force.
	Absent bool
}

// Written says what became of one View.
type Written struct {
	View *cluster.View
	// Refused holds the phases whose entries could not be written.
	Refused map[policy.Phase]Refusal
	// GuardRefused is why the label guard could not be written, or nil.
	GuardRefused error
}

// Options configure a Writer. All are required.
type Options struct {
	Client *cluster.Client
	// Namespace is the gateway's own.
	Namespace string
	// Guard says whether the label guard is kept or removed.
	Guard bool
	// View returns the latest View, or nil before the first.
	View func() *cluster.View
	// Endpoint has no CABundle until the certificates are loaded.
	Endpoint func() Endpoint
	// Done must not block.
	Done   func(Written)
	Logger *slog.Logger
}

// Writer keeps the webhook configurations and the label guard as they should be.
type Writer struct {
	Options
	work         wake.Signal
	uninstalling *uninstall.Signal
	guardRemoved bool
	refusedSince time.Time
}

// NewWriter returns a Writer that does nothing until Lead.
func NewWriter(opts Options) *Writer {
	return &Writer{Options: opts, work: wake.New(), uninstalling: uninstall.NewSignal(opts.Client.CoreV1(), opts.Namespace)}
}

// Wake says that the View, the endpoint or a written object may have changed.
func (w *Writer) Wake() { w.work.Raise() }

// Lead writes until ctx ends.
func (w *Writer) Lead(ctx context.Context) {
	var (
		retry   time.Time
		backoff time.Duration
		logged  string
	)
	for w.Wake(); w.work.Wait(ctx, retry); wake.Pause(ctx, minPause) {
		err := w.round(ctx)
		if err == nil {
			retry, backoff, logged = time.Time{}, 0, ""
			continue
		}
		backoff = min(max(2*backoff, minPause), maxBackoff)
		retry = time.Now().Add(backoff)
		switch {
		case err.Error() == logged || ctx.Err() != nil || raced(err) || errors.Is(err, errStale):
		case errors.Is(err, errUninstalling):
			w.Logger.Warn("an uninstall has begun; the webhook entries and the label guard are left alone")
		default:
			w.Logger.Error("could not bring the admission configuration up to date; trying again", "error", err)
		}
		logged = err.Error()
	}
}

func (w *Writer) round(ctx context.Context) error {
	view, endpoint := w.View(), w.Endpoint()
	if view == nil || len(endpoint.CABundle) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, roundTimeout)
	defer cancel()

	written := Written{View: view, Refused: map[policy.Phase]Refusal{}}
	var refusals error
	for _, phase := range phases() {
		absent, err := w.syncEntries(ctx, view, endpoint, phase)
		if err == nil {
			continue
		}
		if err = fmt.Errorf("writing the %s: %w", kindOf(phase), err); !refused(err) {
			return err
		}
		written.Refused[phase], refusals = Refusal{Err: err, Absent: absent}, errors.Join(refusals, err)
	}
	err := w.syncGuard(ctx, view.Snapshot)
	if err != nil {
		if err = fmt.Errorf("writing the label guard: %w", err); !refused(err) {
			return err
		}
		written.GuardRefused = err
	}
	if refusals = errors.Join(refusals, err); refusals == nil {
		w.refusedSince = time.Time{}
	} else if w.refusedSince.IsZero() {
		w.refusedSince = time.Now()
	}
	if refusals == nil || time.Since(w.refusedSince) >= refusalGrace {
		w.Done(written)
	}
	return refusals
}

// refused tells a lasting objection from a race or an outage, which must not
// turn every validator's status.
func refused(err error) bool {
	var status apierrors.APIStatus
	if !errors.As(err, &status) {
		return false
	}
	switch status.Status().Code {
	case http.StatusBadRequest, http.StatusForbidden, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	default:
		return strings.Contains(status.Status().Message, "request is too large") // etcd's limit comes as a 500.
	}
}

func (w *Writer) syncEntries(ctx context.Context, view *cluster.View, endpoint Endpoint, phase policy.Phase) (absent bool, err error) {
	c, err := read(ctx, w.Client, phase)
	if err != nil {
		return false, err
	}
	absent = c.ResourceVersion == ""
	p := plan{entries: view.Snapshot.Entries(phase), endpoint: endpoint, settings: view.Snapshot.Settings, breakGlasses: view.BreakGlasses.Names()}
	if changed, err := p.apply(c); err != nil || !changed {
		return absent, err
	}
	// `usher break-glass` creates its object and then writes the entries. The
	// order here is the reverse, so either the list shows it or the write fails.
	live, err := w.Client.BreakGlasses(ctx)
	if err != nil {
		return absent, err
	}
	if !maps.Equal(cluster.Active(live, view.Compiled), view.BreakGlasses) {
		return absent, errStale
	}
	if err := w.prepare(ctx, &c.ObjectMeta); err != nil {
		return absent, err
	}
	if err := write(ctx, w.Client, phase, c); err != nil {
		return absent, err
	}
	w.Logger.Info("wrote the webhook entries", "kind", kindOf(phase), "entries", len(c.webhooks), "created", absent)
	return false, nil
}

// prepare comes just before every write.
func (w *Writer) prepare(ctx context.Context, meta *metav1.ObjectMeta) error {
	if meta.ResourceVersion == "" {
		metav1.SetMetaDataLabel(meta, managedByLabel, "usher")
		owners, err := uninstall.Owners(ctx, w.Client.RbacV1())
		if err != nil {
			return err
		}
		meta.OwnerReferences = owners
	}
	raised, err := w.uninstalling.Raised(ctx)
	if raised {
		return errUninstalling
	}
	return err
}

func (w *Writer) syncGuard(ctx context.Context, snapshot *policy.Snapshot) error {
	if !w.Guard {
		return w.removeGuard(ctx)
	}
	api, fresh := w.Client.AdmissionregistrationV1(), metav1.ObjectMeta{Name: cluster.GuardName}
	guard, err := api.ValidatingAdmissionPolicies().Get(ctx, cluster.GuardName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		guard = &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: fresh}
	} else if err != nil {
		return err
	}
	if spec := guardPolicy(snapshot.Settings.TenantLabel, snapshot.Tenants); !equality.Semantic.DeepEqual(guard.Spec, spec) {
		guard.Spec = spec
		if err := w.prepare(ctx, &guard.ObjectMeta); err != nil {
			return err
		}
		if err := save(ctx, api.ValidatingAdmissionPolicies(), guard); err != nil {
			return err
		}
		w.Logger.Info("wrote the label guard", "tenants", len(snapshot.Tenants))
	}

	binding, err := api.ValidatingAdmissionPolicyBindings().Get(ctx, cluster.GuardName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		binding = &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: fresh}
	} else if err != nil || equality.Semantic.DeepEqual(binding.Spec, guardBinding()) {
		return err
	}
	binding.Spec = guardBinding()
	if err := w.prepare(ctx, &binding.ObjectMeta); err != nil {
		return err
	}
	return save(ctx, api.ValidatingAdmissionPolicyBindings(), binding)
}

// removeGuard deletes what an earlier setting left. A gateway that runs
// without the guard need not have rights to it.
func (w *Writer) removeGuard(ctx context.Context) error {
	if w.guardRemoved {
		return nil
	}
	api := w.Client.AdmissionregistrationV1()
	for _, remove := range []func(context.Context, string, metav1.DeleteOptions) error{api.ValidatingAdmissionPolicyBindings().Delete, api.ValidatingAdmissionPolicies().Delete} {
		if err := remove(ctx, cluster.GuardName, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	w.guardRemoved = true
	return nil
}
