// Package tunnelv1 is what the commands that need a running gateway say to it,
// and the few constants that both ends must agree on. It imports only protobuf
// and the plugin contract.
package tunnelv1

import (
	"crypto/sha256"
	"encoding/hex"
	"math"
	"time"
)

const (
	// Path is where a command opens its WebSocket.
	Path = "/relay/v1/connect"
	// SessionHeader names the Session, as NAMESPACE/NAME.
	SessionHeader = "Usher-Session"
	// SecretHeader holds the Session's secret. It is not Authorization, which
	// the API server's service proxy consumes.
	SecretHeader = "Usher-Session-Secret" //nolint:gosec // A name, not a credential.
	// HeldHeader lists the replicas that the command is already connected to.
	// Such a replica answers 409, and the command dials again.
	HeldHeader = "Usher-Held-Replicas"
	// MarkKey is the W3C baggage key that marks a dry run as a session's own.
	// The API server passes baggage on to the webhooks that it calls. The
	// value is one Mark, or several joined by dots.
	MarkKey = "usher-explain"

	// Heartbeat is the time between Roster frames.
	Heartbeat = time.Second
	// Silence is how long either end waits for a frame before it hangs up.
	Silence = 15 * time.Second

	// MaxGatewayFrameBytes has room for an update of the largest object.
	MaxGatewayFrameBytes = 32 << 20
	// MaxCommandFrameBytes has room for a patch that replaces the largest object.
	MaxCommandFrameBytes = 4 << 20
)

// SecretHash is what a Session stores of its secret.
func SecretHash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// Mark is the baggage value of a session's dry runs. Because it derives from
// the secret, nobody can listen for another's requests, and those who see it
// in passing learn nothing.
func Mark(secret string) string { return SecretHash("mark:" + secret) }

// Bucket is the key in Tally.latency for a call's duration.
func Bucket(d time.Duration) uint32 {
	return uint32(math.Ceil(4 * math.Log2(float64(max(d.Microseconds(), 1)))))
}

// BucketBound is the longest duration in a bucket.
func BucketBound(bucket uint32) time.Duration {
	return time.Duration(math.Exp2(float64(bucket)/4) * float64(time.Microsecond))
}
