package plugin

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/conformance"
)

func run(t *testing.T, args ...string) (string, error) {
	t.Helper()
	cmd := Commands()[0]
	cmd.SilenceUsage, cmd.SilenceErrors = true, true
	var out bytes.Buffer
	cmd.SetOut(&out)
	cmd.SetArgs(args)
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.CopyFS("taken", fstest.MapFS{"two.yaml": {Data: []byte("kind: A\n---\nkind: B\n")}}); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]string{
		"new":                          "give the plugin's name",
		"new ../Up":                    "cannot name a Service",
		"new taken":                    "taken is not empty",
		"new a --checkout taken":       "has no go.mod of",
		"new a --module a//b":          "is not a module path",
		"new a -n A":                   "--namespace",
		"verify localhost --plaintext": "is not an address",
		"verify 127.0.0.1:1":           "give either --plaintext",
		"verify 127.0.0.1:1 --plaintext --params [1]":      "--params must be an object",
		"verify 127.0.0.1:1 --plaintext -f taken/two.yaml": "exactly one object",
		"verify 127.0.0.1:1 --tls-dir taken":               "tls.crt",
	} {
		if _, err := run(t, strings.Fields(line)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
	if entries, _ := os.ReadDir("."); len(entries) != 1 {
		t.Errorf("a refused command wrote something: %v", entries)
	}
}

func TestNewSaysHowToGetTheModuleWhenItFindsNoCheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	const want = `Wrote quotas. Usher's Go module is not published, so point the plugin at a clone
of Usher (--checkout does this for you):

  cd quotas
  go mod edit -replace github.com/usher-gateway/usher=/path/to/usher
  go mod tidy
  go test ./...

README.md there says how to run and deploy it.
`
	if out, err := run(t, "new", "quotas"); err != nil || out != want {
		t.Errorf("got %v:\n%s", err, out)
	}
}

func TestTheReportIsSafeForATerminalAndOnlyAFailureIsNegative(t *testing.T) {
	findings := []conformance.Finding{
		{Probe: "health", Result: conformance.Passed},
		{Probe: "describe", Result: conformance.Warned, Detail: "not served"},
		{Check: "quota", Probe: "answer", Result: conformance.Failed, Detail: "no\x1b[2J\nway"},
	}
	const want = "RESULT  CHECK  PROBE\nok      -      health\nwarn    -      describe: not served\nfail    quota  answer: no\uFFFD[2J way\n\n1 ok, 1 warned, 1 failed\n"
	var out bytes.Buffer
	if err := report(&out, "text", findings); !errors.Is(err, command.Negative) || out.String() != want {
		t.Errorf("got %v:\n%s", err, &out)
	}
	if err := report(&out, "text", findings[:2]); err != nil {
		t.Errorf("a warning gave %v", err)
	}
}
