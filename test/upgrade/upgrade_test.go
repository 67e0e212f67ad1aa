// Package upgrade tests Usher's two promises against every release in testdata:
// a program written for a release keeps working, and what users stored with a
// release opens whole. It sees Usher from the outside, as test/e2e does.
// README.md says how to add a release.
package upgrade

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/yaml"
)

var capture = flag.String("capture", "", "write testdata/`RELEASE`/captured from this checkout, which must be that release")

func TestMain(m *testing.M) {
	// With no logger, controller-runtime prints a stack trace after 30 seconds.
	ctrllog.SetLogger(logr.Discard())
	os.Exit(m.Run())
}

func TestReleases(t *testing.T) {
	folders, err := os.ReadDir("testdata")
	must(t, err)
	if *capture != "" {
		_, err := os.Stat(filepath.Join("testdata", *capture, "given"))
		must(t, err)
	}
	for _, folder := range folders {
		if *capture != "" && *capture != folder.Name() {
			continue
		}
		dir, err := filepath.Abs(filepath.Join("testdata", folder.Name()))
		must(t, err)
		r := &release{dir: dir, capturing: *capture != ""}
		t.Run(folder.Name(), r.test)
	}
}

// release is one folder of testdata.
type release struct {
	dir string
	// capturing has each test write what it sees, instead of comparing it.
	capturing bool
	// plugin is the path of the release's plugin, built on the current SDK.
	plugin string
}

func (r *release) test(t *testing.T) {
	r.plugin = buildPlugin(t, r)
	if r.capturing && !t.Run("store", func(t *testing.T) { storeState(t, r) }) {
		return
	}
	for _, part := range []struct {
		name string
		test func(*testing.T, *release)
	}{
		{"state", testState},
		{"state under the release's CRDs", testStateUnderOldCRDs},
		{"offline commands", testOfflineCommands},
		{"flags", testFlags},
		{"chart", testChart},
		{"plugin", testPlugin},
		{"Go API", testGoAPI},
		{"gRPC contract", testContract},
		{"schemas", testSchemas},
	} {
		t.Run(part.name, func(t *testing.T) {
			// In a capture, later parts read what earlier ones write.
			if !r.capturing {
				t.Parallel()
			}
			part.test(t, r)
		})
	}
}

// given is the path of something that a user of the release wrote.
func (r *release) given(name string) string { return filepath.Join(r.dir, "given", name) }

// captured is the path of something that the release made.
func (r *release) captured(name string) string { return filepath.Join(r.dir, "captured", name) }

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	must(t, yaml.UnmarshalStrict([]byte(read(t, path)), into))
}

func write(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
