package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

const (
	defaultRate = 10
	maxRate     = 1000
	// maxInFlight bounds the backlog while the API server is slow.
	maxInFlight = 256
)

func trafficCommand() *cobra.Command {
	var (
		kubeconfig string
		rate       float64
		duration   time.Duration
	)
	cmd := &cobra.Command{
		Use:   "traffic --kubeconfig FILE",
		Short: "Send the demo's tenants a steady mix of requests",
		Long: `Send dry-run requests that are allowed, denied, warned of, audited, exempt and
mutated, and some to the payments team's slow and failing plugin. Nothing is
stored. The cluster needs 'usher demo setup' first.`,
		Example: `  usher demo traffic --kubeconfig throwaway.yaml
  usher demo traffic --kubeconfig throwaway.yaml --rate 20 --duration 5m`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !(rate >= 0.01 && rate <= maxRate) {
				return fmt.Errorf("--rate must be from 0.01 to %d", maxRate)
			}
			if duration < 0 {
				return errors.New("--duration cannot be negative")
			}
			config, err := loadKubeconfig(kubeconfig)
			if err != nil {
				return err
			}
			ctx := cmd.Context()
			if err := checkSetUp(ctx, config); err != nil {
				return err
			}
			if duration > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, duration)
				defer cancel()
			}
			return sendTraffic(ctx, cmd.OutOrStdout(), config, rate)
		},
	}
	bindKubeconfig(cmd, &kubeconfig)
	cmd.Flags().Float64Var(&rate, "rate", defaultRate, "requests a second")
	cmd.Flags().DurationVar(&duration, "duration", 0, "how long to send (default: until Ctrl-C)")
	return cmd
}

func checkSetUp(ctx context.Context, config *rest.Config) error {
	c, err := dynamic.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err = c.Resource(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}).Get(ctx, "payments-policy", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return errors.New("the cluster lacks the demo's tenants: run `usher demo setup` on it first")
	}
	if err != nil {
		return fmt.Errorf("looking for the demo's tenants: %w", err)
	}
	return nil
}

// tally counts answers since the start.
type tally struct{ allowed, denied, failed, unsent atomic.Int64 }

func (t *tally) count(err error) {
	switch {
	case err == nil:
		t.allowed.Add(1)
	case apierrors.IsInvalid(err), apierrors.IsForbidden(err):
		t.denied.Add(1)
	default:
		t.failed.Add(1)
	}
}

func (t *tally) String() string {
	return fmt.Sprintf("Traffic so far: %d allowed, %d denied, %d failed, %d not sent for a backlog",
		t.allowed.Load(), t.denied.Load(), t.failed.Load(), t.unsent.Load())
}

// sendTraffic goes round the mix until ctx ends. Its pace does not depend on
// the answers, so a slow tenant does not thin out the others' requests.
func sendTraffic(ctx context.Context, out io.Writer, config *rest.Config, rate float64) error {
	c, err := dynamic.NewForConfig(config)
	if err != nil {
		return fmt.Errorf("connecting to the API server: %w", err)
	}
	mix, err := trafficMix()
	if err != nil {
		return err
	}
	pace, report := time.NewTicker(time.Duration(float64(time.Second)/rate)), time.NewTicker(10*time.Second)
	defer pace.Stop()
	defer report.Stop()

	var (
		answers  tally
		inFlight sync.WaitGroup
		slots    = make(chan struct{}, maxInFlight)
	)
	for sent := 0; ; {
		select {
		case <-ctx.Done():
			inFlight.Wait()
			fmt.Fprintln(out, &answers)
			return nil
		case <-report.C:
			fmt.Fprintln(out, &answers)
		case <-pace.C:
			if len(slots) == cap(slots) {
				answers.unsent.Add(1)
				continue
			}
			slots <- struct{}{}
			r := mix[sent%len(mix)]
			sent++
			inFlight.Go(func() {
				defer func() { <-slots }()
				if err := r.send(ctx, c); ctx.Err() == nil {
					answers.count(err)
				}
			})
		}
	}
}
