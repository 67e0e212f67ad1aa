package harness

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
)

// Gateway is one replica of `usher serve`, under the gateway's service account.
// Its Name is its $POD_NAME.
type Gateway struct {
	*Process

	// Address is its own HTTPS port.
	Address string
	// OpsURL serves /healthz, /readyz and /metrics.
	OpsURL string

	balancer *Balancer
}

// StartGateway adds a replica, with extra flags, and waits until it is ready.
func (e *Env) StartGateway(t testing.TB, args ...string) *Gateway {
	t.Helper()
	g := e.LaunchGateway(t, args...)
	g.WaitReady(t)
	return g
}

// LaunchGateway is StartGateway without the wait.
func (e *Env) LaunchGateway(t testing.TB, args ...string) *Gateway {
	t.Helper()
	e.mu.Lock()
	name := fmt.Sprintf("usher-%d", e.replicas)
	e.replicas++
	e.mu.Unlock()

	ops := FreeAddress(t)
	g := &Gateway{Address: FreeAddress(t), OpsURL: "http://" + ops, balancer: e.Balancer}
	g.Process = startCommand(t, localcluster.Command{
		Name: name, Program: Binary(t, "usher"), Stdout: e.options.GatewayStdout,
		Env: append([]string{"POD_NAME=" + name, "POD_IP=127.0.0.1"}, e.options.Env...),
		Args: slices.Concat([]string{
			"serve", "--kubeconfig", e.gatewayKubeconfig, "--namespace", Namespace,
			"--listen", g.Address, "--ops-listen", ops, "--external-url", "https://" + e.Balancer.Address,
			"--stock-backend", e.StockAddress, "--shutdown-delay", "1s",
		}, e.options.GatewayArgs, args),
	})
	t.Cleanup(e.Balancer.Add(g.Address, g.OpsURL+"/readyz"))
	return g
}

// WaitReady waits until the replica is ready and the Balancer sends it traffic.
func (g *Gateway) WaitReady(t testing.TB) {
	t.Helper()
	Must(t, g.WaitOK(t.Context(), http.DefaultClient, g.OpsURL+"/readyz"))
	Eventually(t, func() error {
		if !slices.Contains(g.balancer.Ready(), g.Address) {
			return fmt.Errorf("the balancer does not send traffic to %s", g.Name)
		}
		return nil
	})
}

// Restart kills the replica if it still runs, starts it as before, and waits
// until it is ready. Call Terminate first for a graceful restart.
func (g *Gateway) Restart(t testing.TB) {
	t.Helper()
	g.Process.Restart(t)
	g.WaitReady(t)
}

// Metrics scrapes the replica.
func (g *Gateway) Metrics(t testing.TB) Metrics {
	t.Helper()
	return Scrape(t, g.OpsURL+"/metrics")
}

// Decisions returns the decision log so far.
func (g *Gateway) Decisions(t testing.TB) []map[string]any {
	t.Helper()
	var decisions []map[string]any
	for line := range strings.Lines(g.Output(t)) {
		if !strings.HasSuffix(line, "\n") {
			break // It is still being written.
		}
		var decision map[string]any
		if err := json.Unmarshal([]byte(line), &decision); err != nil {
			t.Fatalf("a line of the decision log is not JSON: %v\n%s", err, line)
		}
		decisions = append(decisions, decision)
	}
	return decisions
}

// Entries returns the gateway's validating webhook entries.
func (e *Env) Entries(t testing.TB) []admissionregistrationv1.ValidatingWebhook {
	t.Helper()
	var configuration admissionregistrationv1.ValidatingWebhookConfiguration
	Must(t, client.IgnoreNotFound(e.Client.Get(t.Context(), client.ObjectKey{Name: "usher"}, &configuration)))
	return configuration.Webhooks
}

// EdgeTLS returns what a client needs to call a gateway directly: the CA from
// its webhook entries, for which it waits.
func (e *Env) EdgeTLS(t testing.TB) *tls.Config {
	t.Helper()
	roots := x509.NewCertPool()
	Eventually(t, func() error {
		if entries := e.Entries(t); len(entries) == 0 || !roots.AppendCertsFromPEM(entries[0].ClientConfig.CABundle) {
			return errors.New("no webhook entry has a CA bundle; is there a Validator?")
		}
		return nil
	})
	return &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
}
