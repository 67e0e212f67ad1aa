package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// tenancyDocs applies the examples of docs/tenancy.md and the README, each as
// the user whom the page names.
func tenancyDocs(t *testing.T, env *harness.Env) {
	team := env.As(t, "billing-dev", "billing")
	apply := func(name string) {
		page, err := os.ReadFile(filepath.Join(harness.Root(t), name))
		if err != nil {
			t.Fatal(err)
		}
		for _, block := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(string(page), -1) {
			if harness.Objects(t, block[1])[0].GetNamespace() == "" {
				env.ApplyReady(t, block[1])
			} else {
				team.ApplyReady(t, block[1])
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
