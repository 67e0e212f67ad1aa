package telemetry

import (
	"math/rand/v2"

	"github.com/usher-gateway/usher/gateway/internal/decision"
)

// decisionLog writes one line for each review.
type decisionLog struct {
	queue *lineQueue
	// sample is the share of uneventful reviews that are written.
	sample  float64
	replica string
}

func (d *decisionLog) write(r *decision.Record) {
	if d.sample < 1 && uneventful(r) && rand.Float64() >= d.sample { //nolint:gosec // Sampling needs no secrecy.
		return
	}
	own := *r
	own.Replica = d.replica
	line, err := own.Line()
	if err != nil {
		d.queue.dropped.Add(1)
		return
	}
	_, _ = d.queue.Write(line) // It never fails.
}

// uneventful reports whether a review was allowed with nothing denied, failed or relaxed.
func uneventful(r *decision.Record) bool {
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		if o.Result == decision.Deny || o.Result == decision.Error || o.Exemption != "" || o.BreakGlass != "" || o.Excused > 0 {
			return false
		}
	}
	return r.Decision == decision.Allowed && r.Error == nil
}
