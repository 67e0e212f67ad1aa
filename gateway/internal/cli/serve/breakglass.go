package serve

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
	"github.com/usher-gateway/usher/gateway/internal/cluster/status"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const (
	maxReason         = 256
	maxSuggestions    = 10
	breakGlassTimeout = time.Minute
	// takeEffect lets the API servers and any running replica see the change,
	// so that the user's next command finds it in force.
	takeEffect = 500 * time.Millisecond
)

type breakGlass struct {
	target   v1alpha1.BreakGlassTarget
	duration time.Duration
	reason   string
	end      bool

	client      *cluster.Client
	out, errOut io.Writer
}

func breakGlassCommand() *cobra.Command {
	var b breakGlass
	cmd := &cobra.Command{
		Use:   "break-glass (--validator TENANT/NAME | --tenant TENANT | --in-namespace NAMESPACE | --all) --reason TEXT",
		Short: "Stop some validators from blocking, for a time",
		Long: `Stop some validators from blocking, for a time. They act as Warn, and mutators
fail open. The command creates a BreakGlass and rewrites both webhook
configurations itself, so it works while every gateway replica is dead.

It ends by itself once its time is over and a gateway runs. --end ends it early:
those with the given target or NAME, or else all that are active.`,
		Example: `  # One validator blocks a release
  usher break-glass --validator payments/images --for 30m --reason "INC-1432: registry moved"

  # The gateway is down, and its replacement needs the CNI's pods
  usher break-glass --in-namespace calico-system --for 1h --reason "recover the network"

  # Back to normal
  usher break-glass --end`,
	}
	kube, f := command.BindKube(cmd), cmd.Flags()
	f.StringVar(&b.target.Validator, "validator", "", "relax one Validator or Mutator, as TENANT/NAME")
	f.StringVar(&b.target.Tenant, "tenant", "", "relax all of one tenant's validators")
	f.StringVar(&b.target.Namespace, "in-namespace", "", "relax every validator in one namespace")
	f.BoolVar(&b.target.All, "all", false, "relax every validator everywhere")
	f.DurationVar(&b.duration, "for", 30*time.Minute, "how long it lasts")
	f.StringVar(&b.reason, "reason", "", "why, for the record")
	f.BoolVar(&b.end, "end", false, "end it early")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		// An empty variable in a script must not widen --end to everything.
		for _, flag := range []string{"validator", "tenant", "in-namespace"} {
			if f.Changed(flag) && f.Lookup(flag).Value.String() == "" {
				return fmt.Errorf("--%s is empty", flag)
			}
		}
		if f.Changed("all") && !b.target.All {
			return errors.New("--all=false names no target; leave it out")
		}
		if err := b.validate(names); err != nil {
			return err
		}
		config, err := kube.Config()
		if err != nil {
			return err
		}
		if b.client, err = cluster.NewClient(config); err != nil {
			return err
		}
		b.out, b.errOut = cmd.OutOrStdout(), cmd.ErrOrStderr()
		ctx, cancel := context.WithTimeout(cmd.Context(), breakGlassTimeout)
		defer cancel()
		if b.end {
			return b.finish(ctx, names)
		}
		return b.begin(ctx)
	}
	return cmd
}

func (b *breakGlass) validate(names []string) error {
	t := b.target
	targets := len(slices.DeleteFunc([]bool{t.Validator != "", t.Tenant != "", t.Namespace != "", t.All}, func(set bool) bool { return !set }))
	switch {
	case targets > 1 || (targets == 0 && !b.end):
		return errors.New("name exactly one target: --validator TENANT/NAME, --tenant TENANT, --in-namespace NAMESPACE or --all")
	case t.Validator != "" && strings.Count(t.Validator, "/") != 1:
		return fmt.Errorf("--validator %q: write it as TENANT/NAME, as denials show it", t.Validator)
	case len(names) > 0 && (!b.end || targets > 0):
		return fmt.Errorf("unexpected argument %q: only --end with no target takes names, and a reason of several words needs quotes", names[0])
	case b.end:
		return nil
	case strings.TrimSpace(b.reason) == "":
		return errors.New("--reason is required: it is the record of why policy was relaxed")
	case utf8.RuneCountInString(b.reason) > maxReason:
		return fmt.Errorf("--reason is longer than %d characters", maxReason)
	case b.duration < time.Second:
		return fmt.Errorf("--for %s: must be at least 1s", b.duration)
	}
	return nil
}

func (b *breakGlass) begin(ctx context.Context) error {
	user, err := b.client.User(ctx)
	if err != nil {
		return err
	}
	if err := b.checkTarget(ctx); err != nil {
		return err
	}
	object := &v1alpha1.BreakGlass{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "break-glass-"},
		Spec: v1alpha1.BreakGlassSpec{
			Target: b.target, Reason: b.reason, RequestedBy: user,
			// It is stored in whole seconds, and must not end before its time.
			ExpiresAt: metav1.NewTime(time.Now().Add(b.duration + time.Second - 1).Truncate(time.Second)),
		},
	}
	if err := b.client.CreateBreakGlass(ctx, object); err != nil {
		return fmt.Errorf("creating the BreakGlass: %w", err)
	}
	if err := b.rewrite(ctx); err != nil {
		return fmt.Errorf("BreakGlass %s was created, and a running gateway obeys it, but while none runs requests stay blocked: %w", object.Name, err)
	}
	fmt.Fprintf(b.out, "breakglass.usher.dev/%s created: %s cannot block until %s\n", object.Name, status.Describe(b.target), object.Spec.ExpiresAt.UTC().Format(time.RFC3339))
	fmt.Fprintf(b.out, "To end it early: usher break-glass --end %s\n", object.Name)
	return nil
}

// checkTarget refuses a typo, which in an emergency would look like a
// break-glass that does not work.
func (b *breakGlass) checkTarget(ctx context.Context) error {
	if name := b.target.Namespace; name != "" {
		// Creating it may be the very thing that is blocked.
		if _, err := b.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			fmt.Fprintf(b.errOut, "Warning: there is no namespace %q\n", name)
		}
	}
	if b.target.Validator == "" && b.target.Tenant == "" {
		return nil
	}
	loaded, err := b.client.Load(ctx)
	if errors.Is(err, cluster.ErrNotInstalled) {
		return nil
	}
	if err != nil {
		return err
	}
	return knownTarget(loaded.Snapshot, b.target)
}

func knownTarget(snapshot *policy.Snapshot, target v1alpha1.BreakGlassTarget) error {
	tenant, name, _ := strings.Cut(target.Validator+target.Tenant, "/")
	var known []string
	if snapshot.Tenant(tenant) == nil {
		for _, t := range snapshot.Tenants {
			known = append(known, t.Name)
		}
		return fmt.Errorf("there is no Tenant %q; the cluster has %s", tenant, some(known))
	}
	for _, r := range snapshot.Registrations {
		if r.Tenant != nil && r.Tenant.Name == tenant {
			known = append(known, r.Name)
		}
	}
	if target.Validator != "" && !slices.Contains(known, name) {
		return fmt.Errorf("tenant %q has no Validator or Mutator %q; it has %s", tenant, name, some(known))
	}
	return nil
}

func some(names []string) string {
	slices.Sort(names)
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > maxSuggestions:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxSuggestions], ", "), len(names)-maxSuggestions)
	default:
		return strings.Join(names, ", ")
	}
}

func (b *breakGlass) finish(ctx context.Context, names []string) error {
	user, err := b.client.User(ctx)
	if err != nil {
		return err
	}
	all, err := b.client.BreakGlasses(ctx)
	if err != nil {
		return err
	}
	active := cluster.Active(all, time.Now()).Names()
	for _, name := range names {
		if !slices.ContainsFunc(all, func(o *v1alpha1.BreakGlass) bool { return o.Name == name }) {
			return fmt.Errorf("there is no BreakGlass %q; the active ones are: %s", name, some(active))
		}
	}
	ended := 0
	for _, object := range all {
		if !slices.Contains(active, object.Name) || (len(names) > 0 && !slices.Contains(names, object.Name)) ||
			(b.target != v1alpha1.BreakGlassTarget{} && b.target != object.Spec.Target) {
			continue
		}
		if err := b.client.Delete(ctx, cluster.Key{Kind: cluster.BreakGlass, Name: object.Name}); err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting BreakGlass %s: %w", object.Name, err)
		}
		ended++
		record := fmt.Sprintf("for %s, begun by %s: %s", status.Describe(object.Spec.Target), object.Spec.RequestedBy, object.Spec.Reason)
		fmt.Fprintf(b.out, "breakglass.usher.dev/%s ended (%s)\n", object.Name, verdict.Clean(record, 4*maxReason))
		event := status.Event{Reason: "Ended", Message: "ended early by " + user + "; it was " + record}
		if err := event.Record(ctx, b.client, cluster.BreakGlass, &object.ObjectMeta, ""); err != nil {
			fmt.Fprintln(b.errOut, "Warning: could not record an Event:", command.Printable(err.Error()))
		}
	}
	// Even with nothing to end, the entries may still allow for one that
	// expired while no gateway ran.
	if err := b.rewrite(ctx); err != nil {
		return fmt.Errorf("the webhook entries stay relaxed until a gateway runs: %w", err)
	}
	switch {
	case ended == 0 && len(active) > 0:
		return fmt.Errorf("no active BreakGlass matches; the active ones are: %s", some(active))
	case ended == 0:
		fmt.Fprintln(b.out, "No BreakGlass is active.")
	}
	return nil
}

func (b *breakGlass) rewrite(ctx context.Context) error {
	err := entries.Rewrite(ctx, b.client)
	if err == nil {
		wake.Pause(ctx, takeEffect)
	}
	return err
}
