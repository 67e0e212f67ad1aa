package upgrade

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// raceFlag has the go command reuse the packages that this test was built from.
func raceFlag() string { return fmt.Sprintf("-race=%t", harness.RaceEnabled()) }

// buildPlugin compiles the release's plugin and its tests into one program.
func buildPlugin(t *testing.T, r *release) string {
	path := filepath.Join(t.TempDir(), "plugin")
	cmd := exec.Command("go", "test", "-c", raceFlag(), "-vet=off", "-buildvcs=false", "-ldflags=-s -w", "-o", path)
	cmd.Dir = r.given("plugin")
	harness.Run(t, cmd).OK(t)
	return path
}

// testPlugin runs the plugin's own tests. testState has it serve the gateway.
func testPlugin(t *testing.T, r *release) {
	cmd := exec.Command(r.plugin)
	cmd.Dir = r.given("plugin")
	harness.Run(t, cmd).OK(t)
}

func (r *release) startPlugin(t *testing.T, address string, args ...string) *harness.Process {
	t.Helper()
	plugin := harness.StartProcess(t, "plugin", []string{"RUN_PLUGIN=1"}, r.plugin, append(args, "--listen", address)...)
	plugin.WaitListening(t, address)
	return plugin
}
