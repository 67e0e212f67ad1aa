package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func wantFile(t *testing.T, path string, parts ...string) {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, part := range parts {
		if !strings.Contains("\n"+string(content), part) {
			t.Errorf("want %q in %s:\n%s", part, path, content)
		}
	}
}

func TestWriteWithoutACheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	p := Project{Name: "quotas", Namespace: "payments-policy"}
	if err := p.Write(); err != nil || p.Checkout != "" {
		t.Fatalf("got %v, with the checkout %q", err, p.Checkout)
	}
	// Without the requirement, go mod tidy takes the newest Kubernetes rather than Usher's.
	wantFile(t, "quotas/go.mod", "\nmodule example.com/quotas\n", "require "+UsherModule)
	wantFile(t, "quotas/deploy/validator.yaml", "quotas", "payments-policy")
	wantFile(t, "quotas/.gitignore")
}

func TestWriteBuildsOnTheCheckoutAboveTheWorkingFolder(t *testing.T) {
	checkout := t.TempDir()
	for name, content := range map[string]string{"go.mod": "module " + UsherModule + "\n\nrequire example.com/a v1.2.3\n", "go.sum": "sums\n"} {
		if err := os.WriteFile(filepath.Join(checkout, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	t.Chdir(checkout)
	p := Project{Name: "quotas", Namespace: "policy", Dir: "elsewhere", Module: "example.com/team/quotas"}
	if err := p.Write(); err != nil {
		t.Fatal(err)
	}
	wantFile(t, "elsewhere/go.mod", "\nmodule example.com/team/quotas\n", "example.com/a v1.2.3", "replace "+UsherModule+` => "`+checkout+`"`)
	wantFile(t, "elsewhere/go.sum", "sums")
}
