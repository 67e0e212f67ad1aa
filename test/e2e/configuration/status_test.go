package configuration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/test/harness"
)

func (s suite) readyMeansChecked(t *testing.T) {
	team, plugin := s.Team(t, "prompt"), harness.NewPlugin(t)
	team.KubectlYAML(t, team.Manifest("Validator", "no", configMapSpec(plugin, "deny")), "apply").OK(t)
	team.Kubectl(t, "wait", "--for=condition=Ready", "--timeout=60s", "-n", team.PolicyNamespace, "validator/no").OK(t)

	harness.Contains(t, s.Try(t, harness.ConfigMap(team.Namespace, "first")).String(), "[prompt/no]")
	review := s.reviewer(t)
	for _, g := range s.Gateways {
		harness.Contains(t, review(g, team.Namespace), `"allowed":false`, "prompt/no")
	}

	team.Mutator(t, "label", configMapSpec(plugin, "pass", "order: 7"))
	var m v1alpha1.Mutator
	harness.Must(t, team.Client.Get(t.Context(), client.ObjectKey{Namespace: team.PolicyNamespace, Name: "label"}, &m))
	if m.Status.Tenant != "prompt" || m.Status.AcceptedSpec == nil || m.Status.AcceptedSpec.Order != 7 {
		t.Errorf("the Mutator's status is %+v", m.Status)
	}
}

func (s suite) conflicts(t *testing.T) {
	older, plugin := s.Team(t, "older"), harness.NewPlugin(t)
	older.Validator(t, "no", configMapSpec(plugin, "deny"))

	s.Team(t, "claimant", func(spec *v1alpha1.TenantSpec) {
		spec.Scope.LabelValues = []string{"older", "claimant"}
		spec.RegistrationNamespaces = append(spec.RegistrationNamespaces, older.PolicyNamespace)
	})
	harness.Contains(t, s.WaitCondition(t, "Tenant", "", "claimant", "Conflicted=True").Message, `label value "older"`, `"older-policy"`)
	s.WaitCondition(t, "Tenant", "", "claimant", "Ready=False")
	s.WaitCondition(t, "Tenant", "", "older", "Conflicted=False")
	s.events(t, "default", "claimant", v1alpha1.ReasonConflict)

	older.Apply(t, older.Manifest("Mutator", "no", configMapSpec(plugin, "pass")))
	if c := older.WaitCondition(t, "Mutator", older.PolicyNamespace, "no", "Ready=False"); c.Reason != v1alpha1.ReasonNameConflict {
		t.Errorf("the second of one name is %+v", c)
	}
	harness.Contains(t, s.Try(t, harness.ConfigMap(older.Namespace, "a")).String(), "[older/no]")

	s.Delete(t, "{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: older}}")
	s.WaitCondition(t, "Tenant", "", "claimant", "Ready=True")
}

func (s suite) serviceRefs(t *testing.T) {
	team := s.Team(t, "refs")
	team.Validator(t, "good", configMapSpec(harness.NewPlugin(t), "deny"))
	team.Apply(t, team.Manifest("Validator", "lost", "backend: {service: {name: checks, port: 9000}}\nmatch: "+harness.Match("configmaps", "CREATE")))
	notReady := func(reason string) {
		t.Helper()
		harness.Eventually(t, func() error {
			return harness.Lacks(team.WaitCondition(t, "Validator", team.PolicyNamespace, "lost", "Ready=False").Reason, reason)
		})
	}
	service := func(spec string) {
		s.Apply(t, "{apiVersion: v1, kind: Service, metadata: {name: checks, namespace: refs-policy}, spec: "+spec+"}")
	}
	notReady("ServiceNotFound")
	service("{type: ExternalName, externalName: localhost, ports: [{port: 9000}]}")
	notReady("ExternalName")
	service("{type: ClusterIP, ports: [{port: 80}]}")
	notReady("PortNotFound")
	service("{type: ClusterIP, ports: [{port: 9000}]}")
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "lost", "ResolvedRefs=True")
	notReady("NoEndpoints")

	harness.Contains(t, s.Try(t, harness.ConfigMap(team.Namespace, "a")).String(), "[refs/good]")
	if reasons := s.events(t, team.PolicyNamespace, "good", "Ready"); len(reasons) != 1 {
		t.Errorf("a healthy neighbour got the Events %v", reasons)
	}
}

func (s suite) warnings(t *testing.T) {
	team := s.Team(t, "mistakes", func(spec *v1alpha1.TenantSpec) { spec.Scope.LabelValues = []string{"elsewhere"} })
	spec := func(workloads bool) string {
		return fmt.Sprintf(`
			check: images
			params: {allowedRegistries: [registry.example.com]}
			match:
			  workloads: %t
			  rules:
			    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
			    - {apiGroups: [mistakes.example.com], apiVersions: [v2], resources: [widgets], operations: [CREATE]}`, workloads)
	}
	warnings := func(want ...string) {
		t.Helper()
		harness.Eventually(t, func() error {
			got := s.status(t, team, "images").Warnings
			if len(got) != len(want) {
				return fmt.Errorf("the warnings are %q, want %q", got, want)
			}
			return harness.Lacks(strings.Join(got, "\n"), want...)
		})
	}
	team.Validator(t, "images", spec(false))
	warnings("usher.dev/tenant=elsewhere", "pods/ephemeralcontainers", `serves no resource "widgets"`)
	var tenant v1alpha1.Tenant
	harness.Must(t, s.Client.Get(t.Context(), client.ObjectKey{Name: "mistakes"}, &tenant))
	harness.Contains(t, fmt.Sprint(tenant.Status.Warnings), "holds no namespace")

	s.Apply(t, `
		{apiVersion: v1, kind: Namespace, metadata: {name: elsewhere, labels: {usher.dev/tenant: elsewhere}}}
		---
		apiVersion: apiextensions.k8s.io/v1
		kind: CustomResourceDefinition
		metadata: {name: widgets.mistakes.example.com}
		spec:
		  group: mistakes.example.com
		  scope: Namespaced
		  names: {plural: widgets, kind: Widget}
		  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
	team.Validator(t, "images", spec(true))
	warnings(`in the versions ["v1"], and in none of ["v2"]`)
}

func (s suite) degraded(t *testing.T) {
	team, plugin := s.Team(t, "flaky"), harness.NewPlugin(t)
	plugin.On("flaky", harness.Error("the database is gone"))
	team.Validator(t, "flaky", configMapSpec(plugin, "flaky"))
	review := s.reviewer(t)
	leader, follower := s.roles(t)

	for range 5 {
		review(follower, team.Namespace)
	}
	c := team.WaitCondition(t, "Validator", team.PolicyNamespace, "flaky", "Degraded=True")
	harness.Contains(t, c.Reason+" "+c.Message, "PluginError", follower.Name, "the database is gone")
	table := team.Kubectl(t, "get", "validators", "-n", team.PolicyNamespace).OK(t)
	harness.Contains(t, strings.Join(strings.Fields(table), " "), "READY DEGRADED", "True True")

	// The leader's good calls do not overrule what the other replica has seen.
	plugin.On("flaky", harness.Pass())
	for range 10 {
		review(leader, team.Namespace)
	}
	s.renewals(t, 2)
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "flaky", "Degraded=True")

	for range 10 {
		review(follower, team.Namespace)
	}
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "flaky", "Degraded=False")
	if reasons := s.events(t, team.PolicyNamespace, "flaky", "Ready", "Degraded", "Recovered"); len(reasons) != 3 {
		t.Errorf("three changes of state gave the Events %v", reasons)
	}
}

func (s suite) rolloutSteps(t *testing.T) {
	team, plugin := s.Team(t, "stepwise"), harness.NewPlugin(t)
	team.Validator(t, "no", configMapSpec(plugin, "deny", "rollout: {steps: [{percent: 0}]}"))
	if answer := s.Try(t, harness.ConfigMap(team.Namespace, "a")); answer.Err != nil || !strings.Contains(answer.String(), "stepwise/no") {
		t.Errorf("at 0%% the answer is %s", answer)
	}

	began := time.Now()
	team.Validator(t, "no", configMapSpec(plugin, "deny", "rollout: {steps: [{percent: 0, for: 1s}, {percent: 0, for: 1s}]}"))
	s.WaitDenied(t, harness.ConfigMap(team.Namespace, "a"), "[stepwise/no]")
	if took := time.Since(began); took < 2*time.Second {
		t.Errorf("two steps of a second were over after %s", took)
	}
	reasons := s.events(t, team.PolicyNamespace, "no", "RolloutComplete")
	if steps := len(slices.DeleteFunc(reasons, func(r string) bool { return r != "RolloutStep" })); steps != 3 {
		t.Errorf("three steps gave %d Events", steps)
	}
	if r := s.status(t, team, "no").Rollout; r.Step != 2 || r.Percent != 100 {
		t.Errorf("the finished rollout is %+v", r)
	}
}

func (s suite) exemptionExpiry(t *testing.T) {
	team := s.Team(t, "lenient")
	team.Validator(t, "no", configMapSpec(harness.NewPlugin(t), "deny"))
	exemption := func(d time.Duration) string {
		return team.Manifest("Exemption", "old", fmt.Sprintf("validators: [\"no\"]\nmatch: {names: [a]}\nreason: moving\nexpiresAt: %q", time.Now().Add(d).UTC().Format(time.RFC3339)))
	}
	team.ApplyReady(t, exemption(time.Hour))
	if answer := s.Try(t, harness.ConfigMap(team.Namespace, "a")); answer.Err != nil {
		t.Errorf("under a Ready exemption the answer is %s", answer)
	}
	team.Apply(t, exemption(3*time.Second))
	harness.Contains(t, team.WaitCondition(t, "Exemption", team.PolicyNamespace, "old", "Ready=False").Reason, v1alpha1.ReasonExpired)
	s.events(t, team.PolicyNamespace, "old", v1alpha1.ReasonAccepted, v1alpha1.ReasonExpired)
}
