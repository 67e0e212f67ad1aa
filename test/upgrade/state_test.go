package upgrade

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/usher-gateway/usher/test/harness"
)

func testState(t *testing.T, r *release) {
	u := upgradeCluster(t, r, currentCRDs(t))
	t.Run("objects are kept", u.testObjects)
	t.Run("answers", u.testAnswers)
	t.Run("routes", u.testRoutes)
	t.Run("decision log", u.testDecisionLog)
	t.Run("metrics", u.testMetrics)
	t.Run("recordings", u.testRecordings)
	t.Run("commands", u.testLiveCommands)
	t.Run("statuses carry on", u.testStatusesCarryOn)
}

// With the chart's crds.upgrade set to false, a new gateway runs under old CRDs.
func testStateUnderOldCRDs(t *testing.T, r *release) {
	// The answers that count are those that testState captures.
	r = &release{dir: r.dir, plugin: r.plugin}
	u := upgradeCluster(t, r, r.captured("crds"))
	t.Run("objects are kept", u.testObjects)
	t.Run("answers", u.testAnswers)
	t.Run("statuses carry on", u.testStatusesCarryOn)
	t.Run("statuses come to rest", u.waitQuiet)
}

// upgraded is a cluster in which the current gateway has taken over a release's state.
type upgraded struct {
	*cluster
	gateway   *harness.Gateway
	stored    []*unstructured.Unstructured
	recordDir string
}

func upgradeCluster(t *testing.T, r *release, crds string) *upgraded {
	u := &upgraded{cluster: newCluster(t, r, crds), recordDir: t.TempDir()}
	u.stored = harness.Objects(t, u.withAddresses(read(t, r.captured("state.yaml"))))
	// However old the fixture is, each rollout is one day into its step.
	yesterday := time.Now().Add(-24 * time.Hour).UTC().Format(time.RFC3339)
	for _, object := range u.stored {
		if _, rolling, _ := unstructured.NestedMap(object.Object, "status", "rollout"); rolling {
			must(t, unstructured.SetNestedField(object.Object, yesterday, "status", "rollout", "stepStartedAt"))
		}
		u.restore(t, object)
	}
	u.restoreRecordings(t)

	// Plugins outlive an upgrade of the gateway, with the certificates that they had.
	u.StartStock(t)
	r.startPlugin(t, u.addresses["${PLUGIN}"], "--tls-dir", u.storedSecret(t, teamNamespace+"/usher-plugin-tls"))
	u.gateway = u.startGateway(t, "--record-dir", u.recordDir)
	u.waitRollout(t, "due", "step", int64(1))
	u.waitQuiet(t)
	return u
}

// storedSecret writes a Secret of the release into a folder.
func (u *upgraded) storedSecret(t *testing.T, name string) string {
	data, _, err := unstructured.NestedStringMap(u.storedObject(t, "Secret "+name).Object, "data")
	must(t, err)
	dir := t.TempDir()
	for key, encoded := range data {
		content, err := base64.StdEncoding.DecodeString(encoded)
		must(t, err)
		write(t, filepath.Join(dir, key), string(content))
	}
	return dir
}

// testObjects checks that the gateway has lost nothing of a resource or a
// Secret. The webhook entries are its own to rearrange: testAnswers judges them.
func (u *upgraded) testObjects(t *testing.T) {
	for _, stored := range u.stored {
		switch live := u.get(t, stored); {
		case isResource(stored):
			want := map[string]any{"spec": stored.Object["spec"], "status": lastingStatus(t, stored)}
			for _, loss := range losses("", plain(t, want), plain(t, live.Object)) {
				t.Errorf("%s: %s", nameOf(stored), loss)
			}
		case stored.GetKind() == "Secret":
			for _, loss := range losses(".data", secretData(t, stored), secretData(t, live)) {
				t.Errorf("%s: %.200s", nameOf(stored), loss)
			}
		}
	}
}

// secretData decodes the values that are JSON, so that those may gain fields.
func secretData(t *testing.T, secret *unstructured.Unstructured) map[string]any {
	data, _, err := unstructured.NestedMap(secret.Object, "data")
	must(t, err)
	for key, encoded := range data {
		content, err := base64.StdEncoding.DecodeString(encoded.(string))
		must(t, err)
		var value any
		if json.Unmarshal(content, &value) == nil {
			data[key] = value
		}
	}
	return data
}

// lastingStatus returns the part of a status that an upgrade must not change.
func lastingStatus(t *testing.T, stored *unstructured.Unstructured) map[string]any {
	status, _, err := unstructured.NestedMap(stored.Object, "status")
	must(t, err)
	delete(status, "warnings")
	if stored.GetName() == "due" {
		delete(status, "rollout")
	}
	conditions, _ := status["conditions"].([]any)
	for _, c := range conditions {
		// A message may be reworded, unless it is the only record of what a plugin said.
		c := c.(map[string]any)
		if c["reason"] != "InvalidParams" && c["reason"] != "PluginError" {
			delete(c, "message")
		}
	}
	return status
}

// testStatusesCarryOn gives each unfinished state what it is waiting for.
func (u *upgraded) testStatusesCarryOn(t *testing.T) {
	// The plugin returns and refuses the edit on trial, so the accepted spec is back.
	u.release.startPlugin(t, u.addresses["${SILENT}"], "--plaintext")
	refusal := u.WaitCondition(t, "Validator", teamNamespace, "on-trial", "Accepted=False")
	harness.Contains(t, refusal.Reason+": "+refusal.Message, "InvalidParams: ", "-2 is negative")
	u.WaitAllowed(t, configMap("one", "trial-accepted"), "games/on-trial counted")

	// Calls that succeed end Degraded.
	for range 10 {
		must(t, u.Try(t, configMap("succeed", "degraded")).Err)
	}
	u.WaitCondition(t, "Validator", teamNamespace, "degraded", "Degraded=False")

	// An edit resumes the halted rollout, and a correction replaces the broken spec.
	u.Kubectl(t, "patch", "validator", "halted", "-n", teamNamespace, "--type=merge", "-p", `{"spec":{"timeout":"9s"}}`).OK(t)
	u.waitRollout(t, "halted", "halted", nil)
	u.Kubectl(t, "patch", "validator", "broken", "-n", teamNamespace, "--type=merge", "-p", `{"spec":{"match":{"conditions":null}}}`).OK(t)
	u.WaitDenied(t, configMap("edited", "broken-edit"), "games/broken")
}

// storedEdgeTLS trusts the CA that the release gave the API server.
func (u *upgraded) storedEdgeTLS(t *testing.T) *tls.Config {
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(u.storedObject(t, "ValidatingWebhookConfiguration usher").Object, &configuration))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(configuration.Webhooks[0].ClientConfig.CABundle)
	return &tls.Config{RootCAs: roots}
}

func (u *upgraded) storedObject(t *testing.T, name string) *unstructured.Unstructured {
	i := slices.IndexFunc(u.stored, func(object *unstructured.Unstructured) bool { return nameOf(object) == name })
	if i < 0 {
		t.Fatalf("state.yaml has no %s", name)
	}
	return u.stored[i]
}
