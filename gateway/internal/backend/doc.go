// Package backend calls the code behind validators: plugins over gRPC, existing
// webhooks over HTTP, and stock checks in this process.
//
// A Pool is the engine's Caller, in the gateway and in the commands alike. It
// routes each validator to a long-lived, balanced and probed connection behind
// its tenant's circuit breaker.
//
// It may import the pure packages, wake, the plugin contract, gRPC and net/http.
// It holds no Kubernetes client: it is told the endpoints.
package backend

import "time"

// The bounds on a reply. Past them it is a BadReply.
const (
	// MaxReplyBytes bounds a reply on the wire.
	MaxReplyBytes = 4 << 20
	// MaxReplyItems bounds its results, violations, warnings and annotations
	// together. An empty one takes two bytes on the wire and a hundred in
	// memory, so the size alone is no bound.
	MaxReplyItems = 1 << 16

	maxReplyHeaderBytes = 64 << 10
)

const (
	connectTimeout = 5 * time.Second
	pingInterval   = 20 * time.Second
	pingTimeout    = 5 * time.Second
)
