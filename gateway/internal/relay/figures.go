package relay

import (
	"maps"
	"slices"
	"sync"

	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// figures counts outcomes for one `usher status --watch`, between two frames.
// It is kept by connection because a team sees the platform's validators only
// as far as they ran in that team's namespaces.
type figures struct {
	mu      sync.Mutex
	tallies map[[2]string]*tunnelv1.Tally
}

func (f *figures) add(v view, report *engine.Report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range report.Outcomes {
		o := &report.Outcomes[i]
		if o.Exemption != "" || !v.shows(o.Tenant, report.Owner, report.Review.Namespace) {
			continue
		}
		key := [2]string{o.Tenant, o.Name}
		tally := f.tallies[key]
		if tally == nil {
			if f.tallies == nil {
				f.tallies = map[[2]string]*tunnelv1.Tally{}
			}
			tally = &tunnelv1.Tally{Validator: o.ID(), Latency: map[uint32]uint64{}}
			f.tallies[key] = tally
		}
		tally.Calls++
		if o.Called {
			tally.Latency[tunnelv1.Bucket(o.Duration)]++
		}
		if o.Verdict == verdict.Deny {
			tally.Denials++
		}
		if failure := o.Failure; failure != nil {
			tally.Errors++
			tally.LastError = camel(string(failure.Kind))
		}
	}
}

// take returns the counts so far and starts afresh. A nil f has none.
func (f *figures) take() *tunnelv1.GatewayFrame {
	if f == nil {
		return nil
	}
	f.mu.Lock()
	tallies := f.tallies
	f.tallies = nil
	f.mu.Unlock()
	return &tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_Figures{
		Figures: &tunnelv1.Figures{Tallies: slices.Collect(maps.Values(tallies))},
	}}
}
