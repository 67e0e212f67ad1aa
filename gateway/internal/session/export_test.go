package session

import (
	"time"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// The tests are in package session_test, so that they can plug in the real
// services, which import this package. These are the insides that they need.

const (
	MaxConns             = maxConns
	MaxQueuedBytes       = maxQueuedBytes
	DefaultMaxFrameBytes = defaultMaxFrameBytes
)

func (s *Server) SetClock(now func() time.Time) { s.now = now }

func (s *Server) Store() toolscache.Store { return s.sessions }

func (s *Server) Conns(purpose v1alpha1.Purpose) []*Conn {
	return s.services[purpose].(interface{ all() []*Conn }).all()
}

func (s *Service[H]) all() []*Conn {
	s.mu.Lock()
	defer s.mu.Unlock()
	return append([]*Conn(nil), s.conns...)
}

func (c *Conn) QueuedBytes() int64 { return c.queuedBytes.Load() }

func (c *Conn) Renew(renewal *tunnelv1.Renewal) { c.renew(renewal) }
