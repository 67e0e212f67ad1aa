package serve

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestBadFlagsAreNamedBeforeAnythingStarts(t *testing.T) {
	for line, want := range map[string]string{
		"serve --external-url http://gateway:8443":       "https://HOST:PORT",
		"serve --external-url https://gateway/validate":  "with no path",
		"serve --listen 8443":                            `--listen "8443"`,
		"serve --stock-backend grpc://plugins:9000":      "--stock-backend",
		"serve --exempt-namespaces calico-system,kube-*": `"kube-*": must be the exact name`,
		"serve --tenant-label a/b/c --label-guard maybe": "use auto, true or false",
		"serve --client-names kube-apiserver":            "needs --client-ca",
		"serve --max-inflight-bytes 256m":                "such as 256Mi",
		"serve --decision-log-sample NaN":                "from 0 to 1",
		"serve --lease-duration 1500ms":                  "whole seconds",
		"serve --log-level loud":                         "--log-level",
		"break-glass --reason r":                         "exactly one target",
		"break-glass --all --tenant a --reason r":        "exactly one target",
		"break-glass --all":                              "--reason is required",
		"break-glass --all --reason two words":           "needs quotes",
		"break-glass --all --reason r --for -1m":         "at least 1s",
		"break-glass --validator images --reason r":      "TENANT/NAME",
		"break-glass --end --tenant=":                    "--tenant is empty",
		"break-glass --end --all=false":                  "leave it out",
	} {
		root := &cobra.Command{Use: "usher"}
		root.AddCommand(Commands()...)
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		// A fault that slipped through must not reach the developer's own cluster.
		root.SetArgs(append(strings.Fields(line), "--kubeconfig", t.TempDir()+"/none"))
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("usher %s: %v, want %q", line, err, want)
		}
	}
}
