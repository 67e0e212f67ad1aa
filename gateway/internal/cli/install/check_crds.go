package install

import (
	"context"
	"io/fs"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/deploy/crds"
)

const applyCRDs = "Run helm upgrade, or: kubectl apply --server-side --force-conflicts -f deploy/crds"

// checkCRDs compares the cluster's CRDs with those of this build.
func (in *installation) checkCRDs(ctx context.Context) (findings []finding, err error) {
	client, err := apiextensionsclient.NewForConfig(in.config)
	if err != nil {
		return nil, err
	}
	files, err := fs.Glob(crds.Files, "*.yaml")
	if err != nil {
		return nil, err
	}
	var absent []string
	for _, file := range files {
		var want apiextensionsv1.CustomResourceDefinition
		text, err := crds.Files.ReadFile(file)
		if err != nil {
			return nil, err
		}
		if err := yaml.Unmarshal(text, &want); err != nil {
			return nil, err
		}
		has, err := client.CustomResourceDefinitions().Get(ctx, want.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			absent = append(absent, want.Name)
		case err != nil:
			return findings, err
		default:
			findings = append(findings, compareCRD(has, want.Spec.Versions[0])...)
		}
	}
	if len(absent) > 0 {
		findings = append(findings, fault("Install Usher, or run: kubectl apply --server-side --force-conflicts -f deploy/crds", "missing: %s", some(absent)))
	}
	return orElse(findings, ok("all %d are established and current", len(files))), nil
}

func compareCRD(has *apiextensionsv1.CustomResourceDefinition, want apiextensionsv1.CustomResourceDefinitionVersion) []finding {
	established := slices.ContainsFunc(has.Status.Conditions, func(c apiextensionsv1.CustomResourceDefinitionCondition) bool {
		return c.Type == apiextensionsv1.Established && c.Status == apiextensionsv1.ConditionTrue
	})
	if !established || has.DeletionTimestamp != nil {
		return []finding{fault("See why with: kubectl describe crd "+has.Name, "%s is not established, or is being deleted", has.Name)}
	}
	i := slices.IndexFunc(has.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Name == want.Name && v.Served
	})
	if i < 0 {
		return []finding{fault(applyCRDs, "%s does not serve %s", has.Name, want.Name)}
	}
	if lacking := missingFields(has.Spec.Versions[i].Schema.OpenAPIV3Schema, want.Schema.OpenAPIV3Schema, ""); len(lacking) > 0 {
		return []finding{fault(applyCRDs, "%s is older than this usher, so the API server drops %s", has.Name, some(lacking))}
	}
	return nil
}

func missingFields(has, want *apiextensionsv1.JSONSchemaProps, path string) (missing []string) {
	if want.Items != nil && has.Items != nil {
		return missingFields(has.Items.Schema, want.Items.Schema, path+"[]")
	}
	for _, name := range slices.Sorted(maps.Keys(want.Properties)) {
		if field, found := has.Properties[name]; found {
			missing = append(missing, missingFields(&field, new(want.Properties[name]), path+"."+name)...)
		} else {
			missing = append(missing, path+"."+name)
		}
	}
	return missing
}
