package status

import (
	"fmt"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// traps are the likely mistakes that the compiler cannot see.
func (w *Writer) traps(v *policy.Validator, answer cluster.Answer) []string {
	var warnings []string
	if warning := w.emptyScope(v.Tenant); warning != "" {
		warnings = append(warnings, warning)
	} else if v.Spec.Match.NamespaceSelector != nil {
		if selector, err := metav1.LabelSelectorAsSelector(v.Spec.Match.NamespaceSelector); err == nil && !w.Source.AnyNamespace(v.Tenant, selector) {
			warnings = append(warnings, "spec.match.namespaceSelector picks no namespace of the tenant's scope")
		}
	}
	if v.Phase == policy.Validating && answer.ReadsContainers && missesEphemeralContainers(&v.Spec.Match) {
		warnings = append(warnings, "the check reads containers, but the rules match pods without pods/ephemeralcontainers, so 'kubectl debug' can add one unchecked; set match.workloads, or add the subresource with the operation UPDATE")
	}
	return warnings
}

// unserved warns of rules that can match nothing. It returns false until a
// fresh look at the API server has confirmed them.
func (w *Writer) unserved(rules []v1alpha1.Rule) (warnings []string, sure bool) {
	sure = true
	for i, rule := range rules {
		for _, resource := range rule.Resources {
			if fault := unservedResource(rule, resource, w.Source.Served); fault != "" {
				warnings = append(warnings, fmt.Sprintf("spec.match.rules[%d]: %s", i, fault))
				sure = w.Source.Missed(fault) && sure
			}
		}
	}
	return warnings, sure
}

func unservedResource(rule v1alpha1.Rule, resource string, served func(group, resource string) ([]string, bool)) string {
	name := strings.TrimSuffix(resource, "/*")
	if strings.HasPrefix(name, "*/") {
		name = "*"
	}
	elsewhere, known := served("*", name)
	if !known {
		return ""
	}
	var versions []string
	for _, group := range rule.APIGroups {
		inGroup, _ := served(group, name)
		versions = append(versions, inGroup...)
	}
	switch {
	case len(versions) == 0 && len(elsewhere) > 0 && name != "*":
		return fmt.Sprintf("the API server serves no resource %q in the groups %q, but does in another; check apiGroups", resource, rule.APIGroups)
	case len(versions) == 0:
		return fmt.Sprintf("the API server serves no resource %q in the groups %q; use the plural name from 'kubectl api-resources', or install its CRD", resource, rule.APIGroups)
	case !slices.ContainsFunc(rule.APIVersions, func(v string) bool { return v == "*" || slices.Contains(versions, v) }):
		return fmt.Sprintf("the API server serves %q in the versions %q, and in none of %q; check apiVersions", resource, versions, rule.APIVersions)
	}
	return ""
}

func (w *Writer) emptyScope(t *policy.Tenant) string {
	if t.Cluster || w.Source.AnyNamespace(t, labels.Everything()) {
		return ""
	}
	if len(t.LabelValues) == 0 {
		return "the tenant's scope holds no namespace, because older Tenants hold all of its label values"
	}
	return fmt.Sprintf("the tenant's scope holds no namespace: none has the label %s=%s", w.TenantLabel, strings.Join(t.LabelValues, " or "))
}

func missesEphemeralContainers(match *v1alpha1.Match) bool {
	covers := func(operation admissionv1.OperationType, resources ...string) bool {
		return slices.ContainsFunc(match.Rules, func(r v1alpha1.Rule) bool {
			return (slices.Contains(r.APIGroups, "") || slices.Contains(r.APIGroups, "*")) &&
				(slices.Contains(r.Operations, operation) || slices.Contains(r.Operations, admissionv1.OperationAll)) &&
				slices.ContainsFunc(r.Resources, func(resource string) bool { return slices.Contains(resources, resource) })
		})
	}
	pods := []string{"pods", "*", "pods/*", "*/*"}
	return !match.Workloads && (covers(admissionv1.Create, pods...) || covers(admissionv1.Update, pods...)) &&
		!covers(admissionv1.Update, "pods/ephemeralcontainers", "*/ephemeralcontainers", "pods/*", "*/*")
}
