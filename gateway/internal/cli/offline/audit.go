package offline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/audit"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/backend/standalone"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const (
	progressInterval  = 2 * time.Second
	endpointsInterval = 10 * time.Second
)

type auditOptions struct {
	kube         *command.Kube
	output       *command.Output
	backends     standalone.Backends
	qps          float32
	rate         float64
	pageSize     int
	writeReports bool
	exitZero     bool
	quiet        bool
}

func auditCommand() *cobra.Command {
	var o auditOptions
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check the objects that already exist against the live policy",
		Long: `List the objects that the cluster's validators cover, a page at a time, and review
each as if it were being created. Nothing goes through the gateway: stock checks
run in this process, and other backends are called directly, which for a Service
works only from inside the cluster or with --backend.

Exit status: 0 if nothing was found, 1 for a violation in any mode, 2 if a
validator could not run or a resource could not be listed.`,
		Example: `  # Audit the whole cluster
  usher audit

  # Audit one namespace, with a team's plugin behind kubectl port-forward
  usher audit -n games --backend checks=https://127.0.0.1:9000 --plugin-tls-dir tls/

  # Write OpenReports, as the chart's CronJob does
  usher audit --write-reports --exit-zero -o json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return o.run(cmd) },
	}
	o.kube = command.BindKube(cmd).WithNamespace(cmd, "audit only this namespace (default: all, and cluster-scoped objects)")
	o.output = command.BindOutput(cmd, "table", "json")
	bindBackends(cmd, &o.backends)
	flags := cmd.Flags()
	flags.Float32Var(&o.qps, "qps", 20, "most requests a second to the API server")
	flags.Float64Var(&o.rate, "rate", 500, "most objects a second to review, or 0 for no limit")
	flags.IntVar(&o.pageSize, "page-size", 250, "objects to list, and hold in memory, at a time")
	flags.BoolVar(&o.writeReports, "write-reports", false, "write the findings to the cluster as OpenReports, and delete those of earlier audits")
	flags.BoolVar(&o.exitZero, "exit-zero", false, "exit with 0 for violations, as a scheduled job should")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print no progress")
	return cmd
}

func (o *auditOptions) run(cmd *cobra.Command) error {
	if o.qps <= 0 || o.pageSize <= 0 || o.rate < 0 {
		return errors.New("--qps and --page-size must be above 0, and --rate at least 0")
	}
	ctx := cmd.Context()
	config, err := o.kube.Config()
	if err != nil {
		return err
	}
	options := audit.Options{PageSize: o.pageSize, Rate: rate.Limit(o.rate)}
	if o.rate == 0 {
		options.Rate = rate.Inf
	}
	if options.Namespace, err = cmd.Flags().GetString("namespace"); err != nil {
		return err
	}
	client, err := kube.New(config)
	if err != nil {
		return err
	}
	loaded, err := client.Load(ctx)
	if err != nil {
		return err
	}
	options.Snapshot = loaded.Snapshot
	config = rest.CopyConfig(config)
	config.QPS, config.Burst, config.WarningHandler = o.qps, 5, rest.NoWarnings{}
	config.Timeout = 2 * time.Minute // Discovery's default would cut a slow list short.
	if options.Client, err = discovery.NewDiscoveryClientForConfig(config); err != nil {
		return err
	}

	// Elsewhere a pod's address may belong to some other machine.
	o.backends.InCluster = os.Getenv("KUBERNETES_SERVICE_HOST") != ""
	b, err := o.backends.Connect(loaded.Snapshot.Validators())
	if err != nil {
		return err
	}
	defer b.Close()
	if err := o.backends.CheckAllUsed(); err != nil {
		return err
	}
	options.Caller = b
	if o.backends.InCluster {
		stop, err := followEndpoints(ctx, b, client, loaded.Snapshot.Validators())
		if err != nil {
			return err
		}
		defer stop()
	}

	var reports *audit.Reports
	if o.writeReports {
		if reports, err = audit.NewReports(options.Client, options.Namespace, time.Now()); err != nil {
			return err
		}
	}
	p := &auditPrinter{out: cmd.OutOrStdout(), log: cmd.ErrOrStderr(), json: o.output.Format == "json", quiet: o.quiet}
	options.Page = func(ctx context.Context, t *audit.Target, objects []audit.Object) error {
		if reports != nil {
			reports.Add(ctx, t, objects)
		}
		return p.page(t, objects)
	}
	gaps, err := audit.Run(ctx, options)
	if err != nil {
		gaps = append(gaps, audit.Gap{Subject: "the audit", Reason: "it ended early: " + err.Error(), Failed: true})
	} else if reports != nil {
		gaps = reports.Finish(ctx, gaps)
	}
	if err := p.finish(gaps); err != nil {
		return err
	}
	switch {
	case p.summary.Error > 0 || slices.ContainsFunc(gaps, func(g audit.Gap) bool { return g.Failed }):
		return command.Undecided
	case p.summary.Fail+p.summary.Warn > 0 && !o.exitZero:
		return command.Negative
	}
	return nil
}

// followEndpoints keeps the pool's endpoints fresh, since an audit can outlast a
// plugin's pods.
func followEndpoints(ctx context.Context, pool *backend.Pool, client *kube.Client, validators []*policy.Validator) (stop func(), err error) {
	refresh := func(ctx context.Context) error {
		endpoints, err := client.Endpoints(ctx, policy.Services(validators))
		if err == nil {
			pool.SetEndpoints(endpoints)
		}
		return err
	}
	if err := refresh(ctx); err != nil {
		return nil, fmt.Errorf("finding the backends' endpoints: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		// After a failure the last endpoints stay, and calls to dead ones are reported.
		wait.UntilWithContext(ctx, func(ctx context.Context) { _ = refresh(ctx) }, endpointsInterval)
	}()
	return func() { cancel(); <-done }, nil
}
