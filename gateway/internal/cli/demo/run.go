package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

const welcome = `
Usher is running. In another terminal:

  export KUBECONFIG=%[1]s
  %[2]s get tenants,validators -A
  %[2]s apply -f %[3]s/arena.yaml
  usher status

Metrics:       %[4]s/metrics
Decision log:  %[3]s/gateway.out
Other logs:    %[3]s/*.log

Ctrl-C stops it all and removes those files.
`

func run(ctx context.Context, out io.Writer, o options) (err error) {
	ctrllog.SetLogger(logr.Discard())
	// A closed terminal or pipe must clean up as Ctrl-C does.
	ctx, stopSignals := signal.NotifyContext(ctx, syscall.SIGHUP, syscall.SIGPIPE)
	defer stopSignals()
	running, fail := context.WithCancelCause(ctx)
	defer fail(nil)

	s := &stack{options: o, out: out, fail: fail}
	defer func() {
		switch {
		case ctx.Err() != nil:
			err = nil // The user asked for it, so what it cut short is no fault.
		case running.Err() != nil:
			err = context.Cause(running)
		}
		err = errors.Join(err, s.stop())
	}()
	if err := s.start(running); err != nil {
		return err
	}
	if o.tour {
		return tour(running, out, s)
	}
	fmt.Fprintf(out, welcome, s.cluster.Kubeconfig, s.cluster.Programs.Kubectl, s.cluster.Dir, s.opsURL)
	if o.traffic {
		fmt.Fprintln(out)
		return sendTraffic(running, out, s.cluster.Config, defaultRate)
	}
	<-running.Done()
	return nil
}
