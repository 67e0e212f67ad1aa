package tenancy

import (
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// testDocs applies the examples of the manual and the README, each as the user
// whom the page names. An example that is a Pod must be denied.
func testDocs(t *testing.T, env *harness.Env) {
	team := env.As(t, "billing-dev", "billing")
	apply := func(page string) {
		for _, example := range harness.Examples(t, page, "yaml") {
			switch first := harness.Objects(t, example.Text)[0]; {
			case first.GetKind() == "Pod":
				env.WaitDenied(t, example.Text, "[billing/images]")
			case first.GetNamespace() == "":
				env.ApplyReady(t, example.Text)
			default:
				team.ApplyReady(t, example.Text)
			}
		}
	}
	apply("docs/tenancy.md")
	apply("docs/validators.md")
	apply("docs/rollouts.md")
	team.Kubectl(t, "wait", "--for=condition=Ready", "-n", "billing-policy", "validator/images").OK(t)
	env.WaitDenied(t, harness.Pod("invoices", "web", "nginx"), "[billing/images]", "#billing-oncall")
	harness.Eventually(t, func() error {
		created := env.KubectlYAML(t, harness.Pod("invoices", "web", "registry.example.com/web:1"), "create", "--dry-run=server", "-o", "yaml")
		return harness.Lacks(created.Stdout+created.Stderr, "cost-centre: billing")
	})
	env.WaitAllowed(t, harness.Pod("invoices", "legacy-web", "nginx"))
	env.WaitAllowed(t, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: invoices}, spec: {selector: {matchLabels: {a: b}},
		template: {metadata: {labels: {a: b}}, spec: {containers: [{name: web, image: "registry.example.com/web:1"}]}}}}`, "would be denied", "[billing/owner]")

	apply("README.md")
	env.WaitDenied(t, harness.Pod("invoices", "legacy-web", "nginx"), "[billing/registry]")
}
