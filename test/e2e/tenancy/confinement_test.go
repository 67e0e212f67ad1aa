package tenancy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	"github.com/usher-gateway/usher/test/harness"
)

func editTenant(t *testing.T, env *harness.Env, team *harness.Team, spec string) {
	t.Helper()
	env.Kubectl(t, "patch", "tenant", team.Name, "--type=merge", "-p", `{"spec":`+spec+`}`).OK(t)
}

func secretYAML(namespace string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: password, namespace: %s}, stringData: {password: hunter2}}`, namespace)
}

func testScope(t *testing.T, env *harness.Env) {
	greedy, neighbour := harness.NewPlugin(t), harness.NewPlugin(t)
	team := env.Team(t, "greedy")
	other := env.Team(t, "neighbour", func(spec *v1alpha1.TenantSpec) { spec.Allow.Secrets = true })
	// The neighbour's rules bring its requests to the gateway, which must keep them apart.
	other.Validator(t, "own", neighbour.Spec("pass", `{rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets], operations: [CREATE]}]}`))
	team.Validator(t, "all", greedy.Spec("deny",
		`{namespaceSelector: {}, rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*", namespaces, persistentvolumes], operations: ["*"]}]}`, "failurePolicy: Fail"))
	env.WaitDenied(t, harness.ConfigMap(team.Namespace, "own"), "[greedy/all]")

	for _, object := range []string{
		harness.ConfigMap(other.Namespace, "theirs"),
		harness.ConfigMap("default", "nobodys"),
		secretYAML(other.Namespace),
		secretYAML(team.Namespace),
		`{apiVersion: v1, kind: Namespace, metadata: {name: greedy-too, labels: {usher.dev/tenant: greedy}}}`,
		`{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high, labels: {usher.dev/tenant: greedy}}, value: 1}`,
		`{apiVersion: v1, kind: ResourceQuota, metadata: {name: quota, namespace: greedy}}`,
		`{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: closed, namespace: greedy}, spec: {podSelector: {}}}`,
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: role, namespace: greedy}}`,
	} {
		env.Try(t, object).Allowed(t)
	}
	for _, call := range greedy.Calls() {
		if r := call.Review; r.GetNamespace() != team.Namespace || !slices.Contains([]string{"configmaps", "serviceaccounts"}, r.GetResource().GetResource()) {
			t.Errorf("the plugin saw %s %s/%s", r.GetResource().GetResource(), r.GetNamespace(), r.GetName())
		}
	}
	if len(neighbour.CallsFor("theirs")) != 1 || len(neighbour.CallsFor("password")) != 1 {
		t.Errorf("the neighbour's plugin, which has the grant, saw %d and %d calls", len(neighbour.CallsFor("theirs")), len(neighbour.CallsFor("password")))
	}
}

func testRights(t *testing.T, env *harness.Env) {
	team := env.Team(t, "rights")
	team.Validator(t, "v", "check: labels\nparams: {forbidden: [x]}\nmatch: "+harness.Match("configmaps", "CREATE"))
	team.Kubectl(t, "-n", team.PolicyNamespace, "patch", "validator", "v", "--subresource=status", "--type=merge", "-p", `{"status":{"tenant":"platform"}}`).Fails(t, "forbidden")
	team.Kubectl(t, "patch", "tenant", team.Name, "--type=merge", "-p", `{"spec":{"scope":{"cluster":true}}}`).Fails(t, "forbidden")

	gateway := env.AsServiceAccount(t, harness.Namespace, "usher")
	env.Apply(t, secretYAML(team.PolicyNamespace))
	env.PluginTLSDir(t, team.PolicyNamespace)
	gateway.Kubectl(t, "-n", team.PolicyNamespace, "get", "secret", pluginv1.TLSSecretName).OK(t)
	gateway.Kubectl(t, "-n", team.PolicyNamespace, "get", "secret", "password").Fails(t, "forbidden")
	gateway.Kubectl(t, "get", "secrets", "-A").Fails(t, "forbidden")
	team.Kubectl(t, "-n", team.PolicyNamespace, "delete", "validator", "v").OK(t)
}

func testGrants(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	team := env.Team(t, "grants", harness.NoGrants)
	team.Apply(t, team.Manifest("Validator", "v", plugin.Spec("deny",
		`{rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets, limitranges], operations: [CREATE]}]}`, "failurePolicy: Fail")))
	team.Apply(t, team.Manifest("Mutator", "m", "check: defaults\nparams: {labels: {a: b}}\nmatch: "+harness.Match("services", "CREATE")))
	refused := team.WaitCondition(t, "Validator", team.PolicyNamespace, "v", "Accepted=False")
	harness.Contains(t, refused.Message, "allow.addresses", "allow.plaintext", "allow.failClosed", "allow.secrets", "allow.resources")
	harness.Contains(t, team.WaitCondition(t, "Mutator", team.PolicyNamespace, "m", "Accepted=False").Message, "allow.mutation")
	configMap, secret := harness.ConfigMap(team.Namespace, "settings"), secretYAML(team.Namespace)
	env.Try(t, configMap).Allowed(t)

	editTenant(t, env, team, `{"allow":{"addresses":["127.0.0.1:*"],"plaintext":true,"failClosed":true,"secrets":true,"resources":["limitranges"]}}`)
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "v", "Ready=True")
	env.WaitDenied(t, secret, "[grants/v]")
	env.WaitDenied(t, `{apiVersion: v1, kind: LimitRange, metadata: {name: limits, namespace: grants}}`, "[grants/v]")

	editTenant(t, env, team, `{"allow":{"secrets":false,"failClosed":false}}`)
	harness.Contains(t, team.WaitCondition(t, "Validator", team.PolicyNamespace, "v", "Accepted=False").Message, "allow.secrets", "fails open")
	env.Try(t, secret).Allowed(t)
	env.WaitDenied(t, configMap, "[grants/v]")
	plugin.On("deny", harness.Error("broken"))
	env.WaitAllowed(t, configMap, "failure policy Ignore", "[grants/v]")

	plugin.On("deny", harness.Deny("data", "no"))
	env.WaitDenied(t, configMap, "[grants/v]")
	env.Kubectl(t, "delete", "tenant", team.Name).OK(t)
	env.WaitAllowed(t, configMap)
	harness.Eventually(t, func() error {
		return harness.Lacks(team.WaitCondition(t, "Validator", team.PolicyNamespace, "v", "Accepted=False").Reason, v1alpha1.ReasonNoTenant)
	})
}

func testLimits(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	team := env.Team(t, "limits", func(spec *v1alpha1.TenantSpec) { spec.Limits.Validators = new(int32(2)) })
	match, object := harness.Match("configmaps", "CREATE"), harness.ConfigMap(team.Namespace, "settings")
	refused := func(name, spec, want string) {
		t.Helper()
		team.Apply(t, team.Manifest("Validator", name, spec))
		harness.Contains(t, team.WaitCondition(t, "Validator", team.PolicyNamespace, name, "Accepted=False").Message, want)
	}
	refused("params", plugin.Spec("deny", match, "params: {big: "+strings.Repeat("x", 70_000)+"}"), "spec.params")
	refused("timeout", strings.Replace(plugin.Spec("deny", match), "20s", "26s", 1), "limits.timeout")
	team.Validator(t, "first", plugin.Spec("hang", match))
	team.Validator(t, "second", plugin.Spec("deny", match))
	refused("third", plugin.Spec("deny", match), "limits.validators")

	editTenant(t, env, team, `{"limits":{"validators":1,"timeout":"200ms"}}`)
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "second", "Accepted=False")
	env.WaitAllowed(t, object, "timed out after 200ms [limits/first]")
}

func testOwnBackend(t *testing.T, env *harness.Env) {
	team := env.Team(t, "selfish")
	env.Kubectl(t, "label", "namespace", team.PolicyNamespace, "usher.dev/tenant=selfish").OK(t)
	env.Apply(t, `{apiVersion: v1, kind: Service, metadata: {name: checks, namespace: selfish-policy}, spec: {ports: [{port: 9000}]}}`)
	match := harness.Match("pods", "CREATE")
	team.Apply(t, team.Manifest("Validator", "dead", "backend: {service: {name: checks, port: 9000}}\nfailurePolicy: Fail\nmatch: "+match))
	team.Validator(t, "images", "check: images\nparams: {forbiddenTags: [latest]}\ntimeout: 10s\nmatch: "+match)

	env.WaitDenied(t, `{apiVersion: v1, kind: Pod, metadata: {name: impostor, namespace: selfish, labels: {app: checks}}, spec: {containers: [{name: main, image: "checks:1"}]}}`, "503", "[selfish/dead]")
	env.WaitAllowed(t, harness.Pod(team.PolicyNamespace, "checks", "checks:1"))
	env.WaitDenied(t, harness.Pod(team.PolicyNamespace, "checks", "checks"), "422", "[selfish/images]")
	team.Kubectl(t, "-n", team.PolicyNamespace, "delete", "validator", "dead").OK(t)
	env.WaitAllowed(t, harness.Pod(team.Namespace, "web", "web:1"))
}

func testPlatformRules(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	plugin.On("noisy", func(context.Context, harness.Call) harness.Reply {
		return harness.Reply{Result: &pluginv1.Result{
			Verdict:    pluginv1.Verdict_VERDICT_DENY,
			Violations: slices.Repeat([]*pluginv1.Violation{{Field: "a", Message: strings.Repeat("\x1b[2J", 500)}}, 100),
			Warnings:   slices.Repeat([]string{strings.Repeat("w", 2000)}, 100),
		}}
	})
	plugin.On("warn", harness.Pass("the platform's advice"))
	platform, team := env.Team(t, "zplatform", harness.ClusterWide), env.Team(t, "anoisy")
	match := harness.Match("serviceaccounts", "CREATE")
	platform.Validator(t, "rule", plugin.Spec("deny", match))
	platform.Validator(t, "advice", plugin.Spec("warn", match))
	team.Validator(t, "rule", plugin.Spec("pass", match))
	team.ApplyReady(t, team.Manifest("Exemption", "out", `{validators: [rule, zplatform/rule], match: {namespaces: ["*"]}, reason: none, expiresAt: "2999-01-01T00:00:00Z"}`))
	for i := range 3 {
		team.Validator(t, fmt.Sprint("noisy", i), plugin.Spec("noisy", match))
	}
	object := `{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot, namespace: anoisy}}`
	env.WaitDenied(t, object, "[anoisy/noisy2]")
	result := env.KubectlYAML(t, object, "create")
	result.Fails(t, "[zplatform/rule]", "the platform's advice [zplatform/advice]", "more violations [anoisy/noisy0]", "more warnings left out")
	if strings.Contains(result.Stderr, "\x1b") {
		t.Error("an escape reached the terminal")
	}
}
