package install

import (
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func TestEveryChangeThatWeakensAnEntryIsNamed(t *testing.T) {
	exclude := func(key string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpNotIn, Values: []string{"true"}}
	}
	want := policy.Entry{
		Name: "fail", FailurePolicy: admissionregistrationv1.Fail, Path: "/validate", TimeoutSeconds: 3,
		NamespaceSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{exclude("ours")}},
		Rules:             []admissionregistrationv1.RuleWithOperations{{Rule: admissionregistrationv1.Rule{Resources: []string{"pods"}}}},
	}
	stored := storedEntry{
		Name: "fail", FailurePolicy: &want.FailurePolicy, TimeoutSeconds: &want.TimeoutSeconds, NamespaceSelector: want.NamespaceSelector,
		ClientConfig: endpoint{URL: new("https://gateway/validate")}, MatchPolicy: new(admissionregistrationv1.Equivalent),
		Rules: []admissionregistrationv1.RuleWithOperations{{Rule: admissionregistrationv1.Rule{Resources: []string{"pods"}, Scope: new(admissionregistrationv1.AllScopes)}}},
	}
	narrow := func(key string) func(*storedEntry) {
		return func(e *storedEntry) {
			e.NamespaceSelector.MatchExpressions = append(e.NamespaceSelector.MatchExpressions, exclude(key))
		}
	}
	for report, change := range map[string]func(*storedEntry){
		"|":                                     func(*storedEntry) {},
		"|control-plane":                        narrow("control-plane"),
		"fail differs in namespaceSelector|":    narrow("skip-admission"),
		"fail is missing, other is not wanted|": func(e *storedEntry) { e.Name = "other" },
		"fail differs in clientConfig|":         func(e *storedEntry) { *e.ClientConfig.URL += "/fail-open" },
		"fail differs in failurePolicy|":        func(e *storedEntry) { *e.FailurePolicy = admissionregistrationv1.Ignore },
		"fail differs in matchPolicy|":          func(e *storedEntry) { *e.MatchPolicy = admissionregistrationv1.Exact },
		"fail differs in rules|":                func(e *storedEntry) { *e.Rules[0].Scope = admissionregistrationv1.ClusterScope },
		"fail differs in timeoutSeconds|":       func(e *storedEntry) { *e.TimeoutSeconds = 1 },
		"fail differs in objectSelector|":       func(e *storedEntry) { e.ObjectSelector = want.NamespaceSelector },
		"fail differs in matchConditions|": func(e *storedEntry) {
			e.MatchConditions = []admissionregistrationv1.MatchCondition{{Name: "off", Expression: "false"}}
		},
	} {
		has := stored.DeepCopy()
		change(has)
		differences, narrowed := compare([]storedEntry{*has}, []policy.Entry{want})
		if got := some(differences) + "|" + strings.Join(narrowed, ","); got != report {
			t.Errorf("got %q, want %q", got, report)
		}
	}
}
