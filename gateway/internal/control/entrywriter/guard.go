package entrywriter

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func (w *Writer) syncGuard(ctx context.Context, snapshot *policy.Snapshot) error {
	if !w.options.Guard {
		return w.removeGuard(ctx)
	}
	var (
		guard   admissionv1.ValidatingAdmissionPolicy
		binding admissionv1.ValidatingAdmissionPolicyBinding
	)
	wrote, err := syncSpec(ctx, w, "ValidatingAdmissionPolicy", &guard, &guard.Spec, entries.GuardPolicy(snapshot.Settings.TenantLabel, snapshot.Tenants))
	if err != nil {
		return err
	}
	if wrote {
		w.options.Logger.Info("wrote the label guard", "tenants", len(snapshot.Tenants))
	}
	_, err = syncSpec(ctx, w, "ValidatingAdmissionPolicyBinding", &binding, &binding.Spec, entries.GuardBinding())
	return err
}

// syncSpec reads one of the guard's objects, and writes it if its spec differs.
func syncSpec[S any](ctx context.Context, w *Writer, kind string, object client.Object, spec *S, want S) (wrote bool, err error) {
	if err := w.options.Client.ReadAdmissionConfig(ctx, kind, entries.GuardName, object); err != nil || equality.Semantic.DeepEqual(*spec, want) {
		return false, err
	}
	*spec = want
	return true, w.save(ctx, object)
}

// removeGuard deletes what an earlier setting left. A gateway that runs
// without the guard need not have rights to it.
func (w *Writer) removeGuard(ctx context.Context) error {
	if w.guardRemoved {
		return nil
	}
	api := w.options.Client.AdmissionregistrationV1()
	for _, remove := range []func(context.Context, string, metav1.DeleteOptions) error{api.ValidatingAdmissionPolicyBindings().Delete, api.ValidatingAdmissionPolicies().Delete} {
		if err := remove(ctx, entries.GuardName, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
			return err
		}
	}
	w.guardRemoved = true
	return nil
}
