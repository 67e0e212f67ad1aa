package admission

import (
	"context"
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/test/harness"
)

func (s suite) noObjectNoName(t *testing.T) {
	team := s.Team(t, "nameless")
	plugin := harness.NewPlugin(t)
	plugin.On("describe", func(ctx context.Context, call harness.Call) harness.Reply {
		r := call.Review
		return harness.Pass(fmt.Sprintf("%s saw %s name=%q object=%t old=%t",
			call.GetValidator(), r.GetOperation(), r.GetName(), len(r.GetObject()) > 0, len(r.GetOldObject()) > 0))(ctx, call)
	})
	spec := `{backend: ` + plugin.Backend() + `, check: describe, failurePolicy: Fail, timeout: 10s, match: ` + harness.Match("configmaps") + `}`
	team.Validator(t, "validator", spec)
	team.Mutator(t, "mutator", spec)
	// A stock check gets the same requests, and fails them if it cannot cope.
	team.Validator(t, "labels", `{check: labels, params: {forbidden: [debug]}, failurePolicy: Fail, timeout: 10s, match: `+harness.Match("configmaps")+`}`)

	generated := `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: nameless, generateName: job-}}`
	s.WaitAllowed(t, generated, `mutator saw OPERATION_CREATE name="" object=true`, `validator saw OPERATION_CREATE name="job-`)

	s.Apply(t, harness.ConfigMap(team.Namespace, "one")+"\n---\n"+harness.ConfigMap(team.Namespace, "rest"))
	answer := harness.Ask(func(ctx context.Context) error {
		return s.Client.Delete(ctx, harness.Object(t, harness.ConfigMap(team.Namespace, "one")))
	})
	harness.Contains(t, answer.String(), "allowed", `validator saw OPERATION_DELETE name="one" object=false old=true`)

	deleteAll := func(ctx context.Context) error {
		return s.Client.DeleteAllOf(ctx, &corev1.ConfigMap{}, client.InNamespace(team.Namespace), &client.DeleteAllOfOptions{
			DeleteOptions: client.DeleteOptions{DryRun: []string{metav1.DryRunAll}},
		})
	}
	harness.Contains(t, harness.Ask(deleteAll).String(), "allowed", `validator saw OPERATION_DELETE name="" object=false old=true`)

	plugin.On("describe", harness.Deny("", "stays"))
	harness.Contains(t, harness.Ask(deleteAll).String(), "403: ", "stays")
	s.KubectlYAML(t, generated, "create").Fails(t, `"job-`, "stays")
}

func (s suite) scale(t *testing.T) {
	team := s.Team(t, "scale")
	s.Apply(t, `
		apiVersion: apps/v1
		kind: Deployment
		metadata: {name: web, namespace: scale}
		spec:
		  selector: {matchLabels: {app: web}}
		  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: nginx}]}}`)
	plugin := harness.NewPlugin(t)
	plugin.On("cap", func(ctx context.Context, call harness.Call) harness.Reply {
		if strings.Contains(string(call.Review.GetObject()), `"spec":{"replicas":99}`) {
			return harness.Deny("spec.replicas", "is too many")(ctx, call)
		}
		return harness.Pass()(ctx, call)
	})
	scale := harness.Match("deployments/scale.apps", "UPDATE")
	team.Validator(t, "parent", `{backend: `+plugin.Backend()+`, check: deny, timeout: 20s, match: `+harness.Match("deployments.apps")+`}`)
	team.Validator(t, "images", `{check: images, params: {allowedRegistries: [registry.example.com]}, failurePolicy: Fail, timeout: 20s, match: `+scale+`}`)
	team.Validator(t, "cap", `{backend: `+plugin.Backend()+`, check: cap, timeout: 20s, match: `+scale+`}`)

	harness.Eventually(t, func() error {
		return harness.Lacks(s.Kubectl(t, "scale", "deployment/web", "-n", "scale", "--replicas=99").Stderr, "is too many", "scale/cap")
	})
	if result := s.Kubectl(t, "scale", "deployment/web", "-n", "scale", "--replicas=2"); result.Code != 0 || result.Stderr != "" {
		t.Errorf("want a check that cannot read a Scale to stay silent:\n%s", result)
	}
	for _, call := range plugin.Calls() {
		if r := call.Review; call.GetValidator() != "cap" || r.GetKind().GetKind() != "Scale" || r.GetSubResource() != "scale" {
			t.Errorf("%s got a %s for the subresource %q", call.GetValidator(), r.GetKind().GetKind(), r.GetSubResource())
		}
	}
}

func (s suite) largeObjects(t *testing.T) {
	const mebibyte = 1 << 20
	team := s.Team(t, "large")
	plugin := s.TLSPlugin(t, team.PolicyNamespace)
	plugin.On("seen", harness.Pass("seen"))
	match := `{rules: [{apiGroups: ["", agones.dev], apiVersions: [v1], resources: [configmaps, gameservers], operations: [UPDATE]}]}`
	team.Validator(t, "seen", `{backend: `+plugin.Backend()+`, check: seen, failurePolicy: Fail, timeout: 25s, match: `+match+`}`)
	team.Validator(t, "labels", `{check: labels, params: {forbidden: [debug]}, failurePolicy: Fail, timeout: 25s, match: `+match+`}`)

	update := func(t *testing.T, object client.Object, wantBytes int) {
		t.Helper()
		harness.Eventually(t, func() error {
			return harness.Lacks(harness.Ask(func(ctx context.Context) error {
				return s.Client.Update(ctx, object, client.DryRunAll)
			}).String(), "allowed", "seen")
		})
		review := plugin.CallsFor(object.GetName())[0].Review
		if got := len(review.GetObject()) + len(review.GetOldObject()); got < wantBytes {
			t.Errorf("the plugin got %d bytes, want at least %d", got, wantBytes)
		}
	}

	// Etcd stores up to 1.5 MiB, and the API server reads a body of up to 3 MiB.
	t.Run("at the limits of etcd and of a request", func(t *testing.T) {
		const stored, sent = 3*mebibyte/2 - 4096, 3*mebibyte - 4096
		object := harness.Object(t, `{apiVersion: agones.dev/v1, kind: GameServer, metadata: {name: huge, namespace: large}}`)
		object.Object["spec"] = map[string]any{"map": strings.Repeat("a", stored)}
		if err := s.Client.Create(t.Context(), object); err != nil {
			t.Fatal(err)
		}
		object.Object["spec"] = map[string]any{"map": strings.Repeat("b", sent)}
		update(t, object, stored+sent)
	})

	// It travels to the API server as protobuf, and on as JSON with six bytes for each <.
	t.Run("a full ConfigMap that JSON must escape", func(t *testing.T) {
		object := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: "markup", Namespace: team.Namespace},
			Data:       map[string]string{"page": strings.Repeat("<", mebibyte)},
		}
		if err := s.Client.Create(t.Context(), object); err != nil {
			t.Fatal(err)
		}
		update(t, object, 2*mebibyte)
	})
}
