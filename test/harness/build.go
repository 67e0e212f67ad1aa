package harness

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/usher-gateway/usher/internal/localcluster"
)

// The binaries are the one thing that all tests of a run share.
var builds = map[string]func() (string, error){
	"usher":         sync.OnceValues(func() (string, error) { return build("./gateway/cmd/usher") }),
	"usher-plugins": sync.OnceValues(func() (string, error) { return build("./plugins/cmd/usher-plugins") }),
}

// Binary returns the path of "usher" or "usher-plugins". It builds each once a
// run, with the race detector if the test has it, unless $USHER_TEST_BINARIES
// names a directory that holds them. The two lie side by side.
func Binary(t testing.TB, name string) string {
	t.Helper()
	if dir := os.Getenv("USHER_TEST_BINARIES"); dir != "" {
		path, err := exec.LookPath(filepath.Join(dir, name))
		Must(t, err)
		return path
	}
	once, ok := builds[name]
	if !ok {
		t.Fatalf("Usher has no binary named %q", name)
	}
	path, err := once()
	Must(t, err)
	return path
}

// build keeps its output between runs, so that an unchanged binary is not
// linked again.
func build(pkg string) (string, error) {
	root, ok := localcluster.Checkout()
	if !ok {
		return "", errors.New("run the tests from Usher's source, or set USHER_TEST_BINARIES")
	}
	dir := filepath.Join(root, ".cache", "test-bin", map[bool]string{true: "race", false: "plain"}[RaceEnabled()])
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(pkg))

	// Test packages run as concurrent processes.
	lock, err := os.Create(path + ".lock")
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", fmt.Errorf("locking %s: %w", lock.Name(), err)
	}

	cmd := exec.Command("go", "build", fmt.Sprintf("-race=%t", RaceEnabled()), "-buildvcs=false", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir = root
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, output)
	}
	return path, nil
}

// RaceEnabled says whether this test, and so its children, run under the race detector.
func RaceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// Root returns the root of Usher's source.
func Root(t testing.TB) string {
	t.Helper()
	root, ok := localcluster.Checkout()
	if !ok {
		t.Fatal("the working directory is not in Usher's source")
	}
	return root
}

// Tool returns the path of a pinned program, such as helm or promtool, and
// installs it first if need be. scripts/tool lists them.
func Tool(t testing.TB, name string) string {
	t.Helper()
	result := Run(t, exec.Command(filepath.Join(Root(t), "scripts", "tool"), name))
	return strings.TrimSpace(result.OK(t))
}
