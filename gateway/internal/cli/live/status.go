package live

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
)

// relistEvery spares the API server a list of every validator for each screen.
const relistEvery = 5 * time.Second

type statusOptions struct {
	cluster  *clusterFlags
	output   *command.Output
	watch    bool
	interval time.Duration
}

func newStatus() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show tenants and validators, and what is wrong with any",
		Long: `Show tenants and validators with their mode, their readiness and the reason for
any fault. It reads their status from the API server, so it also works while the
gateway is down. It shows all namespaces to a user who may list them, and
otherwise the one of -n or of the context.

--watch adds the rate, denials, errors and p99 latency of the last 30 seconds,
from all gateway replicas. A team sees its own validators, and the platform's as
far as they ran in the team's namespaces.`,
		Example: `  # Everything, for the platform team
  usher status

  # One team's validators, with live figures
  usher status -n payments-policy --watch

  # What is not ready
  usher status -o json | jq '.validators[] | select(.ready | not)'`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.cluster = bindCluster(cmd, "show one registration namespace").withGatewayNamespace(cmd)
	o.output = command.BindOutput(cmd, "text", "json")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "keep printing, with live figures; as JSON, one line each time")
	cmd.Flags().DurationVar(&o.interval, "interval", 2*time.Second, "time between two prints of --watch")
	return cmd
}

func (o *statusOptions) run(cmd *cobra.Command) error {
	if o.interval < 100*time.Millisecond {
		return fmt.Errorf("--interval is %s: give at least 100ms", o.interval)
	}
	c, err := o.cluster.open()
	if err != nil {
		return err
	}
	report, err := c.readStatus(cmd.Context())
	if err != nil {
		return err
	}
	if !o.watch {
		return o.print(cmd.OutOrStdout(), report)
	}
	return o.follow(cmd, c, report)
}

func (o *statusOptions) print(w io.Writer, report *statusReport) error {
	if o.output.Format == "json" {
		return writeJSON(w, report, !o.watch)
	}
	_, err := io.WriteString(w, report.text())
	return err
}

func (o *statusOptions) follow(cmd *cobra.Command, c *cluster, report *statusReport) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	namespaces := []string{report.Namespace}
	if report.Namespace == "" {
		namespaces = distinct(append(c.platformNamespaces(ctx), c.gatewayNamespace)...)
	}
	recent := &window{}
	f, err := c.connect(ctx, request{purpose: v1alpha1.PurposeWatch}, namespaces, recent.receive)
	if err != nil {
		return err
	}
	defer f.close()

	file, _ := out.(*os.File)
	screen := file != nil && term.IsTerminal(int(file.Fd())) //nolint:gosec // A descriptor fits an int.
	for listed := time.Now(); pause(f.ctx, o.interval); {
		if time.Since(listed) >= relistEvery {
			if fresh, err := c.readStatus(f.ctx); err == nil {
				report = fresh
			} else if f.ctx.Err() == nil {
				fmt.Fprintln(cmd.ErrOrStderr(), "Warning: the conditions are not current:", oneLine(err.Error()))
			}
			listed = time.Now()
		}
		if o.output.Format == "text" {
			if screen {
				fmt.Fprint(out, "\x1b[H\x1b[2J")
			} else {
				fmt.Fprintln(out)
			}
		}
		if err := o.print(out, report.withFigures(recent, f.coverage(), time.Now())); err != nil {
			return err
		}
	}
	if cause := context.Cause(f.ctx); !errors.Is(cause, context.Canceled) && ctx.Err() == nil {
		return cause
	}
	return nil
}
