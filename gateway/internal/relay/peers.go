package relay

import (
	"fmt"
	"slices"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// maxPeers bounds one tenant's connections of one purpose to one replica, so
// that no tenant can use up another's.
const maxPeers = 16

// peers are the connected commands, indexed for the paths that reviews take.
// It is never changed once it is stored.
type peers struct {
	all        []*peer
	tunnels    map[registrationKey]*peer
	explainers map[string]*peer
	watchers   []*peer
}

func index(all []*peer) *peers {
	set := &peers{all: all, tunnels: map[registrationKey]*peer{}, explainers: map[string]*peer{}}
	for _, p := range all {
		switch {
		case p.ended.Load() != nil:
		case p.tunnel != nil:
			set.tunnels[p.tunnel.key] = p
		case p.capture != nil:
			set.explainers[p.capture.mark] = p
		case p.figures != nil:
			set.watchers = append(set.watchers, p)
		}
	}
	return set
}

// join admits p. A validator has one tunnel, and the newer Session gets it.
func (r *Relay) join(p *peer) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	current := r.peers.Load()
	g := p.grant.Load()
	alike := 0
	for _, other := range current.all {
		if o := other.grant.Load(); o.view.tenant == g.view.tenant && o.session.Spec.Purpose == g.session.Spec.Purpose {
			alike++
		}
	}
	if alike >= maxPeers {
		return fmt.Errorf("your tenant already has %d such connections to this replica: end one", maxPeers)
	}
	if p.tunnel != nil {
		if older := current.tunnels[p.tunnel.key]; older != nil {
			supersede(older, p)
		}
	}
	r.peers.Store(index(append(slices.Clone(current.all), p)))
	return nil
}

func supersede(held, next *peer) {
	const message = "another `usher dev` has taken this tunnel over"
	switch a, b := held.grant.Load().session, next.grant.Load().session; {
	case a.UID == b.UID:
		// The same command, which has given its earlier connection up.
		held.end("")
	case newer(a, b):
		next.end(message)
	default:
		held.end(message)
	}
}

// newer orders Sessions the same way on every replica, whichever of them
// reached it first. Creation times have only whole seconds.
func newer(a, b *v1alpha1.Session) bool {
	if order := a.CreationTimestamp.Compare(b.CreationTimestamp.Time); order != 0 {
		return order > 0
	}
	return a.UID > b.UID
}

func (r *Relay) leave(p *peer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.peers.Store(index(slices.DeleteFunc(slices.Clone(r.peers.Load().all), func(other *peer) bool { return other == p })))
}
