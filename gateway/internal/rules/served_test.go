package rules

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

func TestMissingSaysWhichPartOfARuleIsWrong(t *testing.T) {
	served := Served{}
	served.Add(schema.GroupVersion{Group: "apps", Version: "v1"}, "deployments/scale")
	for _, c := range [][4]string{
		{",apps", "v1", "deployments", ""},
		{"*", "*", "deployments/*", ""},
		{"apps", "v1", "*/scale", ""},
		{"", "v1", "deployments", "check apiGroups"},
		{"apps", "v1beta1", "deployments", "check apiVersions"},
		{"apps", "v1", "deployment", "plural"},
		{"apps", "v1", "deployments/scales", "plural"},
		{"aps", "v1", "*", "plural"},
	} {
		rule := []v1alpha1.Rule{{APIGroups: strings.Split(c[0], ","), APIVersions: []string{c[1]}, Resources: []string{c[2]}}}
		if unknown := Served(nil).Missing(rule); unknown != nil {
			t.Errorf("with nothing known, %q", unknown)
		}
		got := strings.Join(served.Missing(rule), "")
		if !strings.Contains(got, c[3]) || (c[3] == "") != (got == "") {
			t.Errorf("%q: %q", c, got)
		}
	}
}

func TestOnlyWholeResourcesWithSeveralVersionsAreConvertible(t *testing.T) {
	served := Served{}
	served.Add(schema.GroupVersion{Version: "v1"}, "pods")
	served.Add(schema.GroupVersion{Group: "example.com", Version: "v2"}, "widgets/status")
	served.Add(schema.GroupVersion{Group: "example.com", Version: "v1"}, "widgets/status")
	if got := served.Convertible(); !slices.Equal(got, []Key{{"example.com", "widgets", Any}}) {
		t.Errorf("got %v", got)
	}
}
