package relay

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// figures counts outcomes for one `usher status --watch`, between two frames.
// It is kept by connection because a team sees the platform's validators only
// as far as they ran in that team's namespaces.
type figures struct {
	mu      sync.Mutex
	tallies map[[2]string]*tunnelv1.Tally
}

func (f *figures) add(v view, record *decision.Record) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for i := range record.Outcomes {
		o := &record.Outcomes[i]
		if o.Exemption != "" || !v.shows(o.Tenant, record.Owner, record.Namespace) {
			continue
		}
		key := [2]string{o.Tenant, o.Validator}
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
			tally.Latency[tunnelv1.Bucket(time.Duration(o.Duration))]++
		}
		if o.Result == decision.Deny {
			tally.Denials++
		}
		if failure := o.Error; failure != nil {
			tally.Errors++
			tally.LastError = failure.Kind.Reason()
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
