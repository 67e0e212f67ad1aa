package harness

import (
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/usher-gateway/usher/internal/localcluster"
)

// Balancer is a TCP proxy that behaves as a Service does: a new connection goes
// to the next ready target, and an open one stays where it is. It can also
// stand in front of a plugin, to cut or delay the connections to it.
type Balancer struct {
	// Address is where it listens.
	Address string

	delay atomic.Int64
	work  sync.WaitGroup

	mu    sync.Mutex
	ready map[string]bool
	open  map[net.Conn]bool
	next  int
	cut   bool
}

// NewBalancer starts a Balancer with no targets.
func NewBalancer(t testing.TB) *Balancer {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	b := &Balancer{Address: listener.Addr().String(), ready: map[string]bool{}, open: map[net.Conn]bool{}}
	b.work.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			b.work.Go(func() { b.forward(conn) })
		}
	})
	t.Cleanup(func() {
		_ = listener.Close()
		b.Cut()
		b.work.Wait()
	})
	return b
}

// Add adds a target that is ready while readyURL answers 200, or always if
// readyURL is empty.
func (b *Balancer) Add(address, readyURL string) (remove func()) {
	if readyURL == "" {
		b.setReady(address, true)
		return func() { b.setReady(address, false) }
	}
	ctx, cancel := context.WithCancel(context.Background())
	var probing sync.WaitGroup
	probing.Go(func() {
		probe := &http.Client{Transport: &http.Transport{}, Timeout: 3 * time.Second}
		defer probe.CloseIdleConnections()
		for ctx.Err() == nil {
			b.setReady(address, localcluster.CheckOK(ctx, probe, readyURL) == nil)
			time.Sleep(50 * time.Millisecond)
		}
		b.setReady(address, false)
	})
	return func() { cancel(); probing.Wait() }
}

func (b *Balancer) setReady(address string, ready bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if ready {
		b.ready[address] = true
	} else {
		delete(b.ready, address)
	}
}

// Ready returns the targets that get new connections.
func (b *Balancer) Ready() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Sorted(maps.Keys(b.ready))
}

// Cut closes every connection, and each new one until Restore.
func (b *Balancer) Cut() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cut = true
	for conn := range b.open {
		_ = conn.Close()
	}
}

// Delay holds back all that clients send, until Restore.
func (b *Balancer) Delay(d time.Duration) { b.delay.Store(int64(d)) }

// Restore undoes Cut and Delay.
func (b *Balancer) Restore() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.cut = false
	b.delay.Store(0)
}

// admit tracks a connection and picks its target, if it may have one.
func (b *Balancer) admit(conn net.Conn) (target string, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.cut || len(b.ready) == 0 {
		return "", false
	}
	b.open[conn] = true
	b.next++
	return slices.Sorted(maps.Keys(b.ready))[b.next%len(b.ready)], true
}

func (b *Balancer) forward(front net.Conn) {
	defer func() {
		_ = front.Close()
		b.mu.Lock()
		defer b.mu.Unlock()
		delete(b.open, front)
	}()
	target, ok := b.admit(front)
	if !ok {
		return
	}
	back, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	b.work.Go(func() {
		_, _ = io.Copy(back, delayedReader{front, &b.delay})
		_ = back.Close()
	})
	_, _ = io.Copy(front, back)
}

type delayedReader struct {
	from  io.Reader
	delay *atomic.Int64
}

func (r delayedReader) Read(p []byte) (int, error) {
	n, err := r.from.Read(p)
	if n > 0 {
		time.Sleep(time.Duration(r.delay.Load()))
	}
	return n, err
}
