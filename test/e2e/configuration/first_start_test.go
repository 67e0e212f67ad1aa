package configuration

import (
	"errors"
	"net/http"
	"net/url"
	"path/filepath"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

func TestFirstStart(t *testing.T) {
	t.Parallel()
	env := harness.StartCluster(t, harness.Options{Cluster: localcluster.Options{NoCRDs: true}})
	plugin, edge, ops := harness.NewPlugin(t), harness.FreeAddress(t), harness.FreeAddress(t)
	serve := []string{"serve", "--external-url", "https://" + edge, "--listen", edge, "--ops-listen", ops, "--stock-backend", plugin.Address, "--stock-plaintext"}

	env.Usher(t, serve...).Fails(t, "lacks the CRDs tenants.usher.dev", "deploy/crds")
	env.Kubectl(t, "apply", "--server-side", "-f", filepath.Join(harness.Root(t), "deploy", "crds")).OK(t)
	env.As(t, "nobody").Usher(t, serve...).Fails(t, `user "nobody" lacks rights`, "watch validators.usher.dev", "update leases.coordination.k8s.io named usher")

	// An older or edited CRD can let in what the gateway cannot decode.
	crd := harness.Object(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: validators.usher.dev}}")
	harness.Must(t, env.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/timeout/x-kubernetes-validations"}]`))))
	validator := func(name, timeout string) string {
		return "{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {name: " + name + ", namespace: default}, spec: {check: deny, failurePolicy: Fail, timeout: " + timeout + ", match: " + harness.Match("configmaps", "CREATE") + "}}"
	}
	env.WaitAllowed(t, validator("unreadable", "soon"))
	env.Apply(t, validator("unreadable", "soon"))

	lag := env.LaggingAPI(t)
	gateway := harness.StartProcess(t, "usher", nil, harness.Binary(t, "usher"), append(serve, "--kubeconfig", lag.Kubeconfig)...)
	harness.Must(t, gateway.WaitOK(t.Context(), http.DefaultClient, "http://"+ops+"/readyz"))
	env.ApplyReady(t, `
		{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: platform}, spec: {scope: {cluster: true}, registrationNamespaces: [default], allow: {failClosed: true}, limits: {timeout: 25s}}}
		---
		`+validator("good", "20s"))
	// The gateway and this user are one and the same, which exempts neither.
	harness.Contains(t, env.Try(t, harness.ConfigMap("default", "a")).String(), "[platform/good]")
	harness.Contains(t, env.WaitCondition(t, "Validator", "default", "unreadable", "Accepted=False").Message, "cannot be read", "soon")

	env.Apply(t, validator("good", "later"))
	harness.Contains(t, env.WaitCondition(t, "Validator", "default", "good", "Accepted=False").Message, "later", "stays in force")
	harness.Contains(t, env.Try(t, harness.ConfigMap("default", "a")).String(), "[platform/good]")

	// The rewritten entries look like damage to a leader that has not heard why.
	breakGlasses := harness.About("breakglasses")
	watches := func(u *url.URL) bool { return breakGlasses(u) && u.Query().Has("watch") }
	freshLists := func(u *url.URL) bool { return breakGlasses(u) && !watches(u) && !u.Query().Has("resourceVersion") }
	release := lag.Hold(t, watches)
	before := lag.Answered(freshLists)
	env.Usher(t, "break-glass", "--all", "--reason", "lagging").OK(t)
	harness.Eventually(t, func() error {
		if lag.Answered(freshLists) < before+3 {
			return errors.New("the leader has not looked for a BreakGlass three times")
		}
		return nil
	})
	if entries := env.Entries(t); len(entries) != 1 || *entries[0].FailurePolicy != admissionv1.Ignore {
		t.Errorf("a leader with a stale view undid the break-glass: %v", entries)
	}
	release()
	env.WaitAllowed(t, harness.ConfigMap("default", "a"), "platform/good")
	gateway.Kill()
}
