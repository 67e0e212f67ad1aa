package entries

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func requirement(key string, operator metav1.LabelSelectorOperator, values ...string) metav1.LabelSelectorRequirement {
	return metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: values}
}

func oneEntry(label string) contents {
	return contents{
		settings: policy.Settings{TenantLabel: label},
		endpoint: Endpoint{Namespace: "usher-system", Service: "usher", Port: 443, CABundle: []byte("ca")},
		entries: []Entry{{
			Name: "a.usher.dev", FailurePolicy: admissionv1.Fail, Path: "/validate",
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement(label, metav1.LabelSelectorOpNotIn, "a")}},
		}},
	}
}

func applied(t *testing.T, p contents, c *Configuration) bool {
	t.Helper()
	changed, err := p.apply(c)
	if err != nil {
		t.Fatal(err)
	}
	return changed
}

func TestOnlyTheExclusionsOfAKSAreTolerated(t *testing.T) {
	for _, c := range []struct {
		added     metav1.LabelSelectorRequirement
		tolerated bool
	}{
		{requirement("control-plane", metav1.LabelSelectorOpDoesNotExist), true},
		{requirement("kubernetes.azure.com/managedby", metav1.LabelSelectorOpNotIn, "aks"), true},
		{requirement("control-plane", metav1.LabelSelectorOpExists), false},
		{requirement("kubernetes.io/metadata.name", metav1.LabelSelectorOpNotIn, "mine"), false},
	} {
		p, stored := oneEntry("usher.dev/tenant"), &Configuration{}
		applied(t, p, stored)
		selector := stored.Webhooks[0].NamespaceSelector
		selector.MatchExpressions = append([]metav1.LabelSelectorRequirement{c.added}, selector.MatchExpressions...)
		changed := applied(t, p, stored)
		if kept := len(stored.Webhooks[0].NamespaceSelector.MatchExpressions) == 2; changed == c.tolerated || kept != c.tolerated {
			t.Errorf("%v: changed %v, kept %v", c.added, changed, kept)
		}
	}
}

func TestTenantLabelOfAKSIsStillOurs(t *testing.T) {
	p, stored := oneEntry("kubernetes.azure.com/team"), &Configuration{}
	applied(t, p, stored)
	p.entries[0].NamespaceSelector.MatchExpressions[0].Values = []string{"b"}
	if changed := applied(t, p, stored); !changed || len(stored.Webhooks[0].NamespaceSelector.MatchExpressions) != 1 {
		t.Errorf("changed %v, to %v", changed, stored.Webhooks[0].NamespaceSelector)
	}
}

func TestBreakGlassAlwaysChangesTheConfiguration(t *testing.T) {
	p, stored := oneEntry("usher.dev/tenant"), &Configuration{}
	applied(t, p, stored)
	for _, names := range [][]string{{"a"}, {"a", "b"}, nil} {
		if p.breakGlasses = names; !applied(t, p, stored) || applied(t, p, stored) {
			t.Errorf("%v did not change it exactly once", names)
		}
	}
	if e, err := ReadEndpoint(stored.Annotations); err != nil || fmt.Sprint(e) != fmt.Sprint(p.endpoint) {
		t.Errorf("a command reads the endpoint %v, %v", e, err)
	}
}

func TestGuardSplitsTablesThatCELCouldNotParse(t *testing.T) {
	var tenants []*policy.Tenant
	for i := range 5000 {
		name := fmt.Sprint("a-team-with-a-long-name-", i)
		tenants = append(tenants, &policy.Tenant{Name: name, LabelValues: []string{name, "p-" + name}, RegistrationNamespaces: []string{name + "-policy"}})
	}
	expressions, pairs := map[string]string{}, 0
	for _, v := range GuardPolicy("usher.dev/tenant", tenants).Variables {
		if len(v.Expression) > 100_000 {
			t.Errorf("%s has %d characters", v.Name, len(v.Expression))
		}
		expressions[v.Name], pairs = v.Expression, pairs+strings.Count(v.Expression, `":"`)
	}
	for name := range expressions {
		if (strings.HasPrefix(name, "owners") && !strings.Contains(expressions["joins"], name+"[")) ||
			(strings.HasPrefix(name, "registrars") && !strings.Contains(expressions["registrar"], name+"[")) {
			t.Errorf("nothing reads %s", name)
		}
	}
	if pairs != 2*len(tenants) {
		t.Errorf("the tables hold %d pairs", pairs)
	}
}
