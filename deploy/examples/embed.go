// Package examples embeds the example resources that the demo and the tests
// apply. It imports only the standard library.
package examples

import _ "embed"

// GameServerCRD defines a small agones.dev GameServer, for clusters without Agones.
//
//go:embed gameserver-crd.yaml
var GameServerCRD string
