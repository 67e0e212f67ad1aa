package offline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

type importOptions struct {
	namespace string
	mode      string
	tenant    string
}

func importCommand() *cobra.Command {
	var o importOptions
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
	choice(cmd, &o.mode, "mode", "mode of the Validators and Mutators", "Enforce", "Warn", "Audit")
	cmd.Flags().StringVar(&o.tenant, "tenant", "", "also write a cluster-wide Tenant of this name that grants what they need")
	return cmd
}

func (o *importOptions) run(cmd *cobra.Command, paths []string) error {
	docs, err := manifest.Read(paths, cmd.InOrStdin())
	if err != nil {
		return err
	}
	hooks, err := readHooks(docs)
	if err != nil {
		return err
	}

	var schemas manifest.Schemas
	var converted []*conversion
	taken := map[string]bool{}
	for i, h := range hooks {
		c := convert(h, o.namespace, v1alpha1.Mode(o.mode), int32(min(i+1, 1000))*10) //nolint:gosec // It is at most 10,000.
		if c.refusal == "" {
			c.name(taken)
			c.refusal = admit(cmd.Context(), &schemas, c.object)
		}
		converted = append(converted, c)
	}
	compileConversions(neededTenant(o.tenant, converted), converted)
	// Compiling may have left more out, and those need no grant.
	tenant := neededTenant(o.tenant, converted)

	var objects []runtime.Object
	if o.tenant != "" {
		if refusal := admit(cmd.Context(), &schemas, tenant); refusal != "" {
			return fmt.Errorf("--tenant: %s", refusal)
		}
		objects = append(objects, tenant)
	}
	var result error
	for _, c := range converted {
		if c.refusal != "" {
			result = command.Negative
			say(cmd.ErrOrStderr(), "%s: %s: left out: %s", c.hook.at, c.hook.Name, c.refusal)
			continue
		}
		objects = append(objects, c.object)
		for _, note := range c.notes {
			say(cmd.ErrOrStderr(), "%s: %s: %s", c.hook.at, c.hook.Name, note)
		}
	}
	if err := writeObjects(cmd.OutOrStdout(), objects); err != nil {
		return err
	}
	if len(objects) > 0 {
		adviseOnTenant(cmd.ErrOrStderr(), tenant, o.tenant != "")
	}
	return result
}

// hook is a webhook of either kind. A mutating one has all of the fields.
type hook struct {
	admissionregistrationv1.MutatingWebhook
	mutating      bool
	configuration *admissionregistrationv1.MutatingWebhookConfiguration
	at            manifest.Position
}

// readHooks returns the webhooks in the order in which an API server runs them.
func readHooks(docs []*manifest.Document) ([]hook, error) {
	var hooks []hook
	var errs []error
	for _, d := range docs {
		kind := d.Object.GetKind()
		if kind != "ValidatingWebhookConfiguration" && kind != "MutatingWebhookConfiguration" {
			continue
		}
		if want := admissionregistrationv1.SchemeGroupVersion.String(); d.Object.GetAPIVersion() != want {
			errs = append(errs, d.At("apiVersion").Errorf("%s: apiVersion must be %s; read it back from the cluster with kubectl get -o yaml", d.Title(), want))
			continue
		}
		configuration := &admissionregistrationv1.MutatingWebhookConfiguration{}
		errs = append(errs, d.Decode(configuration))
		for i, w := range configuration.Webhooks {
			hooks = append(hooks, hook{w, kind == "MutatingWebhookConfiguration", configuration, d.At(fmt.Sprintf("webhooks[%d]", i))})
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(hooks) == 0 {
		return nil, errors.New("the input holds no webhook: pass a ValidatingWebhookConfiguration or a MutatingWebhookConfiguration")
	}
	slices.SortStableFunc(hooks, func(a, b hook) int { return strings.Compare(a.configuration.Name, b.configuration.Name) })
	return hooks, nil
}

// admit says why a cluster would refuse the object, or nothing.
func admit(ctx context.Context, schemas *manifest.Schemas, object runtime.Object) string {
	data, err := yaml.Marshal(object)
	if err != nil {
		return err.Error()
	}
	docs, err := manifest.Parse("", data)
	if err == nil {
		_, err = schemas.Admit(ctx, docs[0], "")
	}
	var causes []string
	for _, fault := range manifest.Faults(err) {
		causes = append(causes, asFault(fault).Message)
	}
	return strings.Join(causes, "; ")
}

// compileConversions adds what the gateway itself would say of each result.
func compileConversions(tenant *v1alpha1.Tenant, converted []*conversion) {
	for _, c := range converted {
		if c.refusal != "" {
			continue
		}
		config := policy.Config{Settings: defaultSettings(), Tenants: []*v1alpha1.Tenant{tenant}}
		switch object := c.object.(type) {
		case *v1alpha1.Validator:
			config.Registrations = append(config.Registrations, acceptance.OfValidator(object))
		case *v1alpha1.Mutator:
			config.Registrations = append(config.Registrations, acceptance.OfMutator(object))
		}
		for _, r := range policy.NewCompiler().Compile(config).Registrations {
			c.notes = append(c.notes, r.Warnings...)
			if !r.Accepted() {
				c.refusal = r.Message
			}
		}
	}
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

func adviseOnTenant(w io.Writer, tenant *v1alpha1.Tenant, written bool) {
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
