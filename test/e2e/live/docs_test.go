package live

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// varying matches clock times, durations, rates and review ids.
var varying = regexp.MustCompile(`\d\d:\d\d:\d\d|[\d.]+(ms|/s|s)\b|[0-9a-f]{32}`)

// testDocs follows docs/troubleshooting.md from top to bottom, as the team's
// user. A YAML block is a file, named in its first line. Each line that a
// command is shown to print must be among those that it prints.
func testDocs(t *testing.T, env *suite) {
	team, laptop, dir := env.team(t, "games"), harness.NewPlugin(t), t.TempDir()
	laptop.On("cel", harness.Deny("spec.replicas", "at most 4 while I test"))
	var background []func() error
	commands := 0
	for _, example := range harness.Examples(t, "docs/troubleshooting.md", "yaml", "console") {
		if example.Language == "yaml" {
			name, _, _ := strings.Cut(strings.TrimPrefix(example.Text, "# "), "\n")
			if err := os.WriteFile(filepath.Join(dir, name), []byte(example.Text), 0o600); err != nil {
				t.Fatal(err)
			}
			continue
		}
		for _, command := range example.Commands() {
			commands++
			args := command.Args()
			for i, arg := range args {
				if strings.HasSuffix(arg, ".yaml") {
					args[i] = filepath.Join(dir, arg)
				} else if arg == "localhost:9000" {
					args[i] = laptop.Address
				}
			}
			check := func(printed string) error {
				err := printsWhatIsShown(command.Line, command.Output, strings.NewReplacer(dir+"/", "", laptop.Address, "localhost:9000").Replace(printed))
				if err == nil {
					t.Logf("$ %s\n%s", command.Line, printed)
				}
				return err
			}
			if args[1] == "dev" || slices.Contains(args, "--watch") {
				p := startUsher(t, team.User, args[1:]...)
				harness.Eventually(t, func() error { return harness.Lacks(p.Log(t)+p.Output(t), "2 of 2") })
				background = append(background, func() error { return check(p.Log(t) + p.Output(t)) })
				continue
			}
			run := map[string]func(testing.TB, ...string) harness.Result{"kubectl": team.Kubectl, "usher": team.Usher}[args[0]]
			harness.Eventually(t, func() error {
				result := run(t, args[1:]...)
				return check(result.Stdout + result.Stderr)
			})
		}
	}
	for _, check := range background {
		harness.Eventually(t, check)
	}
	if commands < 8 || len(background) < 2 {
		t.Errorf("found only %d commands, %d of them long-running", commands, len(background))
	}
}

func printsWhatIsShown(command, shown, printed string) error {
	steady := func(text string) (lines []string) {
		for line := range strings.Lines(varying.ReplaceAllString(text, "*")) {
			lines = append(lines, strings.Join(strings.Fields(line), " "))
		}
		return lines
	}
	have := steady(printed)
	for _, line := range steady(shown) {
		if line != "" && !slices.Contains(have, line) {
			return fmt.Errorf("%s does not print %q, but:\n%s", command, line, printed)
		}
	}
	return nil
}
