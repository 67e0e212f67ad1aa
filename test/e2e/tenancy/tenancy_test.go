// Package tenancy tests what a team may do and see, acting as its restricted user.
package tenancy

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

// TestTenancy acts as teams' restricted users, with kube-controller-manager
// running and the gateway asking for the API server's certificate.
func TestTenancy(t *testing.T) {
	t.Parallel()
	env := harness.StartCluster(t, harness.Options{Cluster: localcluster.Options{ControllerManager: true, WebhookClientCert: true, AuditLog: true}})
	gateway := env.StartGateway(t, "--client-ca", env.Cluster.WebhookClientCA, "--client-names", localcluster.WebhookClientName)
	env.StartStock(t)

	t.Run("side by side", func(t *testing.T) {
		for name, test := range map[string]func(*testing.T, *harness.Env){
			"a team sees only its own namespaces":             testScope,
			"a team has no rights beyond its registrations":   testRights,
			"grants are enforced and end at once":             testGrants,
			"limits are enforced and the oldest stay":         testLimits,
			"a dead plugin cannot block its own pods":         testOwnBackend,
			"Warn and Audit never block":                      testModes,
			"an exemption is narrow, recorded and expires":    testExemptions,
			"old violations may stay, and finalizers may go":  testExistingViolations,
			"kubectl debug cannot bring in a forbidden image": testEphemeralContainers,
			"the examples in the docs work":                   testDocs,
		} {
			t.Run(name, func(t *testing.T) { t.Parallel(); test(t, env) })
		}
	})
	t.Run("a team can neither relax nor crowd out the platform", func(t *testing.T) { testPlatformRules(t, env) })
	t.Run("only the API server may send reviews", func(t *testing.T) { testClientCA(t, env, gateway) })
	t.Run("a namespace's name can be the tenant label", func(t *testing.T) { testNameAsTenantLabel(t, env, gateway) })
	gateway.Restart(t)
	t.Run("a team cannot obstruct the platform", func(t *testing.T) { testObstruction(t, env, gateway) })
}

func testObstruction(t *testing.T, env *harness.Env, gateway *harness.Gateway) {
	plugin := harness.NewPlugin(t)
	team := env.Team(t, "wall")
	env.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: wall-dead, labels: {usher.dev/tenant: wall}}}`)
	for _, namespace := range []string{"wall", "wall-dead"} {
		// The claim gets a finalizer, which a controller must lift with an update.
		env.Apply(t, fmt.Sprintf(`
			%[2]s
			---
			%[3]s
			---
			%[4]s
			---
			{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: %[1]s}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`,
			namespace, harness.Pod(namespace, "evicted", "web"), harness.Pod(namespace, "bound", "web"), harness.ConfigMap(namespace, "settings")))
	}
	for _, namespace := range []string{"wall", "wall-dead"} {
		var owner corev1.Pod
		if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "evicted"}, &owner); err != nil {
			t.Fatal(err)
		}
		env.Apply(t, fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: dependent, namespace: %s,
			ownerReferences: [{apiVersion: v1, kind: Pod, name: evicted, uid: %q}]}}`, namespace, owner.UID))
	}
	env.Apply(t, `
		apiVersion: rbac.authorization.k8s.io/v1
		kind: ClusterRoleBinding
		metadata: {name: node-admin}
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
		subjects: [{kind: User, name: "system:node:one"}]`)
	node := env.As(t, "system:node:one", "system:nodes")
	everything := `{rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*/*"], operations: ["*"]}]}`
	spec := "backend: " + plugin.Backend() + "\ncheck: deny\nfailurePolicy: Fail\ntimeout: 10s\nmatch: " + everything
	team.Validator(t, "deny-all", spec)
	team.Mutator(t, "deny-all-early", spec)

	work := func(namespace, refusal string) {
		env.WaitDenied(t, harness.ConfigMap(namespace, "more"), refusal)
		pods := "/api/v1/namespaces/" + namespace + "/pods/"
		env.KubectlYAML(t, `{"apiVersion":"policy/v1","kind":"Eviction","metadata":{"name":"evicted"}}`, "create", "--raw", pods+"evicted/eviction").OK(t)
		if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "evicted"}, &corev1.Pod{}); !apierrors.IsNotFound(err) {
			t.Errorf("after its eviction the pod gives %v", err)
		}
		harness.Eventually(t, func() error {
			err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: "dependent"}, &corev1.ConfigMap{})
			if err == nil {
				return errors.New("the garbage collector has not deleted the evicted pod's dependent")
			}
			return client.IgnoreNotFound(err)
		})
		env.KubectlYAML(t, `{"apiVersion":"v1","kind":"Binding","metadata":{"name":"bound"},"target":{"name":"one"}}`, "create", "--raw", pods+"bound/binding").OK(t)
		env.Kubectl(t, "-n", namespace, "patch", "pod", "bound", "--subresource=status", "-p", `{"status":{"message":"placed"}}`).OK(t)
		node.Kubectl(t, "-n", namespace, "delete", "pod", "bound", "--force").OK(t)
		env.Kubectl(t, "delete", "namespace", namespace, "--timeout", harness.Patience.String()).OK(t)
	}
	work("wall", "[wall/deny-all-early]")
	for _, call := range plugin.Calls() {
		if r := call.Review; r.GetResource().GetResource() == "pods" || r.GetOperation().String() == "OPERATION_DELETE" {
			t.Errorf("the team's plugin saw %s of %s/%s by %s", r.GetOperation(), r.GetResource().GetResource(), r.GetSubResource(), r.GetUser().GetUsername())
		}
	}
	gateway.Kill()
	work("wall-dead", "failed calling webhook")
}

func testClientCA(t *testing.T, env *harness.Env, gateway *harness.Gateway) {
	team := env.Team(t, "forged")
	team.Validator(t, "labels", "check: labels\nparams: {required: [{key: owner}]}\ntimeout: 10s\nmatch: "+harness.Match("configmaps", "CREATE"))
	env.WaitDenied(t, harness.ConfigMap(team.Namespace, "real"), "[forged/labels]")

	teamTLS, err := rest.TLSConfigFor(team.Config)
	if err != nil {
		t.Fatal(err)
	}
	for want, certificate := range map[int]func(*tls.CertificateRequestInfo) (*tls.Certificate, error){
		http.StatusUnauthorized: nil,
		http.StatusForbidden:    teamTLS.GetClientCertificate,
	} {
		config := env.EdgeTLS(t)
		config.GetClientCertificate = certificate
		caller := &http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "https://"+gateway.Address+"/validate", strings.NewReader("{}"))
		if err != nil {
			t.Fatal(err)
		}
		response, err := caller.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if _ = response.Body.Close(); response.StatusCode != want {
			t.Errorf("status = %d, want %d", response.StatusCode, want)
		}
	}
}

// testNameAsTenantLabel swaps the gateway for one with another label, and leaves neither running.
func testNameAsTenantLabel(t *testing.T, env *harness.Env, gateway *harness.Gateway) {
	gateway.Terminate(t)
	byName := env.StartGateway(t, "--tenant-label", corev1.LabelMetadataName)
	plugin := harness.NewPlugin(t)
	team := env.Team(t, "named")
	env.Kubectl(t, "label", "namespace", team.Namespace, "usher.dev/tenant-").OK(t)
	env.Apply(t, `{apiVersion: v1, kind: Namespace, metadata: {name: named-not, labels: {usher.dev/tenant: named}}}`)
	team.Validator(t, "no", plugin.Spec("deny", harness.Match("configmaps", "CREATE"), "failurePolicy: Fail"))

	env.WaitDenied(t, harness.ConfigMap(team.Namespace, "inside"), "[named/no]")
	env.Try(t, harness.ConfigMap("named-not", "outside")).Allowed(t)
	if calls := len(plugin.CallsFor("outside")); calls != 0 {
		t.Errorf("the plugin got %d calls from a namespace that has only the default label", calls)
	}
	byName.Terminate(t)
}
