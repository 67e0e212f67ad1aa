package live

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/test/harness"
)

// rivalPlugins returns a deployed plugin and a laptop's, which deny in their own words.
func rivalPlugins(t *testing.T) (deployed, laptop *harness.Plugin) {
	deployed, laptop = harness.NewPlugin(t), harness.NewPlugin(t)
	deployed.On("who", harness.Deny("data", "says the cluster"))
	laptop.On("who", harness.Deny("data", "says the laptop"))
	return deployed, laptop
}

func testLostLaptop(t *testing.T, env *suite) {
	team := env.team(t, "lost")
	deployed, laptop := rivalPlugins(t)
	team.Validator(t, "who", fmt.Sprintf("{backend: %s, check: who, match: %s, timeout: 4s, failurePolicy: Fail}", deployed.Backend(), harness.Match("configmaps", "CREATE")))
	object := harness.ConfigMap("lost", "a")
	team.WaitDenied(t, object, "says the cluster")
	network := harness.NewBalancer(t)
	for _, g := range env.Gateways {
		network.Add(g.Address, "")
	}
	dev := startDev(t, team, "who", laptop.Address, "--enforce", "--gateway-url", "https://"+network.Address)

	// With failurePolicy Fail, a call that ran out of time would say so instead.
	for _, fault := range []struct {
		name        string
		cause, mend func()
	}{
		{"the connection drops", network.Cut, network.Restore},
		{"the laptop freezes", dev.Freeze, dev.Thaw},
		{"its plugin stops", laptop.Stop, func() { laptop.Start(t) }},
	} {
		team.WaitDenied(t, object, "says the laptop")
		fault.cause()
		if answer := team.Try(t, object); !strings.Contains(answer.String(), "says the cluster") {
			t.Errorf("when %s, the deployed backend should decide: %s", fault.name, answer)
		}
		fault.mend()
	}
	team.WaitDenied(t, object, "says the laptop")
	harness.Contains(t, dev.Output(t), "the deployed backend decides")

	revoke := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"allow":{"tunnel":false}}}`))
	if err := env.Client.Patch(t.Context(), &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "lost"}}, revoke); err != nil {
		t.Fatal(err)
	}
	waitForExit(t, dev, 2, "allow.tunnel")
	team.WaitDenied(t, object, "says the cluster")
}

func testMirror(t *testing.T, env *suite) {
	team := env.team(t, "mirror", func(spec *v1alpha1.TenantSpec) { spec.Allow.Secrets = true })
	deployed, laptop := rivalPlugins(t)
	team.Validator(t, "who", deployed.Spec("who", `{rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps, secrets], operations: [CREATE]}]}`))
	const secret = `{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: mirror}, stringData: {key: hunter2}}`
	team.WaitDenied(t, secret, "says the cluster")

	// The laptop answers only after the request is over, so it cannot have been waited for.
	over := make(chan struct{})
	laptop.On("who", func(ctx context.Context, call harness.Call) harness.Reply {
		select {
		case <-over:
		case <-ctx.Done():
		}
		return harness.Pass()(ctx, call)
	})
	for _, args := range [][]string{nil, {"--enforce"}} {
		dev := startDev(t, team, "mirror/who", laptop.Address, args...)
		if args == nil {
			harness.Contains(t, team.Try(t, harness.ConfigMap("mirror", "a")).String(), "says the cluster")
			close(over)
			harness.Eventually(t, func() error {
				return harness.Lacks(dev.Output(t), "mirror/a by mirror-dev: pass", "mirrored, the deployed backend said deny")
			})
		}
		harness.Contains(t, team.Try(t, secret).String(), "says the cluster")
		harness.Eventually(t, func() error { return harness.Lacks(dev.Log(t), "Secrets went to the deployed backend only") })
		dev.Terminate(t)
	}
	if calls := laptop.CallsFor("key"); len(calls) > 0 {
		t.Errorf("a Secret reached the laptop: %v", calls)
	}
}

func testWebhookMutator(t *testing.T, env *suite) {
	team := env.team(t, "hook")
	team.Mutator(t, "stamp", harness.NewPlugin(t).Spec("pass", harness.Match("configmaps", "CREATE")))
	laptop := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil || r.URL.Path != "/stamp" {
			http.NotFound(w, r)
			return
		}
		review.Request, review.Response = nil, &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/data","value":{"by":"laptop"}}]`),
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(&review)
	}))
	t.Cleanup(laptop.Close)
	ca := filepath.Join(t.TempDir(), "ca.crt")
	if err := os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: laptop.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}

	dev := startDev(t, team, "stamp", laptop.URL+"/stamp", "--enforce", "--to-ca-file", ca, "-o", "json")
	answer := team.WaitAllowed(t, harness.ConfigMap("hook", "a"), "usher dev --enforce")
	harness.Contains(t, fmt.Sprint(answer.Object), "by:laptop")
	harness.Eventually(t, func() error {
		return harness.Lacks(dev.Output(t), `"result":"pass"`, `"patch":[{"op":"add"`, `"mirrored":false`)
	})
	dev.Terminate(t)

	waitForExit(t, startUsher(t, team.User, "dev", "stamp", "-n", team.PolicyNamespace, "--to", laptop.URL, "--for", "5s"), 0, "The tunnel expired")
}

func testReplicas(t *testing.T, env *suite) {
	team := env.team(t, "rolling")
	deployed, laptop := rivalPlugins(t)
	team.Validator(t, "who", deployed.Spec("who", harness.Match("configmaps", "CREATE")))
	object := harness.ConfigMap("rolling", "a")
	dev := startDev(t, team, "who", laptop.Address, "--enforce")

	// A killed replica stays listed, and explain must get by without it.
	env.Gateways[0].Kill()
	team.WaitDenied(t, object, "says the laptop")
	harness.Eventually(t, func() error {
		if objects, result := explainAsJSON(t, team, object); objects[0].row("rolling/who").Result != "deny" {
			return fmt.Errorf("want the surviving replica's review:\n%s", result)
		}
		return nil
	})
	env.Gateways[0].Restart(t)
	env.Gateways[1].Terminate(t)
	team.WaitDenied(t, object, "says the laptop")
	harness.Eventually(t, func() error { return harness.Lacks(dev.Log(t), "Connected to 1 of 2", "Connected to 1 of 1") })

	env.Gateways[0].Kill()
	harness.Contains(t, team.Usher(t, "status", "-n", team.PolicyNamespace).OK(t), "rolling/who")
	explainAsText(t, team.User, object, "--registration-namespace", team.PolicyNamespace, "--connect-timeout", "1s").Fails(t, "no gateway answered within 1s")
}
