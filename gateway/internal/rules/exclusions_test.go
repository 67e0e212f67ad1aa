package rules

import (
	"slices"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/deploy/crds"
)

// The Tenant's schema has to repeat the list, since it is written in a comment.
func TestATenantCanGrantExactlyTheGuardedResources(t *testing.T) {
	text, err := crds.Files.ReadFile("usher.dev_tenants.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, value := range crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"].Properties["allow"].Properties["resources"].Items.Schema.Enum {
		got = append(got, string(value.Raw[1:len(value.Raw)-1]))
	}
	want := GrantableResources()
	for _, k := range Guarded {
		if k.Group != "" {
			want = append(want, k.Resource+"."+k.Group)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("the schema has %q, want %q", got, want)
	}
}
