package telemetry

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	"github.com/usher-gateway/usher/test/harness"
)

// testBlockedSinks runs a replica whose stdout, stderr and collector are all never read.
// If a review waited for any of them it would wait for ever, so no clock is needed.
func testBlockedSinks(t *testing.T, env *harness.Env, team *harness.Team) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	reader, err := os.OpenFile(pipe, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	// Full from the start, so that the first line of either log blocks.
	go func() { _, _ = reader.Write(make([]byte, 1<<20)) }()
	deaf, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer deaf.Close()

	plugin := harness.NewPlugin(t)
	plugin.On("wordy", func(context.Context, harness.Call) harness.Reply {
		result := &pluginv1.Result{Verdict: pluginv1.Verdict_VERDICT_DENY}
		for i := range 10 {
			result.Violations = append(result.Violations, &pluginv1.Violation{Field: fmt.Sprint("data.key", i), Message: strings.Repeat("<\"", 500)})
		}
		return harness.Reply{Result: result}
	})
	var validators []string
	for i := range 4 {
		validators = append(validators, team.Manifest("Validator", fmt.Sprint("wordy-", i),
			fmt.Sprintf("{backend: %s, check: wordy, timeout: 20s, match: %s}", plugin.Backend(), harness.Match("configmaps", "CREATE"))))
	}
	team.ApplyReady(t, strings.Join(validators, "\n---\n"))

	address, ops := harness.FreeAddress(t), harness.FreeAddress(t)
	replica := harness.StartProcess(t, "blocked",
		[]string{"PIPE=" + pipe, "OTEL_EXPORTER_OTLP_ENDPOINT=http://" + deaf.Addr().String(), "OTEL_BSP_MAX_QUEUE_SIZE=16", "OTEL_METRIC_EXPORT_INTERVAL=100", "OTEL_METRIC_EXPORT_TIMEOUT=100"},
		"sh", "-c", `exec "$@" >"$PIPE" 2>&1`, "sh", harness.Binary(t, "usher"), "serve",
		"--kubeconfig", env.AsServiceAccount(t, harness.Namespace, "usher").Kubeconfig, "--listen", address, "--ops-listen", ops,
		"--external-url", "https://"+env.Balancer.Address, "--stock-backend", env.StockAddress, "--shutdown-delay", "0s")
	if err := replica.WaitOK(t.Context(), http.DefaultClient, "http://"+ops+"/readyz"); err != nil {
		t.Fatal(err)
	}

	edge := &http.Client{Transport: &http.Transport{TLSClientConfig: env.EdgeTLS(t)}, Timeout: harness.Patience}
	defer edge.CloseIdleConnections()
	request := fmt.Appendf(nil, `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "CREATE", "namespace": %q, "name": "settings",
		"kind": {"version": "v1", "kind": "ConfigMap"}, "resource": {"version": "v1", "resource": "configmaps"}, "object": {"metadata": {"name": "settings"}}}}`, team.Namespace)
	deny := func() {
		response, err := edge.Post("https://"+address+"/validate", "application/json", bytes.NewReader(request))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		var review admissionv1.AdmissionReview
		if json.Unmarshal(body, &review) != nil || review.Response == nil || review.Response.Allowed || review.Response.Result.Code != http.StatusUnprocessableEntity {
			t.Fatalf("want a denial, got %.500s", body)
		}
	}
	harness.Eventually(t, func() error {
		for range 50 {
			deny()
		}
		metrics := harness.Scrape(t, "http://"+ops+"/metrics")
		for _, signal := range []string{"decisions", "spans", "metrics"} {
			if metrics.Sum("usher_telemetry_dropped_total", `signal="`+signal+`"`) == 0 {
				return fmt.Errorf("no %s were dropped", signal)
			}
		}
		return nil
	})

	// Nor does it die, or fail to stop, when its logs' reader goes away.
	reader.Close()
	for range 10 {
		deny()
	}
	replica.Terminate(t)
}
