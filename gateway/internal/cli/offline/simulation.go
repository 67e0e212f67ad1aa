package offline

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/backend/standalone"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func defaultSettings() policy.Settings {
	return policy.Settings{
		Namespace: "usher-system", TenantLabel: v1alpha1.DefaultTenantLabel,
		GatewayUser: "system:serviceaccount:usher-system:usher",
	}
}

// policyFlags describe a gateway that exists only as files.
type policyFlags struct {
	paths           []string
	namespace       string
	settings        policy.Settings
	namespaceLabels map[string]string
	at              time.Time
	backends        standalone.Backends
}

func (f *policyFlags) bind(cmd *cobra.Command) {
	f.settings = defaultSettings()
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.paths, "policy", "p", nil, "file or folder with Validators, Mutators, Exemptions and Tenants, and any Namespaces and CRDs (repeatable)")
	flags.StringVar(&f.namespace, "policy-namespace", "default", "namespace of the policy's objects that name none")
	flags.StringToStringVar(&f.namespaceLabels, "namespace-label", nil, "`KEY=VALUE` to set on every namespace (repeatable)")
	flags.Lookup("namespace-label").DefValue = "" // Help would show [].
	flags.Func("at", "`TIME` at which exemptions are judged, such as 2027-03-01T00:00:00Z (default: now)", func(s string) (err error) {
		if f.at, err = time.Parse(time.RFC3339, s); err != nil {
			return errors.New("write a time such as 2027-03-01T00:00:00Z")
		}
		return nil
	})
	flags.StringVar(&f.settings.TenantLabel, "tenant-label", f.settings.TenantLabel, "the gateway's --tenant-label")
	flags.StringVar(&f.settings.Namespace, "gateway-namespace", f.settings.Namespace, "the gateway's own namespace, which is never checked")
	flags.StringSliceVar(&f.settings.ExemptNamespaces, "exempt-namespaces", nil, "the gateway's --exempt-namespaces")
	bindBackends(cmd, &f.backends)
}

func bindBackends(cmd *cobra.Command, b *standalone.Backends) {
	cmd.Flags().StringArrayVar(&b.Overrides, "backend", nil,
		"`NAME=ADDRESS` at which to reach the backend of the Service or validator NAME: HOST:PORT for plaintext, or https://HOST:PORT for the TLS that it declares (repeatable)")
	cmd.Flags().StringVar(&b.TLSDir, "plugin-tls-dir", "", "folder with the gateway's client certificate (tls.crt, tls.key) and the plugins' CA (ca.crt), for mutual TLS")
}

// simulation is a gateway with a policy from files. It is not for concurrent use.
type simulation struct {
	policy   *manifest.Policy
	snapshot *policy.Snapshot
	backends *backend.Pool
	engine   *engine.Engine
	// warnings are what a cluster would show in the objects' status.
	warnings []error
	// at is the time being simulated, or zero for the present.
	at time.Time
}

// simulate fails unless the gateway would accept all of the policy: a verdict
// that leaves a validator out is no verdict.
func (f *policyFlags) simulate(ctx context.Context, docs []*manifest.Document) (*simulation, error) {
	p, err := manifest.LoadPolicy(ctx, docs, f.namespace)
	if err != nil {
		return nil, err
	}
	config := p.Config
	if len(config.Registrations) == 0 {
		return nil, errors.New("the policy holds no Validator and no Mutator: check the paths given for it")
	}
	s := &simulation{policy: p, at: f.at}
	config.Settings, config.Now = f.settings, s.now()
	config.Settings.GatewayUser = "system:serviceaccount:" + f.settings.Namespace + ":usher"

	// The first pass only finds the backends to ask about parameters.
	validators := policy.NewCompiler().Compile(config).Validators()
	if s.backends, err = f.backends.Connect(validators); err != nil {
		return nil, err
	}
	config.Answers = map[policy.Question]acceptance.Answer{}
	for _, v := range validators {
		ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
		// As in the gateway, a backend that does not answer has no objection.
		config.Answers[v.Question()], _ = s.backends.CheckParams(ctx, v)
		cancel()
	}
	s.snapshot = policy.NewCompiler().Compile(config)
	if err := s.readStatus(); err != nil {
		s.backends.Close()
		return nil, err
	}
	s.engine = engine.New(engine.Options{Caller: s.backends, Now: s.now, WaitForAudit: true})
	return s, nil
}

func (s *simulation) now() time.Time {
	if s.at.IsZero() {
		return time.Now()
	}
	return s.at
}

func (s *simulation) Close() {
	s.engine.Close()
	s.backends.Close()
}

func (s *simulation) readStatus() error {
	var errs []error
	for _, r := range s.snapshot.Registrations {
		d := s.policy.Source(r.Phase.Kind(), r.Namespace, r.Name)
		if !r.Accepted() {
			field, _, _ := strings.Cut(r.Message, ": ")
			if r.Reason == v1alpha1.ReasonInvalidParams {
				field = "spec.params"
			}
			errs = append(errs, d.At(field).Errorf("%s is not accepted (%s): %s", d.Title(), r.Reason, r.Message))
		}
		for _, warning := range r.Warnings {
			s.warnings = append(s.warnings, d.Errorf("%s: %s", d.Title(), warning))
		}
	}
	for _, t := range s.snapshot.Tenants {
		if t.Conflict != "" {
			d := s.policy.Source("Tenant", "", t.Name)
			s.warnings = append(s.warnings, d.Errorf("%s: %s", d.Title(), t.Conflict))
		}
	}
	for _, e := range s.policy.Config.Exemptions {
		d := s.policy.Source("Exemption", e.Namespace, e.Name)
		if !e.Spec.ExpiresAt.After(s.now()) {
			s.warnings = append(s.warnings, d.At("spec.expiresAt").Errorf("%s expired at %s", d.Title(), e.Spec.ExpiresAt.UTC().Format(time.RFC3339)))
		}
		for _, name := range e.Spec.Validators {
			if s.policy.Source("Validator", e.Namespace, name) == nil && s.policy.Source("Mutator", e.Namespace, name) == nil {
				s.warnings = append(s.warnings, d.At("spec.validators").Errorf("%s: the policy has no validator %q in its namespace, %s", d.Title(), name, e.Namespace))
			}
		}
	}
	return errors.Join(errs...)
}

// admission is what both phases made of one request.
type admission struct {
	// reports has no validating one if a mutator refused the request.
	reports []*decision.Report
	// mutated is the object after a mutator changed it, or nil.
	mutated []byte
}

// admit takes a request through admission in the API server's order: mutation,
// then the generated name, then validation.
func (s *simulation) admit(ctx context.Context, r *review.Review) admission {
	mutation := s.engine.Review(ctx, s.snapshot, policy.Mutating, r)
	a := admission{reports: []*decision.Report{mutation}}
	if !mutation.Decision.Allowed {
		return a
	}
	if len(mutation.Decision.Patch) > 0 {
		a.mutated = mutation.Object
		r = r.WithObject(a.mutated)
	}
	a.reports = append(a.reports, s.engine.Review(ctx, s.snapshot, policy.Validating, named(r)))
	return a
}

func named(r *review.Review) *review.Review {
	var object unstructured.Unstructured
	if r.Name != "" || r.Operation != admissionv1.Create || object.UnmarshalJSON(r.Object.Raw) != nil || object.GetGenerateName() == "" {
		return r
	}
	object.SetName(manifest.GeneratedName(object.GetGenerateName()))
	if r.IsNamespace() {
		object.SetLabels(withNameLabel(object.GetName(), object.GetLabels()))
	}
	raw, _ := object.MarshalJSON() // It came from JSON.
	r = r.WithObject(raw)
	r.Name = object.GetName()
	return r
}

// withNameLabel merges sets of labels, and adds the one that the API server
// gives every namespace.
func withNameLabel(namespace string, sets ...map[string]string) map[string]string {
	labels := map[string]string{}
	for _, set := range sets {
		maps.Copy(labels, set)
	}
	labels[corev1.LabelMetadataName] = namespace
	return labels
}

func (a admission) outcomes() (outcomes []verdict.Outcome) {
	for _, report := range a.reports {
		outcomes = slices.Concat(outcomes, report.Outcomes)
	}
	return outcomes
}

// failure describes why an outcome is no verdict.
func failure(o *verdict.Outcome) string {
	if o.Failure == nil {
		return "it gave no result"
	}
	return o.Failure.Message
}
