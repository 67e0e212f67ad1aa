package audit

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	reportsv1 "github.com/openreports/reports-api/apis/openreports.io/v1alpha1"
	"google.golang.org/grpc"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/gateway/internal/backend/standalone"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/plugins/stock"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// fakeCluster answers a GET with the YAML under its path and continue token, and
// keeps the writes. A real API server refuses loopback in an EndpointSlice, and
// cannot be made to expire a token.
type fakeCluster struct {
	bodies  map[string]string
	applied []reportsv1.Report
	deleted []string
}

// newCluster holds one validator, platform/names, which wants lower-case names.
func newCluster(resource, moreSpec string) *fakeCluster {
	const usher, verbs = "/apis/usher.dev/v1alpha1/", "namespaced: true, verbs: [create, list]"
	spec := `{check: naming, params: {pattern: "[a-z]+"}, timeout: 29s, ` + moreSpec +
		`match: {rules: [{apiGroups: [""], apiVersions: [v1], resources: [` + resource + `], operations: [CREATE]}]}}`
	return &fakeCluster{bodies: map[string]string{
		"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/usher": `metadata: {annotations: {usher.dev/settings: '{"namespace":"usher-system"}'}}`,
		usher + "tenants": `items: [{metadata: {name: platform}, spec: {scope: {cluster: true}, registrationNamespaces: [policy],
  allow: {secrets: true, plaintext: true}, limits: {timeout: 29s}}}]`,
		usher + "validators":   `items: [{kind: Validator, metadata: {name: names, namespace: policy}, spec: ` + spec + `, status: {acceptedSpec: ` + spec + `}}]`,
		usher + "mutators":     `items: []`,
		usher + "exemptions":   `items: []`,
		usher + "breakglasses": `items: []`,

		"/apis":              `groups: []`,
		"/api":               `versions: [v1]`,
		"/api/v1":            `{groupVersion: v1, resources: [{name: pods, kind: Pod, ` + verbs + `}, {name: secrets, kind: Secret, ` + verbs + `}]}`,
		"/api/v1/namespaces": `items: [{metadata: {name: games}}, {metadata: {name: kube-system}}]`,
		"/api/v1/pods":       `items: [{metadata: {name: BAD, namespace: games}}, {metadata: {name: good, namespace: games}}]`,
	}}
}

func (c *fakeCluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch r.Method {
	case http.MethodPatch:
		var report reportsv1.Report
		_ = json.NewDecoder(r.Body).Decode(&report)
		c.applied = append(c.applied, report)
	case http.MethodDelete:
		c.deleted = append(c.deleted, r.URL.Path)
	default:
		body, found := c.bodies[r.URL.Path+r.URL.Query().Get("continue")]
		if !found {
			w.WriteHeader(http.StatusNotFound)
		} else if strings.Contains(body, "reason: Expired") {
			w.WriteHeader(http.StatusGone)
		}
		data, _ := yaml.YAMLToJSON([]byte(body))
		_, _ = w.Write(data)
	}
}

// audit returns the Result, and a line for each finding.
func (c *fakeCluster) audit(t *testing.T, o Options) (*Result, []string) {
	t.Helper()
	server := httptest.NewServer(c)
	defer server.Close()
	client, err := kube.New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	if o.Backends == nil {
		o.Backends = &standalone.Backends{}
	}
	var lines []string
	o.QPS, o.PageSize, o.Page = 1000, 10, func(resource string, findings []Finding, _ *Result) error {
		for _, f := range findings {
			lines = append(lines, fmt.Sprintf("%s %s/%s %s %s %s", resource, f.Namespace, f.Name, f.Validator, f.Result, f.Text()))
		}
		return nil
	}
	result, err := Run(t.Context(), client, o)
	if err != nil {
		t.Fatal(err)
	}
	return result, lines
}

func wantOne(t *testing.T, lines []string, prefix string) {
	t.Helper()
	if len(lines) != 1 || !strings.HasPrefix(lines[0], prefix) {
		t.Errorf("got %q, want one finding that starts with %q", lines, prefix)
	}
}

func TestAViolationFailsOrWarnsByMode(t *testing.T) {
	for mode, want := range map[string]Summary{"Enforce": {Objects: 2, Checked: 2, Fail: 1}, "Audit": {Objects: 2, Checked: 2, Warn: 1}} {
		result, lines := newCluster("pods", "mode: "+mode+", ").audit(t, Options{})
		wantOne(t, lines, "pods games/BAD platform/names "+map[string]string{"Enforce": Fail, "Audit": Warn}[mode]+" metadata.name: ")
		if result.Summary != want || result.Incomplete() {
			t.Errorf("%s: got %+v", mode, result)
		}
	}
}

func TestWhatAPluginSaysOfASecretIsWithheld(t *testing.T) {
	c := newCluster("secrets", "")
	// A list of all namespaces' Secrets, or of kube-system's, would be a gap.
	c.bodies["/api/v1/namespaces/games/secrets"] = `items: [{metadata: {name: BAD, namespace: games}}]`
	result, lines := c.audit(t, Options{})
	wantOne(t, lines, "secrets games/BAD platform/names fail the details are withheld, since the object is a Secret")
	if len(result.Gaps) > 0 {
		t.Errorf("gaps: %+v", result.Gaps)
	}
}

func TestAListGoesOnAfterItsTokenExpires(t *testing.T) {
	c := newCluster("pods", "")
	c.bodies["/api/v1/pods+new"] = c.bodies["/api/v1/pods"]
	c.bodies["/api/v1/pods"] = `{metadata: {continue: +old}, items: [{metadata: {name: first, namespace: games}}]}`
	c.bodies["/api/v1/pods+old"] = `{apiVersion: v1, kind: Status, status: Failure, code: 410, reason: Expired, metadata: {continue: +new}}`
	if result, _ := c.audit(t, Options{}); result.Summary != (Summary{Objects: 3, Checked: 3, Fail: 1}) || result.Incomplete() {
		t.Errorf("got %+v", result)
	}
}

func TestWhatIsNotAuditedIsAGap(t *testing.T) {
	result, _ := newCluster("widgets", "").audit(t, Options{})
	want := []Gap{{Subject: "platform/names", Reason: "no rule of it covers CREATE of a resource that can be listed"}}
	if diff := cmp.Diff(want, result.Gaps); diff != "" || result.Incomplete() {
		t.Errorf("a validator with nothing to audit: %s", diff)
	}
	c := newCluster("pods", "")
	delete(c.bodies, "/api/v1/pods")
	if result, _ = c.audit(t, Options{}); len(result.Gaps) != 1 || result.Gaps[0].Subject != "pods" || !result.Incomplete() {
		t.Errorf("a list that fails: %+v", result)
	}
}

func TestAServiceIsCalledAtItsEndpointsOnlyFromInsideTheCluster(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	plugin := grpc.NewServer()
	pluginv1.RegisterPluginServiceServer(plugin, stock.NewService())
	go func() { _ = plugin.Serve(listener) }()
	defer plugin.Stop()
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		if address != "192.0.2.7:9443" {
			return nil, fmt.Errorf("dialled %s", address)
		}
		return new(net.Dialer).DialContext(ctx, "tcp", listener.Addr().String())
	}
	c := newCluster("pods", "backend: {service: {name: checks, port: 9000}, tls: {mode: Plaintext}}, ")
	c.bodies["/api/v1/namespaces/policy/services/checks"] = `spec: {ports: [{name: grpc, port: 9000, protocol: TCP}]}`
	c.bodies["/apis/discovery.k8s.io/v1/namespaces/policy/endpointslices"] = `items: [{addressType: IPv4,
  ports: [{name: grpc, port: 9443, protocol: TCP}], endpoints: [{addresses: [192.0.2.7]}]}]`

	_, lines := c.audit(t, Options{Backends: &standalone.Backends{InCluster: true, Dial: dial}})
	wantOne(t, lines, "pods games/BAD platform/names fail metadata.name: ")

	result, _ := c.audit(t, Options{Backends: &standalone.Backends{Dial: dial}})
	if f := result.Failures["platform/names"]; f.Objects != 2 || !strings.Contains(f.FirstCause, "pass --backend checks=HOST:PORT") || !result.Incomplete() {
		t.Errorf("got %+v", result)
	}
}

func TestReportsAreSplitAndReplaceThoseOfEarlierAudits(t *testing.T) {
	const reports = "/apis/openreports.io/v1alpha1"
	c := newCluster("pods", "")
	c.bodies["/api/v1/pods"] = "items:\n- metadata: {name: good, namespace: games}\n" + strings.Repeat("- metadata: {name: BAD, namespace: games}\n", maxReportResults+1)
	c.bodies[reports], c.bodies[reports+"/clusterreports"] = `resources: []`, `items: []`
	c.bodies[reports+"/reports"] = `items: [{metadata: {name: usher-pods-3, namespace: games}}]`
	result, _ := c.audit(t, Options{WriteReports: true})
	var got []string
	for _, r := range c.applied {
		got = append(got, fmt.Sprintf("%s/%s: %d results, %d fail, %d pass", r.Namespace, r.Name, len(r.Results), r.Summary.Fail, r.Summary.Pass))
	}
	want := []string{"games/usher-pods-1: 500 results, 500 fail, 1 pass", "games/usher-pods-2: 1 results, 1 fail, 0 pass", reports + "/namespaces/games/reports/usher-pods-3"}
	if diff := cmp.Diff(want, append(got, c.deleted...)); diff != "" || result.Incomplete() {
		t.Errorf("gaps: %+v\n%s", result.Gaps, diff)
	}
}
