package upgrade

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/test/harness"
)

var (
	validatorName = regexp.MustCompile(`\b(platform|games)/[a-z-]+`)
	refusalReason = regexp.MustCompile(`is invalid|\([A-Z]\w+\)`)
	metricLabel   = regexp.MustCompile(`(\w+)="((?:[^"\\]|\\.)*)"`)
)

// answer is what kubectl showed, without the wording. Its lists are joined into
// strings, so that they may not grow.
type answer struct {
	ExitCode  int               `json:"exitCode"`
	Reason    string            `json:"reason,omitempty"`
	RefusedBy string            `json:"refusedBy"`
	WarnedBy  string            `json:"warnedBy"`
	Labels    map[string]string `json:"labels,omitempty"`
}

func (u *upgraded) testAnswers(t *testing.T) {
	var requests []struct{ About, Kubectl, Stdin string }
	readYAML(t, u.release.given("requests.yaml"), &requests)
	answers := map[string]answer{}
	for _, request := range requests {
		args := append(strings.Fields(request.Kubectl), "-o", "json")
		if request.Stdin == "" {
			answers[request.About] = answerOf(t, u.Kubectl(t, args...))
		} else {
			// Without the marker, kubectl takes YAML that starts with a brace for JSON.
			answers[request.About] = answerOf(t, u.KubectlYAML(t, "---\n"+request.Stdin, append(args, "--validate=false")...))
		}
	}
	u.release.keepsValue(t, "answers.yaml", answers)
}

func answerOf(t *testing.T, result harness.Result) answer {
	a := answer{ExitCode: result.Code}
	var refusedBy, warnedBy []string
	for line := range strings.Lines(result.Stderr) {
		if names := validatorName.FindAllString(line, -1); strings.HasPrefix(line, "Warning:") {
			warnedBy = append(warnedBy, names...)
		} else {
			refusedBy = append(refusedBy, names...)
		}
	}
	join := func(names []string) string {
		return strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")
	}
	a.RefusedBy, a.WarnedBy = join(refusedBy), join(warnedBy)
	if result.Code != 0 {
		a.Reason = refusalReason.FindString(result.Stderr)
		return a
	}
	var admitted metav1.PartialObjectMetadata
	must(t, json.Unmarshal([]byte(result.Stdout), &admitted))
	a.Labels = admitted.Labels
	return a
}

// The review's namespace does not exist, so the gateway itself fails, which
// tells the routes that fail open from the others.
const review = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
	"uid": "direct", "operation": "CREATE", "namespace": "nowhere", "name": "direct", "userInfo": {"username": "admin"},
	"kind": {"version": "v1", "kind": "ConfigMap"}, "resource": {"version": "v1", "resource": "configmaps"},
	"object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "nowhere", "name": "direct"}}}}`

// testRoutes trusts only the CA in the release's webhook entries.
func (u *upgraded) testRoutes(t *testing.T) {
	client := &http.Client{Transport: &http.Transport{TLSClientConfig: u.storedEdgeTLS(t)}}
	defer client.CloseIdleConnections()
	ports := map[string]string{"ops": u.gateway.OpsURL, "webhook": "https://" + u.gateway.Address}
	replies := map[string]any{}
	for route := range strings.Lines(read(t, u.release.given("routes.txt"))) {
		words := strings.Fields(route)
		request, err := http.NewRequestWithContext(t.Context(), words[0], ports[words[1]]+words[2], strings.NewReader(review))
		must(t, err)
		request.Header.Set("Content-Type", "application/json")
		response, err := client.Do(request)
		must(t, err)
		reply := map[string]any{"status": response.StatusCode}
		var body any
		if json.NewDecoder(response.Body).Decode(&body) == nil {
			reply["body"] = body
		}
		must(t, response.Body.Close())
		replies[strings.TrimSpace(route)] = reply
	}
	u.release.keepsValue(t, "routes.yaml", replies, "message", "warnings", "id")
}

// testDecisionLog reads the lines that testAnswers and testRoutes caused.
func (u *upgraded) testDecisionLog(t *testing.T) {
	u.Try(t, configMap("last", "warned"))
	var decisions []map[string]any
	harness.Eventually(t, func() error {
		decisions = u.gateway.Decisions(t)
		if !slices.ContainsFunc(decisions, func(d map[string]any) bool { return d["name"] == "last" && d["phase"] == "validate" }) {
			return fmt.Errorf("the last request is not among the log's %d lines", len(decisions))
		}
		return nil
	})
	// A line waits for its calls in mode Audit, so the order of lines varies.
	byRequest := map[string]any{}
	for _, d := range decisions {
		key := fmt.Sprint(d["phase"], " ", d["resource"], " ", d["namespace"], "/", d["name"], " ", d["decision"])
		// A violation's message is the check's and must stay. An error's may be reworded.
		mask(d["error"], []string{"message"})
		outcomes, _ := d["outcomes"].([]any)
		for _, outcome := range outcomes {
			mask(outcome.(map[string]any)["error"], []string{"message"})
		}
		byRequest[key] = d
	}
	u.release.keepsValue(t, "decisions.yaml", byRequest, "time", "id", "traceId", "uid", "durationMs", "overheadMs")
}

// testMetrics keeps each metric's type, and each label of it with the values
// that do not depend on the run.
func (u *upgraded) testMetrics(t *testing.T) {
	var lines []string
	for line := range strings.Lines(string(u.gateway.Metrics(t))) {
		if declared, ok := strings.CutPrefix(line, "# TYPE usher_"); ok {
			lines = append(lines, "usher_"+strings.TrimSpace(declared))
		}
		if name, labels, ok := strings.Cut(line, "{"); ok && strings.HasPrefix(name, "usher_") {
			for _, label := range metricLabel.FindAllStringSubmatch(labels, -1) {
				if slices.Contains([]string{"backend", "version", "go_version", "validator"}, label[1]) {
					label[0] = label[1]
				}
				lines = append(lines, name+"{"+label[0]+"}")
			}
		}
	}
	u.release.keepsLines(t, "metrics.txt", lines)
}

func (u *upgraded) restoreRecordings(t *testing.T) {
	if !u.release.capturing {
		must(t, os.CopyFS(u.recordDir, os.DirFS(u.release.captured("record-dir"))))
	}
}

// testRecordings checks that a gateway which records into the release's folder
// keeps what is there.
func (u *upgraded) testRecordings(t *testing.T) {
	var exported string
	harness.Eventually(t, func() error {
		exported = u.Usher(t, "replay", "export", u.recordDir).OK(t)
		return harness.Lacks(exported, `"name":"last"`)
	})
	if u.release.capturing {
		must(t, os.RemoveAll(u.release.captured("record-dir")))
		for _, path := range glob(t, filepath.Join(u.recordDir, "*")) {
			write(t, u.release.captured(filepath.Join("record-dir", filepath.Base(path))), read(t, path))
		}
		write(t, u.release.captured("recording.jsonl"), exported)
	}
	if !strings.HasPrefix(exported, read(t, u.release.captured("recording.jsonl"))) {
		t.Errorf("the export does not start with the release's recording:\n%.2000s", exported)
	}
}
