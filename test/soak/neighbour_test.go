package soak

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

// neighbourGoal is the most that a neighbour may multiply a healthy tenant's p99 by.
const neighbourGoal = 1.2

// A phase is one state of the neighbour's plugin.
type phase struct {
	name   string
	delay  time.Duration
	frozen bool

	// viaAPI is what the healthy tenant's users see. direct is the gateway's own
	// part, in which the API server's time cannot hide a change.
	viaAPI, direct []time.Duration
	// resident is the most memory that replica0 had at the end of a turn.
	resident float64
	// cpu is the seconds that both replicas used in all turns.
	cpu float64
	// neighbour counts what the neighbour got, to show that the state held.
	neighbour *tally
}

// measureNeighbours times the tenant steady while the tenant closed suffers.
// The phases take turns, so that the machine's drift falls on all alike, and the
// usual one is measured twice, to show the noise.
func (w *world) measureNeighbours(t *testing.T, rounds, rate int, length time.Duration, healthy *tally) []*phase {
	phases := []*phase{
		{name: "healthy"},
		{name: "hangs, and passes its probe", delay: time.Hour},
		{name: "frozen", frozen: true},
		{name: "answers just inside its timeout", delay: timeout * 9 / 10},
		{name: "healthy, measured again"},
	}
	for _, p := range phases {
		p.neighbour = newTally()
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for range rounds {
		for _, i := range random.Perm(len(phases)) {
			p := phases[i]
			w.inflict(t, fault{excuses: closedPlugin, run: func(t *testing.T, _ time.Duration) {
				if p.frozen {
					w.plugins[closedPlugin].Freeze()
					defer w.plugins[closedPlugin].Thaw()
				}
				w.runPhase(t, p, random, rate, length, healthy)
			}}, 0)
		}
	}
	return phases
}

// runPhase sends each tenant's requests on a fixed schedule, whether or not the
// earlier ones have been answered. One in three goes through the API server.
func (w *world) runPhase(t *testing.T, p *phase, random *rand.Rand, rate int, length time.Duration, healthy *tally) {
	var timed, others sync.WaitGroup
	noisy, quiet := context.WithCancel(t.Context())
	defer others.Wait()
	defer quiet()

	ways := []part{front, replica0, replica1}
	latencies := make([]time.Duration, int(length.Seconds()*float64(rate)))
	p.cpu -= w.cpuSeconds(t)
	start, gap := time.Now(), time.Second/time.Duration(rate)
	for i := range latencies {
		via := ways[i%len(ways)]
		time.Sleep(time.Until(start.Add(time.Duration(i) * gap)))
		timed.Go(func() {
			sent := time.Now()
			w.check(t.Context(), question{team: steady, via: via}, object{padding: 1 << 10}, healthy)
			latencies[i] = time.Since(sent)
		})
		// At a random point of the gap, so that the two neither always meet nor never.
		time.Sleep(time.Until(start.Add(time.Duration(i)*gap + time.Duration(random.Int64N(int64(gap))))))
		others.Go(func() {
			w.check(noisy, question{team: closed, via: via}, object{padding: 1 << 10, annotations: fmt.Sprintf(`"delay":%q`, p.delay)}, p.neighbour)
		})
	}
	timed.Wait()
	p.cpu += w.cpuSeconds(t)
	p.resident = max(p.resident, w.measure(t).resident)
	for i, latency := range latencies {
		if ways[i%len(ways)] == front {
			p.viaAPI = append(p.viaAPI, latency)
		} else {
			p.direct = append(p.direct, latency)
		}
	}
}

func (w *world) cpuSeconds(t *testing.T) (seconds float64) {
	for _, replica := range w.replicas {
		seconds += replica.Metrics(t).Sum("process_cpu_seconds_total")
	}
	return seconds
}

// percentile is in milliseconds.
func percentile(latencies []time.Duration, percent int) float64 {
	slices.Sort(latencies)
	return latencies[(len(latencies)-1)*percent/100].Seconds() * 1000
}

func printNeighbours(out io.Writer, phases []*phase, rate int) {
	cells := func(latencies, usual []time.Duration) string {
		ratio, note := percentile(latencies, 99)/percentile(usual, 99), ""
		if ratio > neighbourGoal {
			note = " (missed)"
		}
		return fmt.Sprintf("%.2f, %.2f ms | %.2f%s", percentile(latencies, 50), percentile(latencies, 99), ratio, note)
	}
	usual := phases[0]
	fmt.Fprintf(out, "\nA healthy tenant's latency, with it and its neighbour each at %d requests a second. Samples a row: %d and %d.\n\n", rate, len(usual.viaAPI), len(usual.direct))
	fmt.Fprint(out, "| The neighbour's plugin | Through the API server: p50, p99 | p99 ratio | Straight to a replica: p50, p99 | p99 ratio ",
		"| The neighbour's requests: admitted, refused | Resident memory | Gateway CPU ratio |\n|---|--:|--:|--:|--:|--:|--:|--:|\n")
	for _, p := range phases {
		fmt.Fprintf(out, "| %s | %s | %s | %d, %d | %.1f MiB | %.2f |\n", p.name, cells(p.viaAPI, usual.viaAPI), cells(p.direct, usual.direct),
			p.neighbour.count(admitted), p.neighbour.count(failedClosed), p.resident, p.cpu/usual.cpu)
	}
}
