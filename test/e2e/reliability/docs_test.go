package reliability

import (
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// testDocs runs the break-glass examples of docs/emergencies.md and docs/runbooks.md.
func testDocs(t *testing.T, env *harness.Env) {
	examples := func(page string) (commands [][]string) {
		for _, example := range harness.Examples(t, page, "sh") {
			example.Text = strings.ReplaceAll(example.Text, "TENANT/NAME", "payments/images")
			for _, command := range example.Commands() {
				if strings.HasPrefix(command.Line, "usher break-glass ") {
					commands = append(commands, command.Args()[1:])
				}
			}
		}
		return commands
	}
	manual, runbook := examples("docs/emergencies.md"), examples("docs/runbooks.md")
	if len(manual) != 2 || len(runbook) != 1 {
		t.Fatalf("found %q and %q", manual, runbook)
	}
	team, plugin := env.Team(t, "payments"), harness.NewPlugin(t)
	team.Validator(t, "images", failClosedSpec(plugin.Backend(), "deny", "configmaps", "25s"))
	object := harness.ConfigMap(team.Namespace, "any")
	for _, begin := range [][]string{manual[0], runbook[0]} {
		env.Usher(t, begin...).OK(t)
		env.WaitAllowed(t, object, "[payments/images]")
		env.Usher(t, manual[1]...).OK(t)
		env.WaitDenied(t, object, "422", "[payments/images]")
	}
}
