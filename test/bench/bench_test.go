// Package bench compares Usher with other ways to admit a Pod, against one real
// API server. `make bench` runs it. It reads /proc, so it needs Linux.
package bench

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/usher-gateway/usher/test/harness"
)

var (
	rounds   = flag.Int("rounds", 5, "how often each set-up is measured")
	duration = flag.Duration("duration", 2*time.Second, "the length of one measurement")
	only     = flag.String("only", "", "a regular expression for the set-ups to run, and the parts "+partSizes+" and "+partScale)
	out      = flag.String("out", "", "a directory for results.md, results.json and chart.svg")
)

const (
	partSizes = "sizes"
	partScale = "scale"
	// busy is the number of clients at which the targets are stated.
	busy = 16
)

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, time.Now().Format("15:04:05 ")+format+"\n", args...)
}

// BenchmarkAdmission is the whole comparison. It ignores b.N: run it with -benchtime=1x.
func BenchmarkAdmission(b *testing.B) {
	wanted := regexp.MustCompile(*only)
	w := newWorld(b)
	r := newResults()

	setups := slices.DeleteFunc(w.setups(), func(s setup) bool { return s.name != floor && !wanted.MatchString(s.name) })
	w.interleave(r, setups, work{"pod", w.pod(0), 1}, work{"pod", w.pod(0), busy})
	if wanted.MatchString(partSizes) {
		pair := slices.DeleteFunc(w.setups(), func(s setup) bool { return s.name != floor && s.name != usherOne })
		w.interleave(r, pair, work{"100 KB", w.pod(100_000), busy}, work{"1 MB", w.pod(1_000_000), busy})
	}
	if wanted.MatchString(partScale) {
		w.scale(r)
	}

	r.summarise()
	fmt.Print(r.markdown())
	if *out != "" {
		if err := r.write(*out); err != nil {
			b.Fatal(err)
		}
	}
}

// interleave measures every set-up once a round, each alone in the API server.
// The order turns with the rounds, so that drift favours none.
func (w *world) interleave(r *results, setups []setup, works ...work) {
	for round := range *rounds {
		for i := range setups {
			s := setups[(i+round)%len(setups)]
			remove := s.install()
			w.prove(s)
			for _, job := range works {
				m := w.measure(s, job)
				r.add(s.name, job, m)
				progress("round %d, %s, %s at %d: %.0f/s", round+1, s.name, job.name, job.clients, m.Throughput)
			}
			remove()
			w.env.WaitAllowed(w.b, w.badPod(0))
		}
	}
}

// prove shows that each of a set-up's ten policies denies a Pod that only it
// forbids, or for the floor that its webhook is called.
func (w *world) prove(s setup) {
	switch s.name {
	case none:
	case floor:
		calls := func() float64 {
			return w.env.APIServerMetrics(w.b).Sum("apiserver_admission_webhook_request_total", `name="nothing.bench.example.com"`, `code="200"`)
		}
		before := calls()
		harness.Eventually(w.b, func() error {
			if w.env.WaitAllowed(w.b, w.badPod(0)); calls() == before {
				return errors.New("the API server does not call the empty webhook")
			}
			return nil
		})
	default:
		for i := range policies {
			w.env.WaitDenied(w.b, w.badPod(i), policyName(i))
		}
	}
}
