package upgrade

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/test/harness"
)

const stateHeader = `# What the release left in a cluster. The private keys were made for this file
# and protect nothing.
`

// gatewayObjects are what the gateway itself creates. The webhook
// configurations come last, so that they do not block the restore of the rest.
const gatewayObjects = `
	{apiVersion: v1, kind: Secret, metadata: {namespace: usher-system, name: usher-ca}}
	---
	{apiVersion: v1, kind: Secret, metadata: {namespace: usher-system, name: usher-audit-tls}}
	---
	{apiVersion: v1, kind: Secret, metadata: {namespace: usher-system, name: usher-plugin-tls}}
	---
	{apiVersion: v1, kind: Secret, metadata: {namespace: games-policy, name: usher-plugin-tls}}
	---
	{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: usher-system, name: usher}}
	---
	{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, metadata: {name: usher-label-guard}}
	---
	{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, metadata: {name: usher-label-guard}}
	---
	{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration, metadata: {name: usher}}
	---
	{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: usher}}`

// storeState runs only in a capture. It leads the release's gateway into each
// state that given/cluster describes, and writes down what is then stored.
func storeState(t *testing.T, r *release) {
	for _, path := range glob(t, filepath.Join(currentCRDs(t), "*.yaml")) {
		write(t, r.captured(filepath.Join("crds", filepath.Base(path))), read(t, path))
	}
	c := newCluster(t, r, r.captured("crds"))
	accepted, refused, unchecked := c.step(t, "1-accepted"), c.step(t, "2-refused"), c.step(t, "3-unchecked")
	condition := func(kind, name, want string) { c.WaitCondition(t, kind, teamNamespace, name, want) }

	c.Apply(t, accepted)
	gateway := c.startGateway(t)
	c.StartStock(t)
	r.startPlugin(t, c.addresses["${PLUGIN}"], "--tls-dir", c.PluginTLSDir(t, teamNamespace))
	silent := r.startPlugin(t, c.addresses["${SILENT}"], "--plaintext")
	c.ApplyReady(t, accepted)

	c.Apply(t, refused)
	condition("Validator", "refused", "Accepted=False")
	silent.Kill()
	c.Apply(t, unchecked)
	condition("Validator", "on-trial", "Available=False")
	condition("Validator", "refused", "Available=False")

	// Dry runs do not count towards a halt.
	for i := range 10 {
		must(t, c.Create(t, configMap("halt-"+string(rune('a'+i)), "halted")).Err)
		must(t, c.Try(t, configMap("fail", "degraded")).Err)
	}
	condition("Validator", "degraded", "Degraded=True")
	c.waitRollout(t, "halted", "halted", true)
	c.waitRollout(t, "rolling", "step", int64(1))
	c.waitQuiet(t)
	gateway.Terminate(t)

	var names, documents []string
	for _, text := range []string{accepted, refused, unchecked, gatewayObjects} {
		for _, object := range harness.Objects(t, text) {
			if !slices.Contains(names, nameOf(object)) {
				names, documents = append(names, nameOf(object)), append(documents, storedForm(t, c.get(t, object)))
			}
		}
	}
	write(t, r.captured("state.yaml"), stateHeader+c.withPlaceholders(strings.Join(documents, "---\n")))
}

func (c *cluster) step(t *testing.T, name string) string {
	return c.withAddresses(read(t, c.release.given(filepath.Join("cluster", name+".yaml"))))
}

// storedForm leaves out what another API server would assign anew. Secrets keep
// their field managers, because the gateway applies them on the server.
func storedForm(t *testing.T, object *unstructured.Unstructured) string {
	for _, field := range []string{"uid", "resourceVersion", "creationTimestamp"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	if object.GetKind() != "Secret" {
		object.SetManagedFields(nil)
	}
	text, err := yaml.Marshal(object.Object)
	must(t, err)
	return string(text)
}
