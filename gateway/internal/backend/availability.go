package backend

import (
	"cmp"
	"maps"
	"slices"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// State says whether a backend answers.
type State int

// The states.
const (
	// Unknown lasts until the first probe ends.
	Unknown State = iota
	Available
	Unavailable
)

// The reasons of an Availability.
const (
	ReasonProbing     = "Probing"
	ReasonAnswering   = "Answering"
	ReasonUnreachable = "Unreachable"
	ReasonNoEndpoints = "NoEndpoints"
	ReasonBreakerOpen = "BreakerOpen"
)

// Availability is what a validator's Available condition says. The same fault
// always gives the same message, so that the status is not rewritten.
type Availability struct {
	State           State
	Reason, Message string
}

// Availability is what this replica last learned of the validator's backend.
// It opens no connection.
func (p *Pool) Availability(v *policy.Validator) Availability {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.connections[p.options.targetOf(v)]
	if c == nil {
		return unprobed()
	}
	if b := c.breakers[v.Tenant.Name]; b != nil {
		if refusal := b.refusal.Load(); refusal != nil {
			return Availability{State: Unavailable, Reason: ReasonBreakerOpen, Message: refusal.Message}
		}
	}
	return *c.health.Load()
}

func unprobed() Availability {
	return Availability{State: Unknown, Reason: ReasonProbing, Message: "the backend has not been probed yet"}
}

// BreakerState describes one tenant's backend, for metrics.
type BreakerState struct {
	// Backend is "stock", "namespace/service:port" or the address.
	Tenant, Backend string
	Open            bool
	// Opened counts the times that the breaker has opened.
	Opened uint64
	// Up is false if the last probe failed.
	Up bool
}

// Breakers describes the backends in force, ordered by tenant and backend.
// Those that differ only in protocol or TLS are listed as one.
func (p *Pool) Breakers() []BreakerState {
	merged := map[[2]string]BreakerState{}
	p.mu.Lock()
	for _, c := range p.connections {
		if !c.inForce {
			continue
		}
		name, up := c.target.String(), c.health.Load().State != Unavailable
		for tenant, b := range c.breakers {
			other, found := merged[[2]string{tenant, name}]
			merged[[2]string{tenant, name}] = BreakerState{
				Tenant: tenant, Backend: name,
				Open: other.Open || b.refusal.Load() != nil, Opened: other.Opened + b.opened.Load(), Up: up && (other.Up || !found),
			}
		}
	}
	p.mu.Unlock()
	return slices.SortedFunc(maps.Values(merged), func(a, b BreakerState) int {
		return cmp.Or(cmp.Compare(a.Tenant, b.Tenant), cmp.Compare(a.Backend, b.Backend))
	})
}
