package relay

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/baggage"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const (
	// maxArrivals has room for a mutation, its repeat and the validation, twice
	// over: the API server retries a patch that meets a conflict.
	maxArrivals = 6
	// auditWait is how long a Question waits for Audit-mode calls, which end
	// after the answer has gone. It is above the longest timeout.
	auditWait = 30 * time.Second
)

// capture collects the reviews of one `usher explain`. They are the API
// server's own calls about the command's own dry runs: the relay never makes
// up a review, so a command can neither forge one nor overhear another's.
type capture struct {
	mark string

	mu       sync.Mutex
	arrivals []*arrival
}

// arrival is a call from the API server that bears a capture's mark.
type arrival struct {
	snapshot *policy.Snapshot
	view     view
	once     sync.Once
	done     chan struct{}
	// sheet is read after done. It is nil if the edge refused the call.
	sheet *sheet
}

// Mark returns edge with the recognition of `usher explain`'s dry runs.
func (r *Relay) Mark(edge http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		a := r.arrive(req)
		if a == nil {
			edge.ServeHTTP(w, req)
			return
		}
		req = req.Clone(engine.WithRequester(req.Context(), a.observe))
		// Plugins have no use for the mark.
		req.Header.Del("Baggage")
		status := &statusWriter{ResponseWriter: w, code: http.StatusOK}
		edge.ServeHTTP(status, req)
		if status.code != http.StatusOK {
			a.observe(nil)
		}
	})
}

func (r *Relay) arrive(req *http.Request) *arrival {
	explainers := r.peers.Load().explainers
	if len(explainers) == 0 || req.Method != http.MethodPost {
		return nil
	}
	// Baggage that cannot be read holds no mark.
	bag, _ := baggage.Parse(req.Header.Get("Baggage"))
	var p *peer
	for mark := range strings.SplitSeq(bag.Member(tunnelv1.MarkKey).Value(), ".") {
		p = cmp.Or(p, explainers[mark])
	}
	if p == nil {
		return nil
	}
	a := &arrival{snapshot: r.opts.Snapshot(), view: p.grant.Load().view, done: make(chan struct{})}
	c := p.capture
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.arrivals = append(c.arrivals, a); len(c.arrivals) > maxArrivals {
		c.arrivals = slices.Delete(c.arrivals, 0, 1)
	}
	return a
}

// observe ends the arrival, with its report or with none.
func (a *arrival) observe(report *decision.Report) {
	a.once.Do(func() {
		if report != nil {
			a.sheet = newSheet(a.snapshot, a.view, report.Phase, report.Review, report.Start)
			a.sheet.record(report)
		}
		close(a.done)
	})
}

// take returns the calls since the last take, once they have ended.
func (c *capture) take(ctx context.Context) []*arrival {
	c.mu.Lock()
	arrivals := c.arrivals
	c.arrivals = nil
	c.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, auditWait)
	defer cancel()
	for _, a := range arrivals {
		select {
		case <-a.done:
		case <-ctx.Done():
			a.observe(nil)
		}
	}
	return arrivals
}

type statusWriter struct {
	http.ResponseWriter
	code int
}

func (w *statusWriter) WriteHeader(code int) {
	w.code = code
	w.ResponseWriter.WriteHeader(code)
}

// Unwrap lets the edge set its deadlines.
func (w *statusWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
