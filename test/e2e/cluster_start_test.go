package e2e

import (
	"errors"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

func TestClusterFirstStart(t *testing.T) {
	t.Parallel()
	env := harness.StartCluster(t, harness.Options{Cluster: localcluster.Options{NoCRDs: true}})
	plugin, edge, ops := harness.NewPlugin(t), harness.FreeAddress(t), harness.FreeAddress(t)
	serve := []string{"serve", "--external-url", "https://" + edge, "--listen", edge, "--ops-listen", ops, "--stock-backend", plugin.Address, "--stock-plaintext"}

	env.Usher(t, serve...).Fails(t, "lacks the CRDs tenants.usher.dev", "deploy/crds")
	env.Kubectl(t, "apply", "--server-side", "-f", filepath.Join(harness.Root(t), "deploy", "crds")).OK(t)
	env.As(t, "nobody").Usher(t, serve...).Fails(t, `user "nobody" lacks rights`, "watch validators.usher.dev", "update leases.coordination.k8s.io named usher")

	// An older or edited CRD can let in what the gateway cannot decode.
	crd := harness.Object(t, "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: validators.usher.dev}}")
	clusterMust(t, env.Client.Patch(t.Context(), crd, client.RawPatch(types.JSONPatchType,
		[]byte(`[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/timeout/x-kubernetes-validations"}]`))))
	validator := func(name, timeout string) string {
		return "{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {name: " + name + ", namespace: default}, spec: {check: deny, failurePolicy: Fail, timeout: " + timeout + ", match: " + harness.Match("configmaps", "CREATE") + "}}"
	}
	env.WaitAllowed(t, validator("unreadable", "soon"))
	env.Apply(t, validator("unreadable", "soon"))

	lag := newClusterLag(t, env)
	gateway := harness.StartProcess(t, "usher", nil, harness.Binary(t, "usher"), append(serve, "--kubeconfig", lag.kubeconfig)...)
	clusterMust(t, gateway.WaitOK(t.Context(), http.DefaultClient, "http://"+ops+"/readyz"))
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
	lag.hold.Lock()
	release := sync.OnceFunc(lag.hold.Unlock)
	defer release()
	before := lag.lists.Load()
	env.Usher(t, "break-glass", "--all", "--reason", "lagging").OK(t)
	harness.Eventually(t, func() error {
		if lag.lists.Load() < before+3 {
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

// clusterLag is the API server, except that the watch of BreakGlasses stands
// still while hold is locked.
type clusterLag struct {
	kubeconfig string
	hold       sync.RWMutex
	lists      atomic.Int32
}

func newClusterLag(t *testing.T, env *harness.Env) *clusterLag {
	lag := &clusterLag{kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	target, err := url.Parse(env.Cluster.URL)
	clusterMust(t, err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: env.HTTPClient(t).Transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(r *http.Response) error {
			switch query := r.Request.URL.Query(); {
			case path.Base(r.Request.URL.Path) != "breakglasses":
			case query.Has("watch"):
				r.Body = clusterLagBody{r.Body, &lag.hold}
			case !query.Has("resourceVersion"):
				lag.lists.Add(1)
			}
			return nil
		},
	})
	t.Cleanup(server.Close)
	clusterMust(t, os.WriteFile(lag.kubeconfig, []byte(`
clusters: [{name: a, cluster: {server: "`+server.URL+`"}}]
contexts: [{name: a, context: {cluster: a}}]
current-context: a`), 0o600))
	return lag
}

type clusterLagBody struct {
	io.ReadCloser
	hold *sync.RWMutex
}

func (b clusterLagBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.hold.RLock()
	defer b.hold.RUnlock()
	return n, err
}
