package tenancy

import (
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// testDocs applies the examples of docs/tenancy.md and the README, each as
// the user whom the page names.
func testDocs(t *testing.T, env *harness.Env) {
	team := env.As(t, "billing-dev", "billing")
	apply := func(page string) {
		for _, example := range harness.Examples(t, page, "yaml") {
			if harness.Objects(t, example.Text)[0].GetNamespace() == "" {
				env.ApplyReady(t, example.Text)
			} else {
				team.ApplyReady(t, example.Text)
			}
		}
	}
	apply("docs/tenancy.md")
	team.Kubectl(t, "wait", "--for=condition=Ready", "-n", "billing-policy", "validator/images").OK(t)
	env.WaitDenied(t, harness.Pod("invoices", "web", "nginx"), "[billing/images]", "#billing-oncall")
	env.WaitAllowed(t, harness.Pod("invoices", "legacy-web", "nginx"))
	env.WaitAllowed(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: invoices}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: "registry.example.com/web:1"}]}}}}`, "would be denied", "[billing/owner]")

	apply("README.md")
	env.WaitDenied(t, harness.Pod("invoices", "legacy-web", "nginx"), "[billing/registry]")
}
