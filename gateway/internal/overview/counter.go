package overview

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/session"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// Counter is the gateway's end of Watch, and an engine.Observer.
type Counter struct {
	watchers *session.Service[*watcher]
}

// NewCounter returns a Counter, and has it serve the server's Sessions for watching.
func NewCounter(server *session.Server) *Counter {
	return &Counter{session.Register(server, v1alpha1.PurposeWatch, func(conn *session.Conn) *watcher {
		return &watcher{conn: conn, tallies: map[[2]string]*tunnelv1.Tally{}}
	})}
}

// Observe counts a review's outcomes for each connected command.
func (c *Counter) Observe(_ context.Context, record *decision.Record) {
	for _, w := range c.watchers.Handlers() {
		w.count(w.conn.Viewer(), record)
	}
}

// watcher counts for one command, between two heartbeats. Each has its own counts,
// because a team sees the platform's validators only as far as they ran in its namespaces.
type watcher struct {
	conn *session.Conn

	mu sync.Mutex
	// tallies are keyed by tenant and validator.
	tallies map[[2]string]*tunnelv1.Tally
}

func (w *watcher) count(viewer decision.Viewer, record *decision.Record) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i := range record.Outcomes {
		o := &record.Outcomes[i]
		if o.Result == decision.Exempt || !viewer.SeesOutcome(o.Tenant, record.Owner, record.Namespace) {
			continue
		}
		key := [2]string{o.Tenant, o.Validator}
		if w.tallies[key] == nil {
			w.tallies[key] = &tunnelv1.Tally{Validator: o.ID(), Latency: map[uint32]uint64{}}
		}
		tally := w.tallies[key]
		tally.Calls++
		if o.Called {
			tally.Latency[tunnelv1.Bucket(time.Duration(o.Duration))]++
		}
		if o.Result == decision.Deny {
			tally.Denials++
		}
		if o.Error != nil {
			tally.Errors++
			tally.LastError = o.Error.Kind.Reason()
		}
	}
}

// Heartbeat returns the counts so far, and starts afresh.
func (w *watcher) Heartbeat() *tunnelv1.GatewayFrame {
	w.mu.Lock()
	defer w.mu.Unlock()
	defer clear(w.tallies)
	return &tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_Figures{Figures: &tunnelv1.Figures{Tallies: slices.Collect(maps.Values(w.tallies))}}}
}

// Receive ignores the frame, since a command that watches asks nothing.
func (*watcher) Receive(context.Context, *tunnelv1.CommandFrame) *tunnelv1.GatewayFrame { return nil }
