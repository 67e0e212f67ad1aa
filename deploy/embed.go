// Package deploy embeds the shipped roles, for the demo and the tests to run
// the gateway under. It imports only the standard library.
package deploy

import "embed"

// Roles holds the gateway's service account and rights, and the roles for people.
//
//go:embed manifests/rbac.yaml manifests/roles.yaml
var Roles embed.FS
