package cluster

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// gateSlots is how many tenants may ask one backend at once.
const gateSlots = 8

// gateKey is a backend as tenants share it. Specs that wait for their answer
// have a gate of their own, so they never queue behind a new leader's survey.
type gateKey struct {
	backend          policy.Backend
	cluster, awaited bool
}

func gateOf(v *policy.Validator, awaited bool) gateKey {
	key := gateKey{v.Backend, v.Backend.Stock && v.Tenant.Cluster, awaited}
	if key.backend.Address != "" {
		key.backend.Namespace = ""
	}
	return key
}

// A gate keeps hundreds of tenants' questions from reaching the stock server
// at once, where they would crowd out its reviews and its probes.
type gate struct {
	slots    chan struct{}
	answered atomic.Int64
	// users is guarded by the mutex of questions.
	users int
}

// enter waits for a slot, for as long as the backend answers somebody. The
// caller must leave if it returns true.
func (g *gate) enter(ctx context.Context) bool {
	for {
		before := g.answered.Load()
		patience := time.Now().Add(askTimeout)
		select {
		case g.slots <- struct{}{}:
			if g.answered.Load() == before && !time.Now().Before(patience) {
				g.leave() // The slot is free only because its last call timed out.
				return false
			}
			return true
		case <-ctx.Done():
			return false
		case <-time.After(time.Until(patience)):
			if g.answered.Load() == before {
				return false
			}
		}
	}
}

func (g *gate) leave() { <-g.slots }
