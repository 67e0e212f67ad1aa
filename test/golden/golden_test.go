// Package golden pins what the gateway writes to a cluster: the webhook
// entries, the label guard and the statuses. It runs the real binary against a
// real API server, and imports none of the gateway's internals.
//
// A case is testdata/NAME.in.yaml, and what it leads to is NAME.out.yaml. The
// input's objects are applied in order, each with its status if it has one, and
// then a gateway starts. A namespace that an object lives in need not be listed.
// Creation times are whole seconds, so where age decides between two objects of
// one round, list them in the order of their names.
//
// A line that starts with "--- # Then" begins another round of edits, whose
// output has only what changed. Comments of these forms steer a round:
//
//	# show: entries guard statuses   what the output holds (first round only)
//	# flags: --label-guard=false     more flags for `usher serve` (first round only)
//	# gateway: restart               the gateway is away while the round is applied
//	# plugin: up                     the stock checks are served at PLUGIN_ADDRESS
//	# plugin: down                   nothing listens there, as at the start
//
// To write the outputs anew, and then read the difference:
//
//	go test ./test/golden -update
package golden

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/usher-gateway/usher/test/harness"
)

var update = flag.Bool("update", false, "write testdata/*.out.yaml from what the gateway does")

const (
	// An output must last for a while, so that one which the gateway only
	// passes through does not count. With no golden file to wait for, it must
	// outlast the gateway's first retries too.
	holdToPass   = 300 * time.Millisecond
	holdToUpdate = 3 * time.Second
)

func TestGolden(t *testing.T) {
	inputs, err := filepath.Glob("testdata/*.in.yaml")
	if err != nil || len(inputs) == 0 {
		t.Fatalf("no inputs in testdata: %v", err)
	}
	env := harness.StartCluster(t, harness.Options{GatewayArgs: []string{"--stock-plaintext", "--shutdown-delay=0s"}})
	serveStockChecks(t, "stock", env.StockAddress)
	for _, input := range inputs {
		base := strings.TrimSuffix(input, ".in.yaml")
		t.Run(filepath.Base(base), func(t *testing.T) { runCase(t, env, input, base+".out.yaml") })
	}
}

func runCase(t *testing.T, env *harness.Env, input, output string) {
	c := newCluster(t, env)
	rounds := readRounds(t, input)
	golden := make([]string, len(rounds))
	if !*update {
		if golden = splitRounds(readFile(t, output)); len(golden) != len(rounds) {
			t.Fatalf("%s has %d rounds, and its input has %d", output, len(golden), len(rounds))
		}
	}

	var before []document
	for i, r := range rounds {
		c.play(t, r)
		var after []document
		got := waitForOutput(t, golden[i], func() (text string, err error) {
			after, err = c.written(t.Context(), rounds[0].show)
			return r.heading + changes(before, after), err
		})
		before, golden[i] = after, got
	}
	if *update {
		if err := os.WriteFile(output, []byte(strings.Join(golden, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// waitForOutput waits until read keeps returning want, or with -update until it
// keeps returning anything, and returns that.
func waitForOutput(t *testing.T, want string, read func() (string, error)) string {
	t.Helper()
	hold := holdToPass
	if *update {
		hold = holdToUpdate
	}
	last, since := "", time.Now()
	harness.Eventually(t, func() error {
		got, err := read()
		if err != nil || got != last {
			last, since = got, time.Now()
		}
		switch {
		case err != nil:
			return err
		case !*update && got != want:
			return fmt.Errorf("the output differs (-want +got):\n%s", cmp.Diff(strings.Split(want, "\n"), strings.Split(got, "\n")))
		case time.Since(since) < hold:
			return errors.New("the output keeps changing")
		}
		return nil
	})
	return last
}
