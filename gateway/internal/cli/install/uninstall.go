package install

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/pki"
	"github.com/usher-gateway/usher/gateway/internal/session"
	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

const (
	// A replica that checked the signal just before it was raised may still
	// write once, so what was deleted is looked for again after settleTime.
	settleTime = time.Second
	maxSweeps  = 4
)

func uninstallCommand() *cobra.Command {
	var dryRun, undo bool
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Take Usher out of admission, so that it can be removed safely",
		Long: `Tells the gateway's replicas to repair nothing, and then deletes the webhook
configurations, the label guard and the certificates. It works with every
replica dead. From then on no request is checked, and the pods can be removed.

The CRDs, Tenants and Validators stay. helm uninstall does all this by itself.`,
		Example: `  usher uninstall --dry-run
  usher uninstall && kubectl delete -k deploy/manifests -l app.kubernetes.io/name=usher
  usher uninstall --undo`,
		Args: cobra.NoArgs,
	}
	kube := command.BindKube(cmd).WithNamespace(cmd, namespaceUsage)
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print what would be deleted, and change nothing")
	cmd.Flags().BoolVar(&undo, "undo", false, "let the gateway put everything back")
	cmd.MarkFlagsMutuallyExclusive("dry-run", "undo")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		in, err := find(cmd.Context(), kube)
		if err != nil {
			return err
		}
		r := remover{installation: in, out: cmd.OutOrStdout(), dryRun: dryRun}
		if undo {
			return r.undo(cmd.Context())
		}
		return r.run(cmd.Context())
	}
	return cmd
}

type remover struct {
	*installation
	out    io.Writer
	dryRun bool
}

func (r remover) run(ctx context.Context) error {
	if r.dryRun {
		_, err := r.sweep(ctx)
		return err
	}
	signalled, err := r.raise(ctx)
	if err != nil {
		return fmt.Errorf("nothing was deleted, because the replicas could not be told to stop: %w", err)
	}
	for sweeps := range maxSweeps {
		deleted, err := r.sweep(ctx)
		switch {
		case err != nil:
			return fmt.Errorf("%w; run usher uninstall again", err)
		case deleted == 0 && sweeps == 0 && !signalled:
			fmt.Fprintf(r.out, "Usher is not installed in %s.\n", r.namespace)
			return nil
		case deleted == 0 && sweeps > 0:
			fmt.Fprintf(r.out, `Usher is out of admission. Now remove its pods and roles, with one of:
  helm uninstall usher --namespace %s
  kubectl delete -k deploy/manifests -l app.kubernetes.io/name=usher
To go back instead, run: usher uninstall --undo --namespace %[1]s
`, r.namespace)
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(settleTime):
		}
	}
	return fmt.Errorf("something keeps putting Usher's objects back; if a gateway runs outside %s, pass its namespace with -n", r.namespace)
}

// raise returns whether there was anyone to tell.
func (r remover) raise(ctx context.Context) (bool, error) {
	now := time.Now().UTC().Format(time.RFC3339)
	if err := r.annotate(ctx, `"`+now+`"`); !apierrors.IsNotFound(err) {
		return true, err
	}
	// A gateway outside the cluster may have no account. One is made only for a
	// live gateway, since it would otherwise stand in the next install's way.
	if leader, err := r.leader(ctx); leader == "" {
		return false, err
	}
	_, err := r.client.CoreV1().ServiceAccounts(r.namespace).Create(ctx, &corev1.ServiceAccount{
		ObjectMeta: metav1.ObjectMeta{Name: uninstall.ServiceAccount, Annotations: map[string]string{uninstall.Annotation: now}},
	}, metav1.CreateOptions{})
	return true, err
}

func (r remover) annotate(ctx context.Context, valueJSON string) error {
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, uninstall.Annotation, valueJSON)
	_, err := r.client.CoreV1().ServiceAccounts(r.namespace).Patch(ctx, uninstall.ServiceAccount, types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func (r remover) undo(ctx context.Context) error {
	if err := r.annotate(ctx, "null"); apierrors.IsNotFound(err) {
		return fmt.Errorf("there is no gateway in %s to bring back: pass its namespace with -n, or install Usher again", r.namespace)
	} else if err != nil {
		return err
	}
	fmt.Fprintln(r.out, "The gateway will put its entries and certificates back within a minute. Check with: usher doctor")
	return nil
}

// A target is one object to delete.
type target struct {
	kind, namespace, name string
	delete                func(context.Context, string, metav1.DeleteOptions) error
}

// sweep deletes the entries before the certificates, which they depend on.
func (r remover) sweep(ctx context.Context) (int, error) {
	admission := r.client.AdmissionregistrationV1()
	entries, err := r.delete(ctx, []target{
		{"validatingwebhookconfiguration", "", entries.ConfigurationName, admission.ValidatingWebhookConfigurations().Delete},
		{"mutatingwebhookconfiguration", "", entries.ConfigurationName, admission.MutatingWebhookConfigurations().Delete},
		{"validatingadmissionpolicybinding", "", entries.GuardName, admission.ValidatingAdmissionPolicyBindings().Delete},
		{"validatingadmissionpolicy", "", entries.GuardName, admission.ValidatingAdmissionPolicies().Delete},
	})
	if err != nil {
		return 0, err
	}
	targets, err := r.leftovers(ctx)
	if err != nil {
		return 0, err
	}
	rest, err := r.delete(ctx, targets)
	return entries + rest, err
}

func (r remover) leftovers(ctx context.Context) (targets []target, err error) {
	configurations := r.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	probes, err := configurations.List(ctx, metav1.ListOptions{LabelSelector: probeKey})
	if err != nil {
		return nil, err
	}
	for _, probe := range probes.Items {
		targets = append(targets, target{"validatingwebhookconfiguration", "", probe.Name, configurations.Delete})
	}
	leases := r.client.CoordinationV1().Leases(r.namespace)
	replicas, err := leases.List(ctx, metav1.ListOptions{LabelSelector: session.ReplicaLabel})
	if err != nil {
		return nil, err
	}
	for _, lease := range replicas.Items {
		targets = append(targets, target{"lease", r.namespace, lease.Name, leases.Delete})
	}
	for _, where := range [][2]string{{metav1.NamespaceAll, pluginv1.TLSSecretName}, {r.namespace, pki.AuditSecretName}, {r.namespace, pki.SecretName}} {
		secrets, err := r.client.CoreV1().Secrets(where[0]).List(ctx, metav1.ListOptions{
			FieldSelector: "metadata.name=" + where[1], LabelSelector: pki.ManagedByLabel + "=" + pki.ManagedBy,
		})
		if err != nil {
			return nil, err
		}
		for _, s := range secrets.Items {
			// A team's finalizer can keep its Secret around, and must not hold this up.
			if s.DeletionTimestamp == nil {
				targets = append(targets, target{"secret", s.Namespace, s.Name, r.client.CoreV1().Secrets(s.Namespace).Delete})
			}
		}
	}
	return targets, nil
}

func (r remover) delete(ctx context.Context, targets []target) (deleted int, err error) {
	options, suffix := metav1.DeleteOptions{}, ""
	if r.dryRun {
		options.DryRun, suffix = []string{metav1.DryRunAll}, " (dry run)"
	}
	for _, t := range targets {
		name := t.kind + "/" + t.name
		if t.namespace != "" {
			name += " in " + t.namespace
		}
		if err := t.delete(ctx, t.name, options); apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return deleted, fmt.Errorf("deleting %s: %w", name, err)
		}
		deleted++
		fmt.Fprintf(r.out, "%s deleted%s\n", name, suffix)
	}
	return deleted, nil
}
