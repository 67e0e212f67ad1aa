package kube

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/wake"
)

const (
	contactInterval = 2 * time.Second
	contactTimeout  = 5 * time.Second
	redialInterval  = time.Second
	// contactGrace keeps a watch that is merely being renewed out of the log.
	contactGrace = 10 * time.Second
)

// contact knows when the watches were last known to be current. An idle watch
// and a dead one look alike, so that takes two things: every watch is open,
// and the API server answers on the same transport.
type contact struct {
	next http.RoundTripper
	last atomic.Pointer[time.Time]

	mu   sync.Mutex
	open map[string]int // watches by path
}

// RoundTrip carries the informers' requests. It redials by itself, because an
// informer that sees errors backs off for up to a minute, and would stay stale
// that long after the API server is back.
func (c *contact) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := c.next.RoundTrip(r)
	for err != nil && r.Method == http.MethodGet && c.last.Load() != nil && wake.Pause(r.Context(), redialInterval) {
		response, err = c.next.RoundTrip(r)
	}
	if err == nil && response.StatusCode == http.StatusOK && r.URL.Query().Get("watch") == "true" {
		c.count(r.URL.Path, 1)
		response.Body = &watchBody{response.Body, sync.OnceFunc(func() { c.count(r.URL.Path, -1) })}
	}
	return response, err
}

type watchBody struct {
	io.ReadCloser
	closed func()
}

func (b *watchBody) Close() error {
	b.closed()
	return b.ReadCloser.Close()
}

func (c *contact) count(path string, n int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open[path] += n
}

func (c *contact) watching() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for path, n := range c.open {
		if n == 0 {
			return errors.New("the watch of " + path + " is closed")
		}
	}
	return nil
}

func (c *contact) run(ctx context.Context, ping func(context.Context) error, log *slog.Logger) {
	lost := false
	for wake.Pause(ctx, contactInterval) {
		asked := time.Now()
		pingCtx, cancel := context.WithTimeout(ctx, contactTimeout)
		err := ping(pingCtx)
		cancel()
		if err == nil {
			err = c.watching()
		}
		switch {
		case err == nil:
			c.last.Store(&asked)
			if lost {
				log.Info("the API server is back in touch")
			}
			lost = false
		case !lost && ctx.Err() == nil && time.Since(*c.last.Load()) > contactGrace:
			log.Warn("lost touch with the API server; serving the last configuration", "error", err)
			lost = true
		}
	}
}
