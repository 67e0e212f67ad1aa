package offline

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/importer"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

type importOptions struct {
	namespace string
	mode      string
	tenant    string
}

func importCommand() *cobra.Command {
	o := importOptions{mode: "Enforce"}
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Convert webhook configurations into Validators and Mutators",
		Long: `Convert each webhook of a ValidatingWebhookConfiguration or a
MutatingWebhookConfiguration into a Validator or Mutator that calls the same
server. The result goes to standard output. What could not be carried over, and
what the Tenant must grant, goes to standard error. No cluster is contacted.

Exit status: 0 if every webhook was converted, 1 if one was left out, 2 for bad input.`,
		Example: `  # Convert a live configuration, and only observe at first
  kubectl get validatingwebhookconfiguration widgets -o yaml | usher import --mode Audit -

  # Convert a chart's webhooks, with a Tenant that grants what they need
  helm template widgets ./chart | usher import --tenant widgets - > widgets.yaml`,
		Args: needFiles("a webhook configuration"),
		RunE: o.run,
	}
	cmd.Flags().StringVarP(&o.namespace, "namespace", "n", "default", "namespace for webhooks that have a URL; the others go beside their Service")
	command.BindChoice(cmd, &o.mode, "mode", "mode of the Validators and Mutators", "Enforce", "Warn", "Audit")
	cmd.Flags().StringVar(&o.tenant, "tenant", "", "also write a cluster-wide Tenant of this name that grants what they need")
	return cmd
}

func (o *importOptions) run(cmd *cobra.Command, paths []string) error {
	docs, err := manifest.Read(paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	webhooks, err := manifest.Webhooks(docs)
	if err != nil {
		return err
	}
	var schemas manifest.Schemas
	schemaFaults := func(object runtime.Object) string { return schemas.Refusal(cmd.Context(), object) }
	imported := importer.Convert(webhooks, importer.Options{
		Namespace: o.namespace, Mode: v1alpha1.Mode(o.mode), Tenant: o.tenant, Settings: defaultSettings(), SchemaFaults: schemaFaults,
	})

	var objects []runtime.Object
	if o.tenant != "" {
		if refusal := schemaFaults(imported.Tenant); refusal != "" {
			return fmt.Errorf("--tenant: %s", refusal)
		}
		objects = append(objects, imported.Tenant)
	}
	var result error
	for _, c := range imported.Conversions {
		if c.Refusal != "" {
			result = command.Negative
			say(cmd.ErrOrStderr(), "%s: %s: left out: %s", c.Webhook.Source, c.Webhook.Name, c.Refusal)
			continue
		}
		objects = append(objects, c.Object)
		for _, note := range c.Notes {
			say(cmd.ErrOrStderr(), "%s: %s: %s", c.Webhook.Source, c.Webhook.Name, note)
		}
	}
	if err := writeObjects(cmd.OutOrStdout(), objects); err != nil {
		return err
	}
	if len(objects) > 0 {
		printNextSteps(cmd.ErrOrStderr(), imported.Tenant, o.tenant != "")
	}
	return result
}

func writeObjects(w io.Writer, objects []runtime.Object) error {
	for _, object := range objects {
		data, err := yaml.Marshal(object)
		if err != nil {
			return err
		}
		if _, err := fmt.Fprintf(w, "---\n%s", data); err != nil {
			return err
		}
	}
	return nil
}

func printNextSteps(w io.Writer, tenant *v1alpha1.Tenant, written bool) {
	if !written {
		spec, _ := yaml.Marshal(tenant.Spec) // A TenantSpec always marshals.
		say(w, "The Tenant needs this spec, which --tenant NAME writes. A narrower scope narrows the webhooks too.")
		for line := range strings.Lines(string(spec)) {
			say(w, "  %s", strings.TrimRight(line, "\n"))
		}
	}
	say(w, "Usher never checks kube-system, its own namespace, or the namespace of a webhook's own Service.")
	say(w, "Delete the old configuration once these are Ready and enforce; until then each webhook is called twice.")
}
