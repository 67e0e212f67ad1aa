package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/test/harness"
)

type explainedRow struct {
	Validator, Reason, Detail, Result string
	Fired, Patched                    bool
	DurationSeconds                   float64
	Notes                             []string
}

type explainedObject struct {
	Operation, Decision, Message string
	GatewayCalled                bool
	Notes                        []string
	Validators                   []explainedRow
}

func (o explainedObject) row(id string) explainedRow {
	if i := slices.IndexFunc(o.Validators, func(r explainedRow) bool { return r.Validator == id }); i >= 0 {
		return o.Validators[i]
	}
	return explainedRow{}
}

// skipped is nil if a validator did not fire, for a reason whose detail holds a text.
func (o explainedObject) skipped(id, reason, detail string) error {
	if r := o.row(id); r.Fired || r.Reason != reason || !strings.Contains(r.Detail, detail) {
		return fmt.Errorf("%s should not fire, for %s (%s): %+v", id, reason, detail, o)
	}
	return nil
}

func explainAsText(t *testing.T, user *harness.User, yaml string, args ...string) harness.Result {
	t.Helper()
	cmd := user.Command(harness.Binary(t, "usher"), append([]string{"explain", "-f", "-"}, args...)...)
	cmd.Stdin = strings.NewReader(yaml)
	return harness.Run(t, cmd)
}

func explainAsJSON(t *testing.T, team *harness.Team, yaml string, args ...string) ([]explainedObject, harness.Result) {
	t.Helper()
	result := explainAsText(t, team.User, yaml, append([]string{"-o", "json", "--registration-namespace", team.PolicyNamespace}, args...)...)
	if result.Stdout == "" {
		t.Fatal(result)
	}
	return decodeJSON[struct{ Objects []explainedObject }](t, result.Stdout).Objects, result
}

func deploymentYAML(namespace string, replicas int, labels string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: arena, namespace: %s, labels: {%s}}, spec: {replicas: %d,
  selector: {matchLabels: {app: arena}}, template: {metadata: {labels: {app: arena}}, spec: {containers: [{name: main, image: arena}]}}}}`, namespace, labels, replicas)
}

func testExplainThenDev(t *testing.T, env *suite) {
	team, deployed := env.team(t, "story"), harness.NewPlugin(t)
	team.KubectlYAML(t, deploymentYAML(team.Namespace, 1, ""), "apply").OK(t)
	update := deploymentYAML(team.Namespace, 50, "")
	match := func(resource, operation, more string) string {
		return fmt.Sprintf(`{rules: [{apiGroups: [apps], apiVersions: [v1], resources: [%s], operations: [%s]}], %s}`, resource, operation, more)
	}
	const onSpec = "fields: [{path: spec, when: Changed}]"

	for _, mistake := range []struct {
		match, reason, detail string
		called                bool
	}{
		{match("deployments", "CREATE", onSpec), "Operation", "the operation is UPDATE", false},
		{match("deployment", "UPDATE", onSpec), "Resource", "the request is for deployments", false},
		{match("deployments", "UPDATE", onSpec+", objectSelector: {matchLabels: {game: arena}}"), "ObjectSelector", "game=arena", true},
		{match("deployments", "UPDATE", onSpec+`, conditions: [{name: only-ci, expression: "request.userInfo.username == 'ci'"}]`), "Condition", "only-ci", true},
		{match("deployments", "UPDATE", "fields: [{path: spec.template, when: Changed}]"), "Fields", "spec.template is unchanged", true},
	} {
		team.Validator(t, "size", deployed.Spec("size", mistake.match))
		harness.Eventually(t, func() error {
			objects, result := explainAsJSON(t, team, update)
			if o := objects[0]; o.Operation != "UPDATE" || o.GatewayCalled != mistake.called || result.Code != 0 {
				return fmt.Errorf("want an allowed UPDATE, and gatewayCalled %t:\n%s", mistake.called, result)
			}
			if !mistake.called {
				harness.Contains(t, result.Stdout, "The API server never called the gateway: no rule in force covers this request")
			}
			return objects[0].skipped("story/size", mistake.reason, mistake.detail)
		})
	}
	if calls := deployed.Calls(); len(calls) > 0 {
		t.Errorf("the validator fired %d times in spite of the mistakes", len(calls))
	}

	// The gateway is never told the laptop's address, and may not dial it.
	team.Validator(t, "size", deployed.Spec("size", match("deployments", "UPDATE", onSpec)))
	laptop := harness.NewPlugin(t)
	laptop.On("size", harness.Deny("spec.replicas", "50 is too many"))
	dev := startDev(t, team, "size", laptop.Address, "--enforce")
	harness.Eventually(t, func() error {
		return harness.Lacks(team.KubectlYAML(t, update, "apply", "--dry-run=server").Stderr, "50 is too many")
	})
	team.KubectlYAML(t, update, "apply").Fails(t, "50 is too many", "story/size", "usher dev --enforce")
	harness.Eventually(t, func() error {
		return harness.Lacks(dev.Output(t), "UPDATE deployments story/arena by story-dev: deny", "(enforced)", "spec.replicas: 50 is too many")
	})
	var stored appsv1.Deployment
	if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: team.Namespace, Name: "arena"}, &stored); err != nil || *stored.Spec.Replicas != 1 {
		t.Errorf("the Deployment was changed: %v, %v", stored.Spec.Replicas, err)
	}

	dev.Terminate(t)
	team.KubectlYAML(t, update, "apply").OK(t)
	var sessions v1alpha1.SessionList
	var validator v1alpha1.Validator
	if err := team.Client.List(t.Context(), &sessions, client.InNamespace(team.PolicyNamespace)); err != nil || len(sessions.Items) > 0 {
		t.Errorf("%d Sessions are left: %v", len(sessions.Items), err)
	}
	if err := team.Client.Get(t.Context(), client.ObjectKey{Namespace: team.PolicyNamespace, Name: "size"}, &validator); err != nil || len(validator.Annotations) > 0 {
		t.Errorf("annotations are left: %v, %v", validator.Annotations, err)
	}
}

func testExplainOperations(t *testing.T, env *suite) {
	team, plugin := env.team(t, "verbs"), harness.NewPlugin(t)
	configMap := func(name, data string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: verbs}, data: {%s}}\n", name, data)
	}
	team.KubectlYAML(t, configMap("old", "kept: a, dropped: b"), "apply").OK(t)
	plugin.On("stamp", harness.Patch(`[{"op":"add","path":"/metadata/labels","value":{"stamped":"yes"}}]`))
	team.Mutator(t, "stamp", plugin.Spec("stamp", harness.Match("configmaps", "CREATE")))
	team.Validator(t, "audit", plugin.Spec("deny", harness.Match("configmaps", "CREATE", "UPDATE"), "mode: Audit"))
	team.Validator(t, "keep", plugin.Spec("deny", harness.Match("configmaps", "DELETE")))
	team.Apply(t, team.Manifest("Validator", "greedy", plugin.Spec("pass", harness.Match("secrets"))))
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "greedy", "Accepted=False")

	harness.Eventually(t, func() error {
		objects, result := explainAsJSON(t, team, configMap("new", "")+"---\n"+configMap("old", "kept: a"))
		created, updated := objects[0], objects[1]
		if audit := created.row("verbs/audit"); result.Code != 0 || created.Operation != "CREATE" || updated.Operation != "UPDATE" ||
			!created.row("verbs/stamp").Patched || audit.Result != "deny" || audit.DurationSeconds <= 0 || !updated.row("verbs/audit").Fired {
			return fmt.Errorf("want a patched CREATE and an UPDATE, both audited:\n%s", result)
		}
		return created.skipped("verbs/greedy", "NotAccepted", "allow.secrets")
	})
	for _, call := range plugin.Calls() {
		object := harness.Object(t, string(call.Review.GetObject()))
		if !call.Review.GetDryRun() || call.Review.GetUser().GetUsername() != "verbs-dev" || len(call.Metadata.Get("baggage")) > 0 {
			t.Errorf("a plugin got more or other than the user's own dry run: %v", call)
		}
		if call.GetValidator() == "audit" && object.GetName() == "new" && object.GetLabels()["stamped"] != "yes" {
			t.Errorf("the validator did not get the mutated object: %v", object)
		}
		if data, _ := object.Object["data"].(map[string]any); data["dropped"] != nil {
			t.Errorf("the update kept a key that kubectl apply removes: %v", data)
		}
	}

	objects, result := explainAsJSON(t, team, configMap("old", ""), "--delete")
	if o := objects[0]; result.Code != 1 || o.Operation != "DELETE" || o.Decision != "denied" || o.row("verbs/keep").Result != "deny" {
		t.Errorf("want a denied DELETE:\n%s", result)
	}
	objects, result = explainAsJSON(t, team, configMap("new", "")+"---\n{apiVersion: v1, kind: ConfigMop, metadata: {name: x}}\n---\n"+configMap("Not_A_Name", ""), "--server-side")
	if result.Code != 2 || !objects[0].row("verbs/audit").Fired || !strings.Contains(objects[1].Message, "serves no ConfigMop") {
		t.Errorf("want one object explained in spite of an unknown kind:\n%s", result)
	}
	if err := objects[2].skipped("verbs/audit", "NotCalled", "refused before"); err != nil {
		t.Error(err)
	}

	var stored corev1.ConfigMapList
	if err := env.Client.List(t.Context(), &stored, client.InNamespace("verbs")); err != nil || len(stored.Items) != 1 || len(stored.Items[0].Data) != 2 {
		t.Errorf("explain changed something: %v, %v", stored.Items, err)
	}
}

func testExplainConfinement(t *testing.T, env *suite) {
	team, other, plugin := env.team(t, "nosy"), env.team(t, "rival"), harness.NewPlugin(t)
	team.Validator(t, "mine", plugin.Spec("pass", harness.Match("configmaps", "CREATE")))
	other.Validator(t, "hidden", plugin.Spec("pass", harness.Match("configmaps", "CREATE")))

	harness.Eventually(t, func() error {
		objects, result := explainAsJSON(t, team, harness.ConfigMap("nosy", "a"))
		if o := objects[0]; len(o.Validators) != 2 || !o.row("nosy/mine").Fired || !o.row("platform/baseline").Fired {
			return fmt.Errorf("want only its own validator and the platform's:\n%s", result)
		}
		return nil
	})

	objects, result := explainAsJSON(t, team, harness.ConfigMap("rival", "peek"))
	if result.Code != 2 || len(objects[0].Validators) > 0 || len(plugin.CallsFor("peek")) > 0 {
		t.Errorf("want nothing of a namespace without rights:\n%s", result)
	}
	explainAsText(t, team.User, harness.ConfigMap("nosy", "a"), "--registration-namespace", other.PolicyNamespace).
		Fails(t, "you may not create sessions.usher.dev in namespace rival-policy")

	// The right to write there does not bring the right to see its validators.
	env.letEdit(t, "nosy-dev", "rival")
	team.WaitAllowed(t, harness.ConfigMap("rival", "probe"))
	objects, result = explainAsJSON(t, team, harness.ConfigMap("rival", "guest"))
	if err := objects[0].skipped("nosy/mine", "Scope", "outside the scope of tenant nosy"); err != nil || len(plugin.CallsFor("guest")) != 1 {
		t.Errorf("want the other team's validator to run unseen: %v", err)
	}
	holdsNone(t, result.Stdout, "hidden", "baseline")

	// Whoever only edits in a team's namespace needs no flag, and sees that namespace.
	env.letEdit(t, "app-dev", "nosy")
	env.bind(t, "app-dev", "nosy", "ClusterRole", "usher-explain")
	developer := env.As(t, "app-dev")
	harness.Eventually(t, func() error {
		result = explainAsText(t, developer, harness.ConfigMap("nosy", "a"), "--gateway-url", "https://"+env.Balancer.Address)
		return harness.Lacks(result.String(), "nosy/mine", "platform/baseline")
	})
	holdsNone(t, result.Stdout, "rival")

	all := explainAsText(t, env.User, harness.ConfigMap("nosy", "a")+"\n---\n"+harness.ConfigMap("kube-system", "a")).OK(t)
	harness.Contains(t, all, "nosy/mine", "rival/hidden", "platform/baseline", "never called the gateway: namespace kube-system is exempt")
}

func testExplainFaults(t *testing.T, env *suite) {
	team, plugin, dead := env.team(t, "faults"), harness.NewPlugin(t), harness.NewPlugin(t)
	team.Validator(t, "strict", plugin.Spec("deny", harness.Match("configmaps", "CREATE")))
	exempt := func(until time.Time) {
		team.Apply(t, team.Manifest("Exemption", "legacy", "{validators: [strict], match: {names: [legacy]}, reason: moving, expiresAt: "+until.UTC().Format(time.RFC3339)+"}"))
	}
	legacy := harness.ConfigMap("faults", "legacy")
	exempt(time.Now().Add(time.Hour))
	harness.Eventually(t, func() error {
		objects, _ := explainAsJSON(t, team, legacy)
		return objects[0].skipped("faults/strict", "Exempt", "moving")
	})

	// Nothing is written at the instant of expiry, and the first try after it counts.
	expiry := time.Now().Add(2 * time.Second).Truncate(time.Second)
	exempt(expiry)
	team.WaitCondition(t, "Exemption", team.PolicyNamespace, "legacy", "Ready=False")
	objects, result := explainAsJSON(t, team, legacy)
	if row := objects[0].row("faults/strict"); result.Code != 1 || row.Result != "deny" ||
		!slices.Contains(row.Notes, "Exemption legacy would apply, but it expired at "+expiry.UTC().Format(time.RFC3339)) {
		t.Errorf("want a denial that names the expired exemption:\n%s", result)
	}

	team.Validator(t, "strict", dead.Spec("crash", harness.Match("configmaps", "CREATE")))
	dead.Stop()
	harness.Eventually(t, func() error {
		objects, _ := explainAsJSON(t, team, strings.Repeat(legacy+"\n---\n", 25))
		return objects[len(objects)-1].skipped("faults/strict", "BreakerOpen", "circuit breaker open")
	})
}
