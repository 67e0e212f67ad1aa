// Package house holds the rules of this repository as tests: who may import
// what, that packages are documented, and that links in the docs resolve.
package house

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/usher-gateway/usher/"
)

type goPackage struct {
	ImportPath, Doc        string
	GoFiles, Imports, Deps []string
}

// packages lists the module's packages that have more than tests, with the
// module's own name left off every path.
func packages(t *testing.T) []goPackage {
	t.Helper()
	cmd := exec.Command("go", "list", "-json=ImportPath,Doc,GoFiles,Imports,Deps", "./...")
	cmd.Dir, cmd.Stderr = root, t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var all []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(output, []byte(module), nil))); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if len(p.GoFiles) > 0 && !strings.Contains(p.ImportPath, "node_modules") {
			all = append(all, p)
		}
	}
	return all
}

func under(importPath string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool {
		return importPath == tree || strings.HasPrefix(importPath, tree+"/")
	})
}

func TestImportRules(t *testing.T) {
	const gin, controllerRuntime = "github.com/gin-gonic/gin", "sigs.k8s.io/controller-runtime"
	pure := []string{"gateway/internal/review", "gateway/internal/policy", "gateway/internal/verdict", "gateway/internal/patch", "internal/celbound", "internal/jsondepth"}
	ours := []string{"gateway", "plugins", "internal", "deploy", "dashboards", "test", "scripts"}

	rules := []struct {
		name            string
		from, not, save []string
		// direct spares what arrives through a library, as net/http does
		// through Kubernetes' own types.
		direct bool
	}{
		{name: "the pure packages import no edge", from: pure, not: append(ours, gin, controllerRuntime), save: append(pure, "gateway/api")},
		{
			name: "the pure packages reach no network, file or cluster", from: pure, direct: true,
			not:  []string{"os", "syscall", "net/http/httputil", "crypto/tls", "google.golang.org/grpc", "k8s.io/client-go"},
			save: []string{"k8s.io/client-go/util"},
		},
		{
			name: "the engine knows no transport or source of configuration", from: []string{"gateway/internal/engine"},
			not: []string{gin, controllerRuntime, "gateway/internal/webhook", "gateway/internal/cluster", "gateway/internal/manifest", "gateway/internal/cli"},
		},
		{name: "plugins never import the gateway", from: []string{"plugins"}, not: []string{"gateway"}},
		{name: "the SDK stays light", from: []string{"plugins/sdk"}, not: []string{gin, controllerRuntime}},
		{name: "the contract and the resources stand alone", from: []string{"proto", "gateway/api"}, not: append(ours, controllerRuntime), save: []string{"gateway/api"}},
		{name: "the product imports no test code", from: []string{"gateway", "plugins", "internal"}, not: []string{"test"}},
	}
	all := packages(t)
	for _, rule := range rules {
		t.Run(rule.name, func(t *testing.T) {
			for _, tree := range rule.from {
				if !slices.ContainsFunc(all, func(p goPackage) bool { return under(p.ImportPath, []string{tree}) }) {
					t.Errorf("the rule names %s, which holds no package", tree)
				}
			}
			for _, p := range all {
				imports := p.Deps
				if rule.direct {
					imports = p.Imports
				}
				for _, imported := range imports {
					// The standard library has a tree named internal too.
					standard := strings.HasPrefix(imported, "internal/") && !slices.ContainsFunc(all, func(p goPackage) bool { return p.ImportPath == imported })
					if !standard && under(p.ImportPath, rule.from) && under(imported, rule.not) && !under(imported, rule.save) {
						t.Errorf("%s imports %s", p.ImportPath, imported)
					}
				}
			}
		})
	}
}

func TestPackagesSayWhatTheyAreFor(t *testing.T) {
	for _, p := range packages(t) {
		if !strings.HasPrefix(p.Doc, "Package ") && !strings.HasPrefix(p.Doc, "Command ") {
			t.Errorf("%s needs a doc comment that starts with Package or Command, and has %q", p.ImportPath, p.Doc)
		}
		if slices.Contains([]string{"util", "utils", "common", "helpers"}, path.Base(p.ImportPath)) {
			t.Errorf("name %s for its job", p.ImportPath)
		}
	}
}

// `go install` refuses a module that has a replace directive.
func TestTheModuleIsInstallableAndHoldsNoBuildTools(t *testing.T) {
	goMod, err := os.ReadFile(root + "/go.mod")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(goMod)) {
		if strings.HasPrefix(line, "replace ") || strings.HasPrefix(line, "tool ") || strings.Contains(line, "k8s.io/kubernetes ") {
			t.Errorf("go.mod must not have: %s", line)
		}
	}
}
