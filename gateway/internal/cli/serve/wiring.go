package serve

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/bulkhead"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/entries"
	"github.com/usher-gateway/usher/gateway/internal/cluster/status"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/pki"
	"github.com/usher-gateway/usher/gateway/internal/record"
	"github.com/usher-gateway/usher/gateway/internal/relay"
	"github.com/usher-gateway/usher/gateway/internal/telemetry"
	"github.com/usher-gateway/usher/gateway/internal/webhook"
)

// gateway is the parts of one replica. They call each other back, so all are
// made before any is started.
type gateway struct {
	opts      Options
	log       *slog.Logger
	telemetry *telemetry.Telemetry
	client    *cluster.Client

	certificates *pki.Manager
	pool         *backend.Pool
	bulkheads    *bulkhead.Tenants
	budget       *bulkhead.Budget
	source       *cluster.Source
	entries      *entries.Writer
	status       *status.Writer
	tally        status.Tally
	relay        *relay.Relay
	recorder     *record.Recorder // nil without --record-dir
	engine       *engine.Engine
	edge         http.Handler

	leading, draining atomic.Bool
}

// wire makes the parts. It calls no server, so a fault in the flags shows at once.
func (g *gateway) wire() (err error) {
	o := &g.opts
	if g.client, err = cluster.NewClient(o.Kube); err != nil {
		return err
	}
	g.certificates, err = pki.New(o.Kube, pki.Options{
		Namespace: o.Namespace, ServiceName: o.ServiceName, ExternalURL: o.ExternalURL, Lifetime: o.CertLifetime,
		TLSCertDir: o.TLSCertDir, CABundleFile: o.CABundleFile, PluginTLSDir: o.PluginTLSDir,
		OnBundleChange: func() { g.entries.Wake() }, Logger: g.log,
	})
	if err != nil {
		return err
	}
	g.bulkheads, g.budget = bulkhead.NewTenants(), bulkhead.NewBudget(o.MaxInflightBytes)
	g.pool = backend.NewPool(backend.Options{
		Namespace: o.Namespace, Stock: o.StockBackend, TeamStock: o.TeamStockBackend, StockPlaintext: o.StockPlaintext,
		Roots: g.certificates.PluginRoots, ClientCertificate: g.certificates.ClientCertificate,
		Dial: o.Dial, Propagator: g.telemetry.Propagator(), Logger: g.log,
		Changed: func() {
			g.source.BackendsChanged()
			g.status.Wake()
		},
	})
	g.wireCluster()
	return g.wireRequests()
}

func (g *gateway) wireCluster() {
	o := &g.opts
	g.source = cluster.NewSource(g.client, cluster.Options{
		Guard: o.guard(), Pool: g.pool, Logger: g.log,
		Swapping: func(view *cluster.View) {
			g.bulkheads.Sync(view.Snapshot.Tenants)
			g.tally.Sync(view)
		},
		Swapped:                func() { g.entries.Wake() },
		EntriesChanged:         func() { g.entries.Wake() },
		StatusChanged:          func(key cluster.Key) { g.status.Recheck(key) },
		FactsChanged:           func() { g.status.Wake() },
		RegistrationNamespaces: g.certificates.SetNamespaces,
	})
	g.status = status.NewWriter(&g.tally, status.Options{
		Client: g.client, Source: g.source, Pool: g.pool, Replica: o.Replica, TenantLabel: o.TenantLabel, Logger: g.log,
	})
	g.entries = entries.NewWriter(entries.Options{
		Client: g.client, Namespace: o.Namespace, Guard: o.guard(), View: g.source.View, Done: g.status.Written, Logger: g.log,
		Endpoint: func() entries.Endpoint {
			if o.ExternalURL != "" {
				return entries.Endpoint{URL: o.ExternalURL, CABundle: g.certificates.CABundle()}
			}
			return entries.Endpoint{Namespace: o.Namespace, Service: o.ServiceName, Port: o.ServicePort, CABundle: g.certificates.CABundle()}
		},
	})
}

func (g *gateway) wireRequests() (err error) {
	o := &g.opts
	serverName := o.ServiceName + "." + o.Namespace + ".svc"
	if u, err := url.Parse(o.ExternalURL); err == nil && u.Hostname() != "" {
		serverName = u.Hostname()
	}
	g.relay, err = relay.New(relay.Options{
		Config: o.Kube, Namespace: o.Namespace, Replica: o.Replica, ServiceName: o.ServiceName, ServicePort: o.ServicePort, ServerName: serverName,
		CABundle: g.certificates.CABundle, Snapshot: g.source.Snapshot, Namespaces: g.source, Logger: g.log,
	})
	if err != nil {
		return err
	}
	edge := webhook.Options{
		Snapshot: g.source.Snapshot, Namespaces: g.source, Budget: g.budget, Propagator: g.telemetry.Propagator(),
		ClientNames: o.ClientNames, Relay: g.relay, Logger: g.log, Rejected: g.telemetry.Rejected,
	}
	if o.ClientCA != "" {
		if edge.ClientCAs, err = followClientCAs(o.ClientCA, time.Now, g.log); err != nil {
			return err
		}
	}
	observers := []engine.Observer{g.telemetry, &g.tally, g.relay}
	if o.RecordDir != "" {
		if g.recorder, err = record.NewRecorder(record.Options{Dir: o.RecordDir, MaxBytes: o.RecordMaxBytes, Logger: g.log}); err != nil {
			return fmt.Errorf("--record-dir: %w", err)
		}
		observers = append(observers, g.recorder)
	}
	g.engine = engine.New(engine.Options{
		Caller: g.relay.Caller(g.pool), Limiter: g.bulkheads, Tracer: g.telemetry.Tracer(), Observer: engine.Observers(observers...),
	})
	edge.Engine = g.engine
	g.edge = g.relay.Mark(webhook.New(edge))
	return nil
}

func (g *gateway) sources() telemetry.Sources {
	s := telemetry.Sources{
		Snapshot: g.source.Snapshot, Synced: g.source.Synced, Certificates: g.certificates.Expiries, Leader: g.leading.Load,
		Breakers: g.pool.Breakers, Bulkheads: g.bulkheads.Usage, Inflight: g.budget.Usage,
	}
	if g.recorder != nil {
		s.DroppedRecordings = g.recorder.Dropped
	}
	return s
}
