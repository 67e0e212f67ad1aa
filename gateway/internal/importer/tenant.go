package importer

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/rules"
)

// neededTenant grants what the conversions need, and nothing else.
func neededTenant(name string, converted []*Conversion) *v1alpha1.Tenant {
	t := &v1alpha1.Tenant{TypeMeta: typeOf("Tenant"), ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(name, "imported")}}
	t.Spec.Scope.Cluster = true
	allow := &t.Spec.Allow
	add := func(list *[]string, s string) {
		if s != "" && !slices.Contains(*list, s) {
			*list = append(*list, s)
		}
	}
	var timeout time.Duration
	var validators, ruleCount int32
	for _, c := range converted {
		if c.Refusal != "" {
			continue
		}
		validators++
		add(&t.Spec.RegistrationNamespaces, c.meta.Namespace)
		add(&allow.Addresses, c.spec.Backend.Address)
		allow.Mutation = allow.Mutation || c.Webhook.Mutating
		allow.FailClosed = allow.FailClosed || c.spec.FailurePolicy == v1alpha1.FailurePolicyFail
		timeout = max(timeout, c.spec.Timeout.Duration)
		for _, rule := range c.spec.Match.Rules {
			ruleCount++
			for _, resource := range rule.Resources {
				resource, _, _ = strings.Cut(resource, "/")
				allow.Secrets = allow.Secrets || resource == rules.Secrets.Resource
				if slices.Contains(rules.GrantableResources(), resource) {
					add(&allow.Resources, resource)
				}
			}
		}
	}
	// A limit is set only where the Tenant's default would be too low.
	if timeout > 3*time.Second {
		t.Spec.Limits.Timeout = &metav1.Duration{Duration: timeout}
	}
	if validators > 50 {
		t.Spec.Limits.Validators = &validators
	}
	if ruleCount > 100 {
		t.Spec.Limits.Rules = &ruleCount
	}
	return t
}
