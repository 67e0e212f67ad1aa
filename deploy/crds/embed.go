// Package crds embeds Usher's generated CustomResourceDefinitions. It imports
// only the standard library.
package crds

import "embed"

// Files holds one YAML file for each resource.
//
//go:embed *.yaml
var Files embed.FS
