package plugin

import (
	"bytes"
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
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

// flawed keeps the contract but for one flaw.
type flawed struct {
	pluginv1.UnimplementedPluginServiceServer
	flaw string
}

func (f flawed) result(review *pluginv1.Review, call *pluginv1.Call) *pluginv1.Result {
	r := &pluginv1.Result{CallId: call.GetId(), Verdict: pluginv1.Verdict_VERDICT_PASS}
	switch {
	case f.flaw == "always errs", call.GetCheck() == unknownCheck && f.flaw != "ignores the name":
		r.Verdict, r.Error = pluginv1.Verdict_VERDICT_ERROR, "no\x1b[2J\nway"
	case f.flaw == "denies mutely":
		r.Verdict = pluginv1.Verdict_VERDICT_DENY
	case f.flaw == "forgets the verdict of others" && review.GetKind().GetKind() == "Unknown":
		r.Verdict = pluginv1.Verdict_VERDICT_UNSPECIFIED
	}
	return r
}

func (f flawed) Validate(ctx context.Context, req *pluginv1.ValidateRequest) (*pluginv1.ValidateResponse, error) {
	if f.flaw == "needs an object" && len(req.GetReview().GetObject()) == 0 {
		return nil, errors.New("no object")
	}
	if f.flaw == "slow" {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	resp := &pluginv1.ValidateResponse{}
	for _, call := range req.GetCalls() {
		resp.Results = append(resp.Results, f.result(req.GetReview(), call))
	}
	if f.flaw == "answers the first call" {
		resp.Results = resp.GetResults()[:1]
	}
	return resp, nil
}

func (f flawed) Mutate(_ context.Context, req *pluginv1.MutateRequest) (*pluginv1.MutateResponse, error) {
	return &pluginv1.MutateResponse{Result: f.result(req.GetReview(), req.GetCall()), Patch: []byte(map[string]string{
		"appends each time": `[{"op":"add","path":"/spec/containers/-","value":{}}]`,
		"renames":           `[{"op":"replace","path":"/metadata/name","value":"other"}]`,
		"patches blindly":   `[{"op":"add","path":"/metadata/labels/a","value":"b"}]`,
	}[f.flaw])}, nil
}

func TestVerifyNamesEachFlawAndNoOther(t *testing.T) {
	for _, c := range []struct{ flaw, flag, want string }{
		{"none", "", ""},
		{"answers the first call", "", "batch: call 3 got 0 results"},
		{"ignores the name", "", "unknown check: got PASS"},
		{"needs an object", "", "null object: the whole RPC failed"},
		{"forgets the verdict of others", "", "unknown kind: a result has no known verdict"},
		{"denies mutely", "", "answer: DENY came with no violation"},
		{"always errs", "", "answer: a ConfigMap gave ERROR (no\uFFFD[2J way)"},
		{"slow", "--timeout=20ms", "deadline: no answer within 20ms"},
		{"small messages", "", "large message: refused"},
		{"appends each time", "--mutating", "patch: a second run changed"},
		{"renames", "--mutating", "patch: the patch changes the object's"},
		{"patches blindly", "--mutating", "patch: the patch of run 1 does not apply"},
	} {
		t.Run(c.flaw, func(t *testing.T) {
			limit := pluginv1.MaxMessageBytes
			if c.flaw == "small messages" {
				limit = 4 << 20
			}
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				t.Fatal(err)
			}
			server := grpc.NewServer(grpc.MaxRecvMsgSize(limit))
			pluginv1.RegisterPluginServiceServer(server, flawed{flaw: c.flaw})
			go func() { _ = server.Serve(listener) }()
			defer server.Stop()

			out, err := run(t, strings.Fields("verify --plaintext --timeout=30s "+listener.Addr().String()+" "+c.flag)...)
			failures := regexp.MustCompile(`(?m)^fail .*`).FindAllString(out, -1)
			if c.want == "" {
				if err != nil || len(failures) > 0 {
					t.Errorf("%v:\n%s", err, out)
				}
			} else if !errors.Is(err, command.Negative) || len(failures) != 1 || !strings.Contains(failures[0], c.want) {
				t.Errorf("want one failure with %q, got %v:\n%s", c.want, err, out)
			}
		})
	}
}

func TestBadInputIsRefusedWithItsCause(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := writeFiles("taken", map[string][]byte{"two.yaml": []byte("kind: A\n---\nkind: B\n")}); err != nil {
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

func TestASampleReadsAsPeopleSaveIt(t *testing.T) {
	s, err := readSample([]byte("\uFEFF# note\r\n---\r\n---\r\napiVersion: v1\r\nkind: Pod\r\n---\r\n"))
	if err != nil || s.create().GetResource().GetResource() != "pods" {
		t.Errorf("got %v, %v", s, err)
	}
}

func TestNewSaysHowToGetTheModuleWhenItFindsNoCheckout(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scaffold{Name: "quotas", Module: "example.com/quotas", Namespace: "policy"}
	if err := s.write("quotas"); err != nil {
		t.Fatal(err)
	}
	mod, _ := os.ReadFile(filepath.Join("quotas", "go.mod"))
	if steps := s.nextSteps("quotas"); !strings.Contains(steps, "go mod edit -replace") || !bytes.HasPrefix(mod, []byte("module example.com/quotas\n")) {
		t.Errorf("%s\n%s", steps, mod)
	}
	// Without the requirement, go mod tidy takes the newest Kubernetes rather than Usher's.
	if !bytes.Contains(mod, []byte("require "+usherModule)) {
		t.Errorf("no requirement in:\n%s", mod)
	}
}
