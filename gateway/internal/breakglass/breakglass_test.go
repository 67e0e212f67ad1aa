package breakglass

import (
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
)

func TestEndChoosesOnlyActiveOnesThatMatch(t *testing.T) {
	b := policytest.New(t)
	b.BreakGlass("tenant: a").Name = "team"
	b.BreakGlass("all: true").Name = "all"
	expired := b.BreakGlass("tenant: a")
	expired.Name, expired.Spec.ExpiresAt = "expired", metav1.NewTime(b.Now)

	for _, c := range []struct{ tenant, names, want string }{
		{"", "", "[team all]"},
		{"a", "", "[team]"},
		{"b", "", "[]"},
		{"", "all expired", "[all]"},
		{"", "typo", `there is no BreakGlass "typo"; the active ones are: all, team`},
	} {
		chosen, _, err := choose(b.BreakGlasses, v1alpha1.BreakGlassTarget{Tenant: c.tenant}, strings.Fields(c.names), b.Now)
		var names []string
		for _, object := range chosen {
			names = append(names, object.Name)
		}
		got := fmt.Sprint(names)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestATypoInTheTargetListsWhatExists(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("a", "")
	b.Validator("a/images", policytest.Pods)
	for target, want := range map[v1alpha1.BreakGlassTarget]string{
		{Validator: "a/images"}: "<nil>",
		{Validator: "a/image"}:  `tenant "a" has no Validator or Mutator "image"; it has images`,
		{Tenant: "b"}:           `there is no Tenant "b"; the cluster has a`,
	} {
		if got := fmt.Sprint(knownTarget(b.Compile(), target)); got != want {
			t.Errorf("%+v: got %s", target, got)
		}
	}
}
