package live

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
)

const longestTunnel = 12 * time.Hour

type devOptions struct {
	cluster *clusterFlags
	local   localFlags
	output  *command.Output
	enforce bool
	length  time.Duration
}

func newDev() *cobra.Command {
	var o devOptions
	cmd := &cobra.Command{
		Use:   "dev VALIDATOR --to ADDRESS",
		Short: "Send a Validator's or Mutator's calls to a plugin on this machine",
		Long: `Send a Validator's or Mutator's calls to a plugin or webhook on this machine, over
outbound connections only, and print each call and verdict.

By default this machine gets a copy of each call, and the deployed backend still
decides. With --enforce this machine decides. Whenever it gives no verdict in
time, the deployed backend's counts. Calls about Secrets are never sent.

It needs the Tenant's allow.tunnel and the right to edit the Validator.`,
		Example: `  # Watch a local plugin judge real traffic
  usher dev images -n payments-policy --to localhost:9000

  # Let it decide, for ten minutes
  usher dev images -n payments-policy --to localhost:9000 --enforce --for 10m

  # The same with an AdmissionReview webhook
  usher dev legacy -n payments-policy --to https://localhost:9443/validate --to-ca-file ca.crt`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("name one Validator or Mutator, as in: usher dev images --to localhost:9000")
			}
			return nil
		},
		ValidArgsFunction: o.complete,
		RunE:              func(cmd *cobra.Command, args []string) error { return o.run(cmd, args[0]) },
	}
	o.cluster = bindCluster(cmd, "the Validator's namespace")
	o.output = command.BindOutput(cmd, "text", "json")
	o.local.bind(cmd)
	cmd.Flags().BoolVar(&o.enforce, "enforce", false, "let this machine decide, instead of only getting a copy")
	cmd.Flags().DurationVar(&o.length, "for", time.Hour, "how long the tunnel lasts, at most 12h")
	return cmd
}

func (o *devOptions) complete(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if c, err := o.cluster.open(); err == nil && len(args) == 0 {
		ctx, cancel := context.WithTimeout(cmd.Context(), cleanupTimeout)
		defer cancel()
		found, _ := c.registrations(ctx, c.namespace)
		for _, r := range found {
			names = append(names, r.object.GetName())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (o *devOptions) run(cmd *cobra.Command, name string) error {
	if o.length < time.Second || o.length > longestTunnel {
		return fmt.Errorf("--for is %s: give a time from 1s to 12h", o.length)
	}
	if err := o.local.check(); err != nil {
		return err
	}
	c, err := o.cluster.open()
	if err != nil {
		return err
	}
	target, err := c.findTarget(cmd.Context(), name)
	if err != nil {
		return err
	}
	log := &callLog{out: cmd.OutOrStdout(), notes: cmd.ErrOrStderr(), json: o.output.Format == "json"}
	local, err := o.local.open(target, log)
	if err != nil {
		return err
	}
	defer local.close()
	if accepted := meta.FindStatusCondition(target.status.Conditions, v1alpha1.ConditionAccepted); accepted != nil &&
		accepted.Status != metav1.ConditionTrue && target.accepted == nil {
		log.notef("Warning: %s gets no calls until it is accepted: %s", name, accepted.Message)
	}

	until := time.Now().Add(o.length)
	ctx, cancel := context.WithDeadline(cmd.Context(), until)
	defer cancel()
	r := request{
		purpose: v1alpha1.PurposeTunnel, until: until,
		tunnel: &v1alpha1.TunnelTarget{Kind: target.kind, Name: target.object.GetName(), Enforce: o.enforce},
	}
	f, err := c.connect(ctx, r, []string{target.object.GetNamespace()}, local.receiver(ctx))
	if err != nil {
		return err
	}
	defer f.close()

	id := target.status.Tenant + "/" + target.object.GetName()
	if o.enforce {
		log.notef("%s decides for %s until %s. If it gives no verdict, the deployed backend decides.", o.local.to, id, until.Format(time.TimeOnly))
	} else {
		log.notef("%s gets a copy of each call to %s until %s. The deployed backend decides.", o.local.to, id, until.Format(time.TimeOnly))
	}
	reportCoverage(f, log)
	if cause := context.Cause(f.ctx); isRefused(cause) && ctx.Err() == nil {
		return cause
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		log.notef("The tunnel expired after %s.", o.length)
	}
	return nil
}

// reportCoverage prints each change in what f reaches, until f ends.
func reportCoverage(f *fleet, log *callLog) {
	for last := ""; ; {
		c := f.coverage()
		if f.ctx.Err() != nil {
			return
		}
		if now := c.String(); now != last {
			if last = now; c.complete() {
				log.notef("Connected to %s.", c)
			} else {
				log.notef("Connected to %s; %s. Still trying.", c, c.gap())
			}
		}
		pause(f.ctx, 100*time.Millisecond)
	}
}

// findTarget takes NAME or TENANT/NAME. Without -n it also looks in every
// other namespace, for a user who may.
func (c *cluster) findTarget(ctx context.Context, id string) (registration, error) {
	found, err := c.registrations(ctx, c.namespace)
	other := func(r registration) bool {
		return id != r.object.GetName() && id != r.status.Tenant+"/"+r.object.GetName()
	}
	matches := slices.DeleteFunc(slices.Clone(found), other)
	if len(matches) == 0 && !c.explicit {
		everywhere, _ := c.registrations(ctx, "")
		matches = slices.DeleteFunc(everywhere, other)
	}
	// Of a Validator and a Mutator with one name, only the older is in force.
	if len(matches) == 2 && matches[0].object.GetNamespace() == matches[1].object.GetNamespace() {
		return slices.MinFunc(matches, func(a, b registration) int {
			return a.object.GetCreationTimestamp().Compare(b.object.GetCreationTimestamp().Time)
		}), nil
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return registration{}, fmt.Errorf("several namespaces have a validator %q: pass -n", id)
	case apierrors.IsForbidden(err):
		return registration{}, fmt.Errorf("you may not read Validators in namespace %s: pass -n with your team's registration namespace", c.namespace)
	case err != nil:
		return registration{}, err
	}
	advice := "pass -n with your team's registration namespace"
	if len(found) > 0 {
		var names []string
		for _, r := range found {
			names = append(names, r.object.GetName())
		}
		advice = "it has " + strings.Join(names, ", ")
	}
	return registration{}, fmt.Errorf("namespace %s has no Validator or Mutator %q: %s", c.namespace, id, advice)
}
