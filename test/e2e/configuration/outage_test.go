package configuration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/test/harness"
)

// allDead sets several things going, kills every replica and the stock server,
// and sees what holds meanwhile and afterwards. They share the one restart.
func (s suite) allDead(t *testing.T) {
	guarded := s.Team(t, "guarded", func(spec *v1alpha1.TenantSpec) {
		spec.Scope.LabelValues = []string{"guarded", "p-4711"}
		spec.RegistrationNamespaces = append(spec.RegistrationNamespaces, "guarded-later")
	})
	afterwards := map[string]func(*testing.T){
		"a broken edit leaves the accepted spec in force": s.brokenEdits(t),
		"a halt survives, and an edit resumes":            s.haltedRollout(t),
	}
	emergency := s.emergency(t)
	for _, g := range s.Gateways {
		g.Kill()
	}
	s.Stock.Kill()

	t.Run("the label guard holds", func(t *testing.T) { s.labelGuard(t, guarded) })
	t.Run("break-glass relaxes only what it names", emergency.whileDead)

	for _, g := range s.Gateways {
		g.Process.Restart(t)
	}
	for _, g := range s.Gateways {
		g.WaitReady(t)
	}
	t.Run("after the restart", func(t *testing.T) {
		afterwards["break-glass lasts its time and no longer"] = emergency.afterwards
		for name, test := range afterwards {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t)
			})
		}
	})
}

func (s suite) brokenEdits(outer *testing.T) func(*testing.T) {
	team := s.Team(outer, "careless")
	images := func(name, key, condition string) string {
		return team.Manifest("Validator", name, fmt.Sprintf(`
			check: images
			params: {%s: [registry.example.com]}
			failurePolicy: Fail
			timeout: 20s
			match:
			  rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]
			  conditions: [{name: always, expression: %q}]`, key, condition))
	}
	refused := func(t *testing.T, name string, want ...string) {
		t.Helper()
		c := team.WaitCondition(t, "Validator", team.PolicyNamespace, name, "Accepted=False")
		harness.Contains(t, c.Reason+": "+c.Message, want...)
		if n := strings.Count(c.Message, "stays in force"); n != 1 {
			t.Errorf("%s says %q", name, c.Message)
		}
	}
	stillInForce := func(t *testing.T) {
		refused(t, "typo", v1alpha1.ReasonInvalidParams, "allowedRegistrys")
		refused(t, "cel", v1alpha1.ReasonInvalid, "conditions[0]")
		harness.Contains(t, string(s.status(t, team, "typo").AcceptedSpec.Params.Raw), "allowedRegistries")
		s.WaitDenied(t, harness.Pod(team.Namespace, "bad", "nginx"), "is not from", "[careless/typo]", "[careless/cel]")
	}
	team.ApplyReady(outer, images("typo", "allowedRegistries", "true")+"\n---\n"+images("cel", "allowedRegistries", "true")+
		"\n---\n"+images("unseen", "allowedRegistries", "true")+"\n---\n"+images("sound", "allowedRegistries", "true"))
	team.Apply(outer, images("typo", "allowedRegistrys", "true")+"\n---\n"+images("cel", "allowedRegistries", "object.("))
	stillInForce(outer)

	return func(t *testing.T) {
		// With the plugin away nobody can find a typo, so a new one passes for now.
		team.Apply(t, images("late", "allowedRegistrys", "true"))
		team.WaitCondition(t, "Validator", team.PolicyNamespace, "late", "Available=False")
		team.WaitCondition(t, "Validator", team.PolicyNamespace, "late", "Accepted=True")
		refused(t, "typo", v1alpha1.ReasonInvalidParams)

		// An edit passes too, but the spec before it is kept until the plugin has spoken.
		team.Apply(t, images("unseen", "allowedRegistrys", "true")+"\n---\n"+images("sound", "allowedImages", "true"))
		for _, name := range []string{"unseen", "sound"} {
			harness.Contains(t, team.WaitCondition(t, "Validator", team.PolicyNamespace, name, "Accepted=True").Message, "could not be asked")
			harness.Contains(t, string(s.status(t, team, name).AcceptedSpec.Params.Raw), "allowedRegistries")
		}

		s.Stock.Restart(outer)
		refused(t, "unseen", v1alpha1.ReasonInvalidParams, "allowedRegistrys")
		s.WaitDenied(t, harness.Pod(team.Namespace, "bad", "nginx"), "not from registry.example.com", "[careless/unseen]")
		harness.Eventually(t, func() error {
			return harness.Lacks(string(s.status(t, team, "sound").AcceptedSpec.Params.Raw), "allowedImages")
		})
		refused(t, "late", v1alpha1.ReasonInvalidParams, "allowedRegistrys")
		stillInForce(t)
	}
}

func (s suite) haltedRollout(t *testing.T) func(*testing.T) {
	team, plugin := s.Team(t, "halting"), harness.NewPlugin(t)
	namespaces := make([]string, 12)
	for i := range namespaces {
		namespaces[i] = fmt.Sprint("halting-", i)
		s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespaces[i]+", labels: {usher.dev/tenant: halting}}}")
	}
	const rollout = "rollout: {haltAbovePercent: 50, steps: [{percent: 50, for: 1h}]}"
	team.Validator(t, "no", configMapSpec(plugin, "deny", rollout))
	enforcing := func(t *testing.T, g *harness.Gateway) []string {
		review := s.reviewer(t)
		return slices.DeleteFunc(slices.Clone(namespaces), func(ns string) bool { return !strings.Contains(review(g, ns), `"allowed":false`) })
	}
	_, follower := s.roles(t)
	before := enforcing(t, follower)
	if len(before) == 0 || len(before) == len(namespaces) {
		t.Fatalf("at 50%% these enforce: %v", before)
	}
	s.events(t, team.PolicyNamespace, "no", "RolloutHalted")
	halted := s.status(t, team, "no").Rollout
	harness.Contains(t, halted.Message, "halted at 50%", follower.Name, "haltAbovePercent (50)")

	return func(t *testing.T) {
		for _, g := range s.Gateways {
			if after := enforcing(t, g); !slices.Equal(before, after) {
				t.Errorf("%v enforced before the halt, and on %s %v do now", before, g.Name, after)
			}
		}
		team.Validator(t, "witness", configMapSpec(plugin, "pass"))
		if r := s.status(t, team, "no").Rollout; !r.Halted || r.Message != halted.Message {
			t.Errorf("after the restart the rollout is %+v", r)
		}
		team.Validator(t, "no", configMapSpec(plugin, "pass", rollout))
		if r := s.status(t, team, "no").Rollout; r.Halted || r.Percent != 50 {
			t.Errorf("after an edit the rollout is %+v", r)
		}
		s.events(t, team.PolicyNamespace, "no", "RolloutResumed")
	}
}

func (s suite) labelGuard(t *testing.T, team *harness.Team) {
	role := func(name, rule string) {
		s.Apply(t, fmt.Sprintf(`
			{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [%[2]s]}
			---
			apiVersion: rbac.authorization.k8s.io/v1
			kind: ClusterRoleBinding
			metadata: {name: %[1]s}
			roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s}
			subjects: [{kind: Group, name: %[1]s}]`, name, rule))
	}
	role("namespacers", `{apiGroups: [""], resources: [namespaces, namespaces/status, namespaces/finalize], verbs: ["*"]}`)
	role("assigners", `{apiGroups: [usher.dev], resources: [tenants], resourceNames: [guarded], verbs: [assign]}`)
	anyone, assigner := s.As(t, "anyone", "namespacers"), s.As(t, "assigner", "namespacers", "assigners")
	namespace := func(name, labels string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + ", labels: {" + labels + "}}}"
	}
	const needsGuarded = `assign on Tenant "guarded"`

	anyone.WaitAllowed(t, namespace("plain", ""))
	anyone.WaitDenied(t, namespace("new", "usher.dev/tenant: p-4711"), needsGuarded)
	anyone.WaitDenied(t, namespace("guarded-later", ""), needsGuarded, "registration namespace")
	assigner.WaitAllowed(t, namespace("new", "usher.dev/tenant: p-4711"))
	assigner.WaitAllowed(t, namespace("guarded-later", ""))
	assigner.WaitDenied(t, namespace("new", "usher.dev/tenant: unclaimed"), `assign on Tenant "unclaimed"`)

	for _, c := range []struct {
		name         string
		user         *harness.User
		labels, want string
	}{
		{"another label", anyone, `"other": "x"`, "allowed"},
		{"removing", anyone, `"usher.dev/tenant": null`, needsGuarded},
		{"emptying", anyone, `"usher.dev/tenant": ""`, needsGuarded},
		{"removing with the right", assigner, `"usher.dev/tenant": null`, "allowed"},
		{"moving within the tenant", assigner, `"usher.dev/tenant": "p-4711"`, "allowed"},
		{"moving to another tenant", assigner, `"usher.dev/tenant": "halting"`, `assign on Tenant "halting"`},
	} {
		for _, subresource := range []string{"", "status", "finalize"} {
			answer := harness.Ask(func(ctx context.Context) error {
				ns := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: team.Namespace}}
				patch := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"labels": {`+c.labels+`}}}`))
				if subresource == "status" {
					return c.user.Client.Status().Patch(ctx, ns, patch, client.DryRunAll)
				}
				if subresource == "" {
					return c.user.Client.Patch(ctx, ns, patch, client.DryRunAll)
				}
				// finalize takes only a whole object. With no version it cannot conflict.
				harness.Must(t, s.Client.Patch(ctx, ns, patch, client.DryRunAll))
				ns.ResourceVersion = ""
				return c.user.Client.SubResource(subresource).Update(ctx, ns, client.DryRunAll)
			})
			if err := harness.Lacks(answer.String(), c.want); err != nil {
				t.Errorf("%s through namespaces/%s: %v", c.name, subresource, err)
			}
		}
	}
}

// emergency has two fail-closed validators and a fail-closed mutator in
// two tenants, whose namespaces are red, red-two and blue.
type emergency struct {
	suite
	red *harness.Team
}

func (s suite) emergency(t *testing.T) emergency {
	red, blue, plugin := s.Team(t, "red"), s.Team(t, "blue"), harness.NewPlugin(t)
	s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: red-two, labels: {usher.dev/tenant: red}}}")
	red.Apply(t, red.Manifest("Mutator", "broken", strings.Replace(configMapSpec(plugin, "error", "failurePolicy: Fail"), "configmaps", "serviceaccounts", 1)))
	red.Apply(t, red.Manifest("Validator", "no", configMapSpec(plugin, "deny", "failurePolicy: Fail")))
	blue.Validator(t, "no", configMapSpec(plugin, "deny", "failurePolicy: Fail"))
	red.WaitCondition(t, "Validator", red.PolicyNamespace, "no", "Ready=True")
	red.WaitCondition(t, "Mutator", red.PolicyNamespace, "broken", "Ready=True")
	return emergency{s, red}
}

// passes waits until exactly these of the requests are admitted.
func (s emergency) passes(t *testing.T, want ...string) {
	t.Helper()
	harness.Eventually(t, func() error {
		var got []string
		for name, object := range map[string]string{
			"blue": harness.ConfigMap("blue", "a"), "red": harness.ConfigMap("red", "a"), "red-two": harness.ConfigMap("red-two", "a"),
			"red mutated": "{apiVersion: v1, kind: ServiceAccount, metadata: {name: a, namespace: red}}",
		} {
			if s.Try(t, object).Err == nil {
				got = append(got, name)
			}
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("admitted are %q, want %q", got, want)
		}
		return nil
	})
}

func (s emergency) whileDead(t *testing.T) {
	begin := func(args ...string) harness.Result {
		return s.Usher(t, append([]string{"break-glass", "--for", "30m", "--reason", "INC-7"}, args...)...)
	}
	s.passes(t)
	begin("--validator", "red/on").Fails(t, `no Validator or Mutator "on"`, "broken, no")
	s.red.Usher(t, "break-glass", "--all", "--reason", "mine").Fails(t, "forbidden")

	begin("--in-namespace", "red").OK(t)
	s.passes(t, "red", "red mutated")
	harness.Contains(t, s.Usher(t, "break-glass", "--end").OK(t), "ended", "INC-7")
	s.passes(t)

	harness.Contains(t, begin("--validator", "red/no").OK(t), "red/no cannot block until")
	s.passes(t, "red", "red-two")
	begin("--all").OK(t)
	s.passes(t, "blue", "red", "red mutated", "red-two")
	s.Usher(t, "break-glass", "--end", "--all").OK(t)
	s.passes(t, "red", "red-two")

	// This one is over by the time that a gateway runs.
	s.Usher(t, "break-glass", "--tenant", "blue", "--for", "3s", "--reason", "brief").OK(t)
	s.passes(t, "blue", "red", "red-two")
}

func (s emergency) afterwards(t *testing.T) {
	var all v1alpha1.BreakGlassList
	harness.Must(t, s.Client.List(t.Context(), &all))
	names := map[string]string{}
	for _, b := range all.Items {
		names[b.Spec.Reason] = b.Name
	}
	harness.Contains(t, s.WaitCondition(t, "BreakGlass", "", names["brief"], "Ready=False").Reason, v1alpha1.ReasonExpired)
	harness.Contains(t, s.WaitCondition(t, "BreakGlass", "", names["INC-7"], "Ready=True").Message, "red/no", "admin asked for it: INC-7")
	s.WaitAllowed(t, harness.ConfigMap("red", "a"), "red/no")
	s.passes(t, "red", "red-two")
	for _, entry := range s.Entries(t) {
		selector := entry.NamespaceSelector.String()
		if closed := strings.HasPrefix(entry.Name, "fail."); (closed && strings.Contains(selector, "red")) || (!closed && strings.Contains(selector, "blue")) {
			t.Errorf("the returning gateway wrote %s for %s", entry.Name, selector)
		}
	}

	s.Usher(t, "break-glass", "--end", names["INC-7"]).OK(t)
	s.WaitDenied(t, harness.ConfigMap("red", "a"), "[red/no]")
	s.events(t, "default", names["INC-7"], "Active", "Ended")
}
