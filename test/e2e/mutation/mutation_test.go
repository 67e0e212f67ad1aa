// Package mutation tests the chain of mutators, and its place among other webhooks.
package mutation

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/usher-gateway/usher/test/harness"
)

func TestMutation(t *testing.T) {
	env := harness.Start(t, harness.Options{})
	for name, test := range map[string]func(*testing.T, *harness.Env){
		"mutators run as a chain before validators":    testChain,
		"a bad patch follows its failure policy":       testFailures,
		"a later webhook's change runs mutators again": testReinvocation,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, env) })
	}
}

const ledgerCRD = `
	apiVersion: apiextensions.k8s.io/v1
	kind: CustomResourceDefinition
	metadata: {name: ledgers.mutation.example.com}
	spec:
	  group: mutation.example.com
	  scope: Namespaced
	  names: {plural: ledgers, kind: Ledger}
	  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]`

// sign appends the mutator's name to spec.signed, unless it is there already.
func sign(ctx context.Context, call harness.Call) harness.Reply {
	if strings.Contains(string(call.Review.GetObject()), `"by `+call.GetValidator()+`"`) {
		return harness.Pass()(ctx, call)
	}
	return harness.Patch(fmt.Sprintf(`[{"op":"add","path":"/spec/signed/-","value":"by %s"}]`, call.GetValidator()))(ctx, call)
}

func testChain(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	plugin.On("sign", sign)
	env.Apply(t, ledgerCRD)
	platform, team := env.Team(t, "chain-platform", harness.ClusterWide), env.Team(t, "chain")
	match := harness.Match("ledgers.mutation.example.com", "CREATE")
	platform.Mutator(t, "platform", plugin.Spec("sign", match, "order: -10"))
	team.Mutator(t, "second", plugin.Spec("sign", match, "order: 2"))
	team.Mutator(t, "zfirst", plugin.Spec("sign", match, "order: 1"))
	team.Mutator(t, "warned", plugin.Spec("sign", match, "mode: Warn"))
	team.Mutator(t, "audited", plugin.Spec("sign", match, "mode: Audit"))
	team.Validator(t, "sees", plugin.Spec("pass", match))

	ledger := func(namespace string) string {
		return `{"apiVersion": "mutation.example.com/v1", "kind": "Ledger", "metadata": {"generateName": "book-", "namespace": "` + namespace +
			`"}, "spec": {"signed": [], "big": 9007199254740993, "unknown": {"a": [1.5]}}}`
	}
	spec := func(answer harness.Answer) string {
		if answer.Err != nil {
			t.Fatal(answer)
		}
		value, _, _ := unstructured.NestedFieldNoCopy(answer.Object.Object, "spec")
		text, _ := json.Marshal(value)
		return string(text)
	}
	const want = `{"big":9007199254740993,"signed":["by zfirst","by second","by platform"],"unknown":{"a":[1.5]}}`
	dry := env.WaitAllowed(t, ledger(team.Namespace), "would be changed (mode Warn): /spec/signed/- [chain/warned]")
	stored := env.Create(t, ledger(team.Namespace))
	if spec(dry) != want || spec(stored) != want {
		t.Errorf("a dry run gives %s, and a real one %s; want %s", spec(dry), spec(stored), want)
	}
	if calls := plugin.CallsFor(stored.Object.GetName()); len(calls) != 1 || !strings.Contains(string(calls[0].Review.GetObject()), "by platform") {
		t.Errorf("the validator got %d calls, and must see the final object once", len(calls))
	}
	harness.Contains(t, spec(env.Try(t, ledger("default"))), `"signed":["by platform"]`)
}

func testFailures(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	team := env.Team(t, "patches")
	object := harness.ConfigMap(team.Namespace, "settings")
	match := harness.Match("configmaps", "CREATE")
	team.Mutator(t, "good", "check: defaults\nparams: {labels: {mutated: \"true\"}}\ntimeout: 10s\norder: 1\nmatch: "+match)
	for _, failurePolicy := range []string{"Fail", "Ignore"} {
		team.Mutator(t, "bad", plugin.Spec("bad", match, "failurePolicy: "+failurePolicy))
		for patch, why := range map[string]string{
			`[{"op":"remove","path":"/data/nothing"}]`:                          "does not apply",
			`[{"op":"replace","path":"/metadata/namespace","value":"default"}]`: "changes metadata.namespace",
			`[{"op":"replace","path":"/kind","value":"Secret"}]`:                "changes kind",
		} {
			plugin.On("bad", harness.Patch(patch))
			if failurePolicy == "Fail" {
				env.WaitDenied(t, object, "503", why, "[patches/bad]")
			} else if answer := env.WaitAllowed(t, object, why, "[patches/bad]"); answer.Object.GetLabels()["mutated"] != "true" {
				t.Errorf("the next mutator did not run: %v", answer.Object)
			}
		}
	}
}

// setOwner is another mutating webhook, which the API server calls after Usher.
type setOwner struct{}

func (setOwner) Default(_ context.Context, c *corev1.ConfigMap) error {
	c.Data = map[string]string{"owner": "legacy"}
	return nil
}

func testReinvocation(t *testing.T, env *harness.Env) {
	plugin := harness.NewPlugin(t)
	plugin.On("follow", func(ctx context.Context, call harness.Call) harness.Reply {
		if !strings.Contains(string(call.Review.GetObject()), `"legacy"`) {
			return harness.Pass("called")(ctx, call)
		}
		return harness.Patch(`[{"op":"add","path":"/data/followed","value":"yes"}]`)(ctx, call)
	})
	team := env.Team(t, "again")
	team.Mutator(t, "follow", plugin.Spec("follow", harness.Match("configmaps", "CREATE")))
	env.WaitAllowed(t, harness.ConfigMap(team.Namespace, "probe"), "called [again/follow]")
	env.Try(t, harness.ConfigMap(team.Namespace, "once")).Allowed(t)
	if calls := len(plugin.CallsFor("once")); calls != 1 {
		t.Errorf("with no other webhook the mutator got %d calls, want 1", calls)
	}

	native := httptest.NewTLSServer(admission.WithDefaulter[*corev1.ConfigMap](scheme.Scheme, setOwner{}))
	t.Cleanup(native.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: native.Certificate().Raw})
	// The API server calls configurations in the order of their names.
	configuration := fmt.Sprintf(`
		apiVersion: admissionregistration.k8s.io/v1
		kind: MutatingWebhookConfiguration
		metadata: {name: zz-after-usher}
		webhooks:
		- name: owner.example.com
		  admissionReviewVersions: [v1]
		  sideEffects: None
		  clientConfig: {url: %q, caBundle: %q}
		  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: again}}
		  rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]`,
		native.URL, base64.StdEncoding.EncodeToString(ca))
	env.Apply(t, configuration)
	t.Cleanup(func() { env.Delete(t, configuration) })
	harness.Eventually(t, func() error {
		return harness.Lacks(fmt.Sprint(env.WaitAllowed(t, harness.ConfigMap(team.Namespace, "probe")).Object.Object["data"]), "owner:legacy")
	})

	answer := env.Create(t, harness.ConfigMap(team.Namespace, "twice"))
	if answer.Err != nil {
		t.Fatal(answer)
	}
	harness.Contains(t, fmt.Sprint(answer.Object.Object["data"]), "owner:legacy", "followed:yes")
	if calls := len(plugin.CallsFor("twice")); calls != 2 {
		t.Errorf("the mutator got %d calls, want 2", calls)
	}
}
