// Package manifests embeds the plain manifests, which are rendered from the
// chart. It imports nothing.
package manifests

import "embed"

// Files holds the manifests and their kustomization.yaml.
//
//go:embed *.yaml
var Files embed.FS
