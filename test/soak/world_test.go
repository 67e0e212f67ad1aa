package soak

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-gateway/usher/test/harness"
)

// timeout is that of every validator whose plugin gets broken.
const timeout = 3 * time.Second

// plugin is a process, and for a team's also the proxy in front of it.
type plugin struct {
	*harness.Process
	address string
	proxy   *harness.Balancer
}

// world is the cluster under test.
type world struct {
	env      *harness.Env
	replicas map[part]*harness.Gateway
	plugins  map[part]*plugin
	steady   *harness.Team

	epochs [parts]atomic.Uint64
	// withdrawn is the replica that new direct requests avoid, as a Service's would.
	withdrawn atomic.Int64
	// trust is what the webhook entries tell the API server to trust.
	trust atomic.Pointer[tls.Config]
	// direct has a client, and so connections, for each team.
	direct    map[string]*http.Client
	apiServer *http.Client
}

func newWorld(t *testing.T, options harness.Options) *world {
	options.GatewayStdout = os.DevNull
	env := harness.StartCluster(t, options)
	w := &world{env: env, replicas: map[part]*harness.Gateway{}, plugins: map[part]*plugin{}, apiServer: env.HTTPClient(t)}
	// Only replica1 is ever stopped, so that a leak in replica0 has the whole run
	// to show. It starts first, so that the first to die is the leader.
	w.replicas[replica1] = env.StartGateway(t)
	w.plugins[stockPlugin] = &plugin{Process: env.StartStock(t), address: env.StockAddress}
	w.replicas[replica0] = env.LaunchGateway(t)

	env.Team(t, "platform", harness.ClusterWide).Validator(t, "labels", fmt.Sprintf(`
		check: labels
		params: {forbidden: [bad-platform]}
		timeout: %s
		match: %s`, timeout, harness.Match("configmaps", "CREATE", "UPDATE")))
	w.addTeam(t, closed, closedPlugin, "Fail")
	w.addTeam(t, open, openPlugin, "Ignore")
	w.steady = w.addTeam(t, steady, steadyPlugin, "Fail")
	w.edit(t, 0)
	w.replicas[replica0].WaitReady(t)

	w.trust.Store(env.EdgeTLS(t))
	w.direct = map[string]*http.Client{}
	for _, team := range teams {
		w.direct[team] = &http.Client{Timeout: harness.Patience, Transport: w.directTransport()}
		t.Cleanup(w.direct[team].CloseIdleConnections)
	}
	w.settle(t)
	return w
}

func (w *world) addTeam(t *testing.T, name string, p part, failurePolicy string) *harness.Team {
	team, address := w.env.Team(t, name), harness.FreeAddress(t)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	process := harness.StartProcess(t, name+"-plugin", []string{pluginMode + "=1"}, self,
		"--listen", address, "--tls-dir", w.env.PluginTLSDir(t, team.PolicyNamespace), "--shutdown-delay", "0s")
	process.WaitListening(t, address)
	w.plugins[p] = &plugin{Process: process, address: address, proxy: harness.NewBalancer(t)}
	w.plugins[p].proxy.Add(address, "")
	team.Validator(t, "forbid", forbidSpec(w.plugins[p], "bad-team", failurePolicy))
	return team
}

// edit puts a version of the validator steady/edited in place.
func (w *world) edit(t *testing.T, version uint64) {
	label := []string{"bad-even", "bad-odd"}[version%2]
	w.steady.Apply(t, w.steady.Manifest("Validator", "edited", forbidSpec(w.plugins[steadyPlugin], label, "Fail")))
}

func forbidSpec(p *plugin, label, failurePolicy string) string {
	return fmt.Sprintf(`
		backend: {address: %q}
		check: forbid
		params: {label: %s}
		failurePolicy: %s
		timeout: %s
		match: %s`, p.proxy.Address, label, failurePolicy, timeout, harness.Match("configmaps", "CREATE", "UPDATE"))
}

func (w *world) now() (e epochs) {
	for p := range e {
		e[p] = w.epochs[p].Load()
	}
	return e
}

// settle waits until every way in gives every team a healthy cluster's answer.
func (w *world) settle(t *testing.T) {
	t.Helper()
	var calm window
	calm.before[edits] = (w.epochs[edits].Load() + 1) &^ 1
	calm.after = calm.before
	for _, via := range []part{replica0, replica1, front} {
		for _, team := range teams {
			q := question{team: team, labels: []string{"bad-platform", "bad-team", "bad-even"}, via: via}
			harness.Eventually(t, func() error {
				a := w.ask(t.Context(), q, object{})
				if _, err := judge(q, calm, a); err != nil {
					return fmt.Errorf("no recovery for %+v: %w: %s", q, err, a.text)
				}
				return nil
			})
		}
	}
}
