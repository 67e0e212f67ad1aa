// Package harness runs Usher for end-to-end tests: a real API server, and the
// real binaries as child processes. It may import the resources, the plugin
// contract and localcluster, but none of the gateway's internals.
//
//	env := harness.Start(t, harness.Options{})
//	team := env.Team(t, "games")
//	plugin := harness.NewPlugin(t)
//	team.Validator(t, "no", `
//	    backend: `+plugin.Backend()+`
//	    check: deny
//	    match: `+harness.Match("configmaps", "CREATE"))
//	answer := env.WaitDenied(t, harness.ConfigMap(team.Namespace, "settings"))
//
// Every method takes the running test, so subtests can share one Env. Whatever
// a call starts ends with the test that it was given. YAML may be indented as a
// whole, with tabs or spaces. A race report or a panic in a child fails the
// test, and a failed test prints the children's logs.
package harness

import (
	"net/http"
	"sync"
	"testing"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/usher-gateway/usher/internal/localcluster"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Namespace is the gateway's own namespace.
const Namespace = localcluster.Namespace

// With no logger, controller-runtime prints a stack trace after 30 seconds.
var discardClientLogs = sync.OnceFunc(func() { ctrllog.SetLogger(logr.Discard()) })

// Options say how an Env differs from the usual one.
type Options struct {
	// Cluster chooses the control plane's optional parts.
	Cluster localcluster.Options
	// Replicas is how many gateways Start runs. The default is one.
	Replicas int
	// GatewayArgs follow the usual flags of `usher serve`, and so override them.
	GatewayArgs []string
	// Env is added to the environment of the gateways and the stock server.
	Env []string
	// GatewayStdout is a path, such as that of a FIFO with a reader, that takes
	// the decision log in place of Gateway.Decisions.
	GatewayStdout string
	// NoStock has Start leave the stock plugin server out.
	NoStock bool
}

// Env is one cluster and what runs against it. It acts as the administrator.
type Env struct {
	*User

	// Cluster is the control plane.
	Cluster *localcluster.Cluster
	// Balancer stands between the API server and the gateways, as a Service does.
	Balancer *Balancer
	// Gateways are the replicas that Start ran.
	Gateways []*Gateway
	// Stock is the stock plugin server, once it has been started.
	Stock *Process
	// StockAddress is where the gateways expect it.
	StockAddress string

	options           Options
	gatewayKubeconfig string

	mu       sync.Mutex
	replicas int
}

// Start runs a cluster, the gateway and the stock plugin server, and returns
// once they are ready.
func Start(t testing.TB, o Options) *Env {
	t.Helper()
	e := StartCluster(t, o)
	for range max(1, o.Replicas) {
		e.Gateways = append(e.Gateways, e.LaunchGateway(t))
	}
	for _, g := range e.Gateways {
		g.WaitReady(t)
	}
	if !o.NoStock {
		e.StartStock(t)
	}
	return e
}

// StartCluster runs a cluster with the CRDs and the gateway's namespace and
// roles, but no gateway. With Cluster.NoCRDs it is left empty.
func StartCluster(t testing.TB, o Options) *Env {
	t.Helper()
	discardClientLogs()
	if o.Cluster.Progress == nil {
		o.Cluster.Progress = t.Output()
	}
	cluster, err := localcluster.Start(t.Context(), o.Cluster)
	Must(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			for _, p := range cluster.Processes() {
				t.Logf("the end of %s's log:\n%s", p.Name, p.Tail(8))
			}
		}
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	})
	e := &Env{Cluster: cluster, options: o, Balancer: NewBalancer(t), StockAddress: FreeAddress(t)}
	e.User = e.UserFrom(t, cluster.Kubeconfig)
	if !o.Cluster.NoCRDs {
		// The gateway gets only the shipped roles, so a missing right fails tests.
		Must(t, localcluster.ApplyRoles(t.Context(), e.Client))
		e.gatewayKubeconfig = e.AsServiceAccount(t, Namespace, localcluster.ServiceAccount).Kubeconfig
	}
	return e
}

// StartStock runs `usher-plugins serve` at StockAddress, with mutual TLS.
func (e *Env) StartStock(t testing.TB) *Process {
	t.Helper()
	e.Stock = StartProcess(t, "stock", e.options.Env, Binary(t, "usher-plugins"),
		"serve", "--listen", e.StockAddress, "--tls-dir", e.PluginTLSDir(t, Namespace))
	e.Stock.WaitListening(t, e.StockAddress)
	return e.Stock
}

// PluginTLSDir waits for a namespace's usher-plugin-tls Secret, and returns a
// directory that follows it as a pod's volume would.
func (e *Env) PluginTLSDir(t testing.TB, namespace string) string {
	t.Helper()
	dir := t.TempDir()
	stop, err := localcluster.MountSecret(t.Context(), e.Client, client.ObjectKey{Namespace: namespace, Name: pluginv1.TLSSecretName}, dir)
	Must(t, err)
	t.Cleanup(stop)
	return dir
}

// FreeAddress returns a 127.0.0.1:PORT on which nothing listens, and which no
// other test gets until this one ends.
func FreeAddress(t testing.TB) string {
	t.Helper()
	port, err := localcluster.ReservePort()
	Must(t, err)
	t.Cleanup(port.Release)
	return port.Address
}

// APIServerMetrics scrapes the API server.
func (e *Env) APIServerMetrics(t testing.TB) Metrics {
	t.Helper()
	return scrape(t, e.HTTPClient(t), e.Cluster.URL+"/metrics")
}

// Scrape reads any Prometheus endpoint.
func Scrape(t testing.TB, url string) Metrics {
	t.Helper()
	return scrape(t, http.DefaultClient, url)
}
