package entrywriter

import (
	"context"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func (w *Writer) syncGuard(ctx context.Context, snapshot *policy.Snapshot) error {
	if !w.options.Guard {
		return w.removeGuard(ctx)
	}
	api, fresh := w.options.Client.AdmissionregistrationV1(), metav1.ObjectMeta{Name: entries.GuardName}
	guard, err := api.ValidatingAdmissionPolicies().Get(ctx, entries.GuardName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		guard = &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: fresh}
	} else if err != nil {
		return err
	}
	if spec := entries.GuardPolicy(snapshot.Settings.TenantLabel, snapshot.Tenants); !equality.Semantic.DeepEqual(guard.Spec, spec) {
		guard.Spec = spec
		if err := w.prepare(ctx, &guard.ObjectMeta); err != nil {
			return err
		}
		if err := kube.Save(ctx, api.ValidatingAdmissionPolicies(), guard); err != nil {
			return err
		}
		w.options.Logger.Info("wrote the label guard", "tenants", len(snapshot.Tenants))
	}

	binding, err := api.ValidatingAdmissionPolicyBindings().Get(ctx, entries.GuardName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		binding = &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: fresh}
	} else if err != nil || equality.Semantic.DeepEqual(binding.Spec, entries.GuardBinding()) {
		return err
	}
	binding.Spec = entries.GuardBinding()
	if err := w.prepare(ctx, &binding.ObjectMeta); err != nil {
		return err
	}
	return kube.Save(ctx, api.ValidatingAdmissionPolicyBindings(), binding)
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
