package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/telemetry"
	"github.com/usher-gateway/usher/gateway/internal/version"
	"github.com/usher-gateway/usher/gateway/internal/webhook"
)

const (
	// finishTimeout is the longest that an API server waits for an answer.
	finishTimeout = 30 * time.Second
	flushTimeout  = 3 * time.Second
	opsTimeout    = 10 * time.Second
)

// Run is one replica of the gateway. When ctx ends it turns not ready, serves
// on for the shutdown delay, finishes what is in flight, flushes and returns.
func Run(ctx context.Context, opts Options) (err error) {
	if err := opts.validate(); err != nil {
		return err
	}
	g := &gateway{opts: opts}
	g.telemetry, err = telemetry.New(ctx, telemetry.Options{
		Version: version.String(), Replica: opts.Replica, Log: opts.Stderr, LogLevel: opts.LogLevel,
		DecisionLog: opts.Stdout, DecisionLogSample: opts.DecisionLogSample, MaxTracesPerSecond: opts.MaxTracesPerSecond,
	})
	if err != nil {
		return err
	}
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		// A collector that is away does not make a clean stop a failure.
		_ = g.telemetry.Shutdown(ctx)
	}()
	if g.log = g.telemetry.Logger(); opts.Logging != nil {
		opts.Logging(g.log)
	}

	var listen net.ListenConfig
	edge, err := listen.Listen(ctx, "tcp", opts.Listen)
	if err != nil {
		return fmt.Errorf("--listen: %w", err)
	}
	defer edge.Close()
	ops, err := listen.Listen(ctx, "tcp", opts.OpsListen)
	if err != nil {
		return fmt.Errorf("--ops-listen: %w", err)
	}
	defer ops.Close()

	if err := g.wire(); err != nil {
		return err
	}
	g.telemetry.Watch(g.sources())
	g.log.Info("starting", "replica", opts.Replica, "listen", edge.Addr().String(), "opsListen", ops.Addr().String(), "namespace", opts.Namespace)
	return g.run(ctx, edge, ops)
}

func (g *gateway) run(stop context.Context, edgeListener, opsListener net.Listener) error {
	// Watches and certificates go on until the last review is answered.
	alive, end := context.WithCancel(context.WithoutCancel(stop))
	defer end()
	parts, alive := errgroup.WithContext(alive)
	stop, cancel := context.WithCancel(stop)
	defer cancel()
	context.AfterFunc(alive, cancel)

	ops := &http.Server{Handler: g.opsRoutes(), ReadHeaderTimeout: opsTimeout, IdleTimeout: webhook.IdleTimeout, ErrorLog: slog.NewLogLogger(g.log.Handler(), slog.LevelWarn)}
	edge := webhook.NewServer(g.closingWhileDraining(g.edge), g.certificates.GetCertificate, g.opts.ClientCA != "", g.log)
	parts.Go(func() error { return served(ops.Serve(opsListener)) })
	parts.Go(func() error { return served(edge.ServeTLS(edgeListener, "", "")) })
	if g.recorder != nil {
		parts.Go(func() error { return g.recorder.Start(alive) })
	}
	parts.Go(func() error { return g.start(stop, alive, parts) })

	<-stop.Done()
	wasReady := g.ready() == nil
	g.draining.Store(true)
	if wasReady && alive.Err() == nil {
		g.log.Info("draining", "delay", g.opts.ShutdownDelay.String())
		wake.Pause(alive, g.opts.ShutdownDelay)
	}
	finish, cancelFinish := context.WithTimeout(context.WithoutCancel(stop), finishTimeout)
	defer cancelFinish()
	if err := edge.Shutdown(finish); err != nil {
		g.log.Warn("cutting the requests that did not finish", "error", errors.Join(err, edge.Close()))
	}
	g.engine.Close()
	end()
	err := errors.Join(ops.Close(), parts.Wait())
	g.pool.Close()
	if err == nil {
		g.log.Info("stopped")
	}
	return err
}

func served(err error) error {
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// start brings the parts up in order. Leading ends with stop, so that another
// replica takes over while this one drains.
func (g *gateway) start(stop, alive context.Context, parts *errgroup.Group) error {
	o := &g.opts
	user, err := g.client.Preflight(stop, o.Namespace, o.guard(), g.log)
	if stop.Err() != nil {
		return nil //nolint:nilerr // Being stopped is no failure.
	}
	if err != nil {
		return err
	}
	parts.Go(func() error { return g.certificates.Run(alive) })
	parts.Go(func() error { return g.relay.Run(alive) })
	// The first questions to plugins need the client certificate.
	for g.certificates.Ready() != nil {
		if !wake.Pause(stop, 10*time.Millisecond) {
			return nil
		}
	}
	settings := policy.Settings{Namespace: o.Namespace, TenantLabel: o.TenantLabel, ExemptNamespaces: o.ExemptNamespaces, GatewayUser: user}
	parts.Go(func() error { return g.source.Run(alive, settings) })
	select {
	case <-g.source.Loaded():
		g.log.Info("ready", "user", user)
	case <-stop.Done():
		return nil
	}
	parts.Go(func() error { g.status.Run(alive); return nil })
	election := cluster.Election{Client: g.client, Namespace: o.Namespace, Replica: o.Replica, Duration: o.LeaseDuration, Logger: g.log}
	return election.Run(stop, g.lead)
}

func (g *gateway) lead(ctx context.Context) {
	g.leading.Store(true)
	defer g.leading.Store(false)
	var writers sync.WaitGroup
	writers.Go(func() {
		if err := g.certificates.Lead(ctx); err != nil {
			g.log.Error("could not keep the certificates", "error", err)
		}
	})
	writers.Go(func() { g.source.Lead(ctx) })
	writers.Go(func() { g.status.Lead(ctx) })
	writers.Go(func() { g.entries.Lead(ctx) })
	writers.Wait()
}

// ready returns why the replica should get no requests, or nil. Neither a
// plugin's health nor the API server's absence is a reason.
func (g *gateway) ready() error {
	if g.draining.Load() {
		return errors.New("shutting down")
	}
	if err := g.certificates.Ready(); err != nil {
		return err
	}
	if g.source.Snapshot() == nil {
		return errors.New("the configuration is not loaded yet")
	}
	return nil
}

func (g *gateway) opsRoutes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	routes.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := g.ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	routes.Handle("GET /metrics", g.telemetry.Handler())
	return routes
}

// closingWhileDraining ends each connection after its next answer, over HTTP/2
// too. Server.SetKeepAlivesEnabled would also close the idle ones at once, and
// so lose a review that the API server is just sending into one.
func (g *gateway) closingWhileDraining(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if g.draining.Load() {
			w.Header().Set("Connection", "close")
		}
		next.ServeHTTP(w, r)
	})
}
