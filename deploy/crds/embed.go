// Package crds embeds Usher's generated CustomResourceDefinitions. It imports
// nothing of Usher's.
package crds

import (
	"cmp"
	"embed"
	"fmt"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// Files holds one YAML file for each resource.
//
//go:embed *.yaml
var Files embed.FS

// Read decodes the files whose names match a pattern, such as *.yaml.
func Read(pattern string) ([]apiextensionsv1.CustomResourceDefinition, error) {
	names, _ := fs.Glob(Files, pattern) // A malformed pattern matches nothing.
	definitions := make([]apiextensionsv1.CustomResourceDefinition, len(names))
	for i, name := range names {
		text, err := Files.ReadFile(name)
		if err := cmp.Or(err, yaml.Unmarshal(text, &definitions[i])); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return definitions, nil
}
