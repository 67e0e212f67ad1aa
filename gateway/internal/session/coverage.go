package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/wake"
)

// Coverage says which replicas a command reaches. The lists are sorted by name.
type Coverage struct {
	Connected []*Replica
	// Names are those of Connected.
	Names, Missing []string
	// err is why the last attempt to connect failed.
	err error
}

// Any says whether some replica is reached.
func (c Coverage) Any() bool { return len(c.Connected) > 0 }

// Complete says whether every replica is reached.
func (c Coverage) Complete() bool { return c.Any() && len(c.Missing) == 0 }

// Count says how many replicas are reached, as in "1 of 2 gateway replicas".
func (c Coverage) Count() string {
	if !c.Any() {
		return "no gateway replica"
	}
	return fmt.Sprintf("%d of %d gateway replicas", len(c.Connected), len(c.Connected)+len(c.Missing))
}

// Gap names what is not reached, and why.
func (c Coverage) Gap() string {
	return fmt.Sprintf("cannot reach %s: %v", cmp.Or(strings.Join(c.Missing, ", "), "the gateway"), cmp.Or(c.err, errors.New("no answer yet")))
}

// Coverage returns the replicas that are connected, and those that they name and that are not.
func (g *Gateway) Coverage() Coverage {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := Coverage{Names: slices.Sorted(maps.Keys(g.replicas)), err: g.lastErr}
	for _, name := range c.Names {
		c.Connected = append(c.Connected, g.replicas[name])
		c.Missing = append(c.Missing, g.replicas[name].known...)
	}
	slices.Sort(c.Missing)
	c.Missing = slices.DeleteFunc(slices.Compact(c.Missing), func(name string) bool { return g.replicas[name] != nil })
	return c
}

// Await returns the Coverage once it is enough, or after limit.
func (g *Gateway) Await(limit time.Duration, enough func(Coverage) bool) Coverage {
	ctx, cancel := context.WithTimeout(g.ctx, limit)
	defer cancel()
	for {
		if c := g.Coverage(); enough(c) || !wake.Pause(ctx, 5*time.Millisecond) {
			return c
		}
	}
}
