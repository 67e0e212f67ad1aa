package install

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

type storedEntry = admissionregistrationv1.ValidatingWebhook

// stored returns a phase's entries.
func (in *installation) stored(ctx context.Context, phase policy.Phase) (entries []storedEntry, err error) {
	api := in.client.AdmissionregistrationV1()
	if phase == policy.Validating {
		var c *admissionregistrationv1.ValidatingWebhookConfiguration
		c, err = api.ValidatingWebhookConfigurations().Get(ctx, cluster.ConfigurationName, metav1.GetOptions{})
		entries = c.Webhooks
	} else {
		var c *admissionregistrationv1.MutatingWebhookConfiguration
		c, err = api.MutatingWebhookConfigurations().Get(ctx, cluster.ConfigurationName, metav1.GetOptions{})
		for _, w := range c.Webhooks {
			entries = append(entries, storedEntry{
				Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy, MatchPolicy: w.MatchPolicy,
				NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, TimeoutSeconds: w.TimeoutSeconds, MatchConditions: w.MatchConditions,
			})
		}
	}
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return entries, err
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

func (in *installation) compareEntries(ctx context.Context) (findings []finding, err error) {
	loaded, err := cluster.Load(ctx, in.config)
	if errors.Is(err, cluster.ErrNotInstalled) {
		return []finding{fault("A running gateway writes them. "+in.readLogs(), "Usher's webhook configurations are missing, so nothing is checked")}, nil
	}
	if err != nil {
		return nil, err
	}
	var differences, narrowed []string
	count := 0
	for _, phase := range []policy.Phase{policy.Validating, policy.Mutating} {
		has, err := in.stored(ctx, phase)
		if err != nil {
			return nil, err
		}
		d, n := compare(has, loaded.Snapshot.Entries(phase))
		differences, narrowed, count = append(differences, d...), append(narrowed, n...), count+len(has)
	}
	if len(differences) > 0 {
		findings = append(findings, fault("A leader of this version repairs them, unless another controller undoes that. "+in.readLogs(),
			"the entries are not what the policy calls for: %s", some(differences)))
	}
	if len(narrowed) > 0 {
		findings = append(findings, warning("AKS adds these. Make sure that teams cannot set those labels on their namespaces.",
			"namespaces escape the entries by selectors that Usher did not write: %s", some(slices.Compact(slices.Sorted(slices.Values(narrowed))))))
	}
	findings = orElse(findings, ok("they are what the policy calls for (entries: %d, validators and mutators in force: %d)", count, len(loaded.Snapshot.Validators())))

	if in.settings.TenantLabel != v1alpha1.DefaultTenantLabel {
		return findings, nil
	}
	api := in.client.AdmissionregistrationV1()
	if _, err = api.ValidatingAdmissionPolicies().Get(ctx, cluster.GuardName, metav1.GetOptions{}); err == nil {
		_, err = api.ValidatingAdmissionPolicyBindings().Get(ctx, cluster.GuardName, metav1.GetOptions{})
	}
	if apierrors.IsNotFound(err) {
		return append(findings, warning("Set labelGuard to auto, unless something else guards the label.",
			"there is no label guard, so whoever may edit a namespace can move it out of its tenant")), nil
	}
	return findings, err
}

// compare names how the stored entries differ. Exclusions that were added to a
// namespace selector are listed apart, since a platform may insist on them.
func compare(has []storedEntry, want []policy.Entry) (differences, narrowed []string) {
	for _, w := range want {
		i := slices.IndexFunc(has, func(h storedEntry) bool { return h.Name == w.Name })
		if i < 0 {
			differences = append(differences, w.Name+" is missing")
			continue
		}
		h := has[i].DeepCopy()
		selector := ptr.Deref(h.NamespaceSelector, metav1.LabelSelector{})
		selector.MatchExpressions = slices.DeleteFunc(selector.MatchExpressions, func(r metav1.LabelSelectorRequirement) bool {
			if addedByAKS(r) {
				narrowed = append(narrowed, r.Key)
			}
			return addedByAKS(r)
		})
		rules := slices.Clone(w.Rules)
		for i := range rules {
			rules[i].Scope = new(ptr.Deref(rules[i].Scope, admissionregistrationv1.AllScopes))
		}
		same := equality.Semantic.DeepEqual
		for _, field := range []struct {
			name string
			same bool
		}{
			{"clientConfig", strings.HasSuffix(describeEndpoint(h.ClientConfig), w.Path)},
			{"failurePolicy", same(h.FailurePolicy, &w.FailurePolicy)},
			{"matchPolicy", same(h.MatchPolicy, new(admissionregistrationv1.Equivalent))},
			{"rules", same(h.Rules, rules)},
			{"namespaceSelector", same(&selector, w.NamespaceSelector)},
			{"objectSelector", same(ptr.Deref(h.ObjectSelector, metav1.LabelSelector{}), metav1.LabelSelector{})},
			{"matchConditions", same(h.MatchConditions, w.MatchConditions)},
			{"timeoutSeconds", same(h.TimeoutSeconds, &w.TimeoutSeconds)},
		} {
			if !field.same {
				differences = append(differences, fmt.Sprintf("%s differs in %s", w.Name, field.name))
			}
		}
	}
	for _, h := range has {
		if !slices.ContainsFunc(want, func(w policy.Entry) bool { return w.Name == h.Name }) {
			differences = append(differences, h.Name+" is not wanted")
		}
	}
	return differences, narrowed
}

func addedByAKS(r metav1.LabelSelectorRequirement) bool {
	excludes := r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpDoesNotExist
	return excludes && (r.Key == "control-plane" || strings.HasPrefix(r.Key, "kubernetes.azure.com/"))
}
