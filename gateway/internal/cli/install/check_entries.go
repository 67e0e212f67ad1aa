package install

import (
	"context"
	"errors"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/control/entrywriter"
	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/kube"
)

// A storedEntry is what the checks read of a webhook of either kind.
type storedEntry struct {
	endpoint endpoint
	selector *metav1.LabelSelector
}

// stored returns both configurations' entries, and the validating one's annotations.
func (in *installation) stored(ctx context.Context) (all []storedEntry, annotations map[string]string, err error) {
	api := in.client.AdmissionregistrationV1()
	validating, err := api.ValidatingWebhookConfigurations().Get(ctx, entries.ConfigurationName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, err
	}
	mutating, err := api.MutatingWebhookConfigurations().Get(ctx, entries.ConfigurationName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, nil, err
	}
	for _, w := range validating.Webhooks {
		all = append(all, storedEntry{w.ClientConfig, w.NamespaceSelector})
	}
	for _, w := range mutating.Webhooks {
		all = append(all, storedEntry{w.ClientConfig, w.NamespaceSelector})
	}
	return all, validating.Annotations, nil
}

// checkEntries compiles the cluster's policy as the gateway does, and compares.
func (in *installation) checkEntries(ctx context.Context) ([]finding, error) {
	findings, err := in.compareEntries(ctx)
	if err != nil || exitFor(findings) == nil {
		return findings, err
	}
	// The leader may be half way through an ordinary change.
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-time.After(settleTime):
		return in.compareEntries(ctx)
	}
}

func (in *installation) compareEntries(ctx context.Context) ([]finding, error) {
	client, err := kube.New(in.config)
	if err != nil {
		return nil, err
	}
	loaded, err := client.Load(ctx)
	if errors.Is(err, kube.ErrNotInstalled) {
		return []finding{fault("A running gateway writes them. "+in.readLogs(), "Usher's webhook configurations are missing, so nothing is checked")}, nil
	}
	if err != nil {
		return nil, err
	}
	outdated, err := entrywriter.Outdated(ctx, client, loaded)
	if err != nil {
		return nil, err
	}
	if len(outdated) > 0 {
		return []finding{fault("A leader of this version repairs that, unless another controller undoes it. "+in.readLogs(),
			"the %s usher is not what the policy calls for", strings.Join(outdated, " and the "))}, nil
	}
	stored, _, err := in.stored(ctx)
	if err != nil {
		return nil, err
	}
	findings := []finding{ok("they are what the policy calls for (entries: %d, validators and mutators in force: %d)", len(stored), len(loaded.Snapshot.Validators()))}
	if keys := foreignLabels(stored, loaded.Snapshot.Settings.TenantLabel); len(keys) > 0 {
		findings = append(findings, warning("AKS adds these. Make sure that teams cannot set them on their namespaces.",
			"namespaces escape the entries by labels that are not Usher's: %s", some(keys)))
	}
	guard, err := in.checkGuard(ctx)
	return append(findings, guard...), err
}

// foreignLabels finds the selectors that the gateway tolerates and did not write.
func foreignLabels(stored []storedEntry, tenantLabel string) []string {
	keys := sets.New[string]()
	for _, entry := range stored {
		for _, r := range ptr.Deref(entry.selector, metav1.LabelSelector{}).MatchExpressions {
			keys.Insert(r.Key)
		}
	}
	return sets.List(keys.Delete(tenantLabel, corev1.LabelMetadataName))
}

// checkGuard asks for a guard only on Usher's own label. Others have their own owners.
func (in *installation) checkGuard(ctx context.Context) ([]finding, error) {
	if in.settings.TenantLabel != v1alpha1.DefaultTenantLabel {
		return nil, nil
	}
	api := in.client.AdmissionregistrationV1()
	_, err := api.ValidatingAdmissionPolicies().Get(ctx, entries.GuardName, metav1.GetOptions{})
	if err == nil {
		_, err = api.ValidatingAdmissionPolicyBindings().Get(ctx, entries.GuardName, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return []finding{warning("Set labelGuard to auto, unless something else guards the label.",
			"there is no label guard, so whoever may edit a namespace can move it out of its tenant")}, nil
	}
	return nil, err
}
