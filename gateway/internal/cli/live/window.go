package live

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const windowLength = 30 * time.Second

// watchReport says what the figures of `usher status --watch` cover.
type watchReport struct {
	Time          time.Time `json:"time"`
	WindowSeconds float64   `json:"windowSeconds"`
	Replicas      []string  `json:"replicas"`
	Unreached     []string  `json:"unreached,omitempty"`
	summary       string
}

// figuresReport sums up one validator's window, over all replicas.
type figuresReport struct {
	Calls     uint64  `json:"calls"`
	PerSecond float64 `json:"perSecond"`
	// Denials include the would-be ones of Warn and Audit.
	Denials uint64 `json:"denials"`
	Errors  uint64 `json:"errors"`
	// P99Seconds is a bucket's bound, so at most 19% above the true value.
	P99Seconds float64 `json:"p99Seconds"`
	LastError  string  `json:"lastError,omitempty"`
}

// window keeps the replicas' recent figures.
type window struct {
	mu      sync.Mutex
	since   time.Time
	samples []sample
}

type sample struct {
	at      time.Time
	tallies []*tunnelv1.Tally
}

func (w *window) receive(_ *replica, frame *tunnelv1.GatewayFrame) {
	if figures := frame.GetFigures(); figures != nil {
		w.add(time.Now(), figures.GetTallies())
	}
}

func (w *window) add(now time.Time, tallies []*tunnelv1.Tally) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		// The first frame already covers one beat.
		w.since = now.Add(-tunnelv1.Heartbeat)
	}
	w.samples = slices.DeleteFunc(w.samples, func(s sample) bool { return now.Sub(s.at) >= windowLength })
	w.samples = append(w.samples, sample{now, tallies})
}

// sum returns the figures by validator, and the time that they cover.
func (w *window) sum(now time.Time) (map[string]*figuresReport, time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.samples) == 0 {
		return nil, 0
	}
	covered := min(w.samples[len(w.samples)-1].at.Sub(w.since), windowLength)
	sums, latencies := map[string]*figuresReport{}, map[string]map[uint32]uint64{}
	for _, s := range w.samples {
		if now.Sub(s.at) >= windowLength {
			continue
		}
		for _, tally := range s.tallies {
			id := tally.GetValidator()
			if sums[id] == nil {
				sums[id], latencies[id] = &figuresReport{}, map[uint32]uint64{}
			}
			f := sums[id]
			f.Calls += tally.GetCalls()
			f.Denials += tally.GetDenials()
			f.Errors += tally.GetErrors()
			f.LastError = cmp.Or(tally.GetLastError(), f.LastError)
			for bucket, n := range tally.GetLatency() {
				latencies[id][bucket] += n
			}
		}
	}
	for id, f := range sums {
		f.PerSecond, f.P99Seconds = float64(f.Calls)/covered.Seconds(), p99(latencies[id]).Seconds()
	}
	return sums, covered
}

func p99(latency map[uint32]uint64) time.Duration {
	var total, seen uint64
	for _, n := range latency {
		total += n
	}
	for _, bucket := range slices.Sorted(maps.Keys(latency)) {
		if seen += latency[bucket]; seen*100 >= total*99 {
			return tunnelv1.BucketBound(bucket)
		}
	}
	return 0
}

// withFigures returns a copy of r with the window's figures.
func (r *statusReport) withFigures(w *window, c coverage, now time.Time) *statusReport {
	sums, covered := w.sum(now)
	out := *r
	out.Watch = &watchReport{Time: now, WindowSeconds: covered.Seconds(), Replicas: []string{}, Unreached: c.missing, summary: c.String()}
	for _, replica := range c.connected {
		out.Watch.Replicas = append(out.Watch.Replicas, replica.name)
	}
	slices.Sort(out.Watch.Replicas)
	if !c.complete() {
		out.Watch.summary += "; " + c.gap()
	}
	out.Validators = slices.Clone(r.Validators)
	for i := range out.Validators {
		v := &out.Validators[i]
		v.Figures = cmp.Or(sums[v.id()], &figuresReport{})
	}
	for i := range out.Validators {
		delete(sums, out.Validators[i].id())
	}
	// What remains are validators that the user cannot read, such as the platform's.
	for id, figures := range sums {
		tenant, name, _ := strings.Cut(id, "/")
		out.Validators = append(out.Validators, validatorReport{Tenant: tenant, Name: name, Figures: figures})
	}
	slices.SortStableFunc(out.Validators, byID)
	return &out
}
