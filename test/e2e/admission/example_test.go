package admission

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// example runs each `$ kubectl` line of the README. The lines below a command
// must appear once for the GameServer and once for its Pod.
func (s suite) example(t *testing.T) {
	dir := filepath.Join(harness.Root(t), "deploy", "examples", "gameservers")
	var steps []harness.Command
	for _, example := range harness.Examples(t, "deploy/examples/gameservers/README.md", "console") {
		steps = append(steps, example.Commands()...)
	}
	if len(steps) == 0 {
		t.Fatal("the README has no commands")
	}
	for _, step := range steps {
		run := func() harness.Result {
			cmd := s.Command("sh", "-c", `"$0" `+strings.TrimPrefix(step.Line, "kubectl "), s.Cluster.Programs.Kubectl)
			cmd.Dir = dir
			return harness.Run(t, cmd)
		}
		if step.Output == "" {
			run().OK(t)
			continue
		}
		harness.Eventually(t, func() error {
			result := run()
			denied := strings.HasPrefix(step.Output, "... ")
			for want := range strings.Lines(step.Output) {
				want = strings.TrimSpace(strings.TrimPrefix(want, "... "))
				if strings.Count(result.Stdout+result.Stderr, want) != 2 || denied != (result.Code != 0) {
					return fmt.Errorf("want %q twice from:\n%s", want, result)
				}
			}
			return nil
		})
	}
}
