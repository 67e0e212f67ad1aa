package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// example runs each `$ kubectl` line of the README. The lines below a command
// must appear once for the GameServer and once for its Pod.
func (s coreSuite) example(t *testing.T) {
	dir := filepath.Join(harness.Root(t), "deploy", "examples", "gameservers")
	readme, err := os.ReadFile(filepath.Join(dir, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	steps := regexp.MustCompile("(?m)^\\$ kubectl (.*)\n((?:[^$`].*\n)*)").FindAllStringSubmatch(string(readme), -1)
	if len(steps) == 0 {
		t.Fatal("the README has no commands")
	}
	for _, step := range steps {
		run := func() harness.Result {
			cmd := s.Command("sh", "-c", `"$0" `+step[1], s.Cluster.Programs.Kubectl)
			cmd.Dir = dir
			return harness.Run(t, cmd)
		}
		if step[2] == "" {
			run().OK(t)
			continue
		}
		harness.Eventually(t, func() error {
			result := run()
			denied := strings.HasPrefix(step[2], "... ")
			for want := range strings.Lines(step[2]) {
				want = strings.TrimSpace(strings.TrimPrefix(want, "... "))
				if strings.Count(result.Stdout+result.Stderr, want) != 2 || denied != (result.Code != 0) {
					return fmt.Errorf("want %q twice from:\n%s", want, result)
				}
			}
			return nil
		})
	}
}
