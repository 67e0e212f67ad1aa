// Package examples embeds the example resources that the demo and the tests
// apply. It imports only the standard library.
package examples

import "embed"

// GameServerCRD defines a small agones.dev GameServer, for clusters without Agones.
//
//go:embed gameserver-crd.yaml
var GameServerCRD string

// DemoTenants holds what the demo's platform team writes.
//
//go:embed demo/tenants.yaml
var DemoTenants string

// DemoPolicies holds what the demo's teams write. Its plugins are at
// 127.0.0.1:9001 and 127.0.0.1:9002.
//
//go:embed demo/policies.yaml
var DemoPolicies string

// DemoObjects holds the objects that the demo's tour applies, under demo/objects.
//
//go:embed demo/objects
var DemoObjects embed.FS
