package session

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// maxConns bounds one tenant's connections of one purpose to one replica, so
// that no tenant can use up another's.
const maxConns = 16

// Handler does the work of one connection. Either method may return nil to send nothing.
type Handler interface {
	// Receive gets each frame from the command, one at a time, and returns its answer.
	Receive(ctx context.Context, frame *tunnelv1.CommandFrame) *tunnelv1.GatewayFrame
	// Heartbeat returns a frame to send along with each heartbeat.
	Heartbeat() *tunnelv1.GatewayFrame
}

// Service holds the connections of one purpose, each with a Handler of type H.
type Service[H Handler] struct {
	open func(*Conn) H

	mu    sync.Mutex
	conns []*Conn
	// handlers is replaced whole under mu, so that reviews read it without a lock.
	handlers atomic.Pointer[[]H]
}

// service is a Service with any type of Handler.
type service interface {
	join(*Conn) error
	leave(*Conn)
}

// Register has the Server call open for each new connection of a purpose, one
// at a time. Call it before the Server is started.
func Register[H Handler](s *Server, purpose v1alpha1.Purpose, open func(*Conn) H) *Service[H] {
	registered := &Service[H]{open: open}
	registered.publish()
	s.services[purpose] = registered
	return registered
}

// Handlers returns those of the current connections, oldest first, for the cost
// of one atomic load. The caller must not change the slice.
func (s *Service[H]) Handlers() []H { return *s.handlers.Load() }

func (s *Service[H]) join(c *Conn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	held := 0
	for _, other := range s.conns {
		if other.Viewer().Tenant == c.Viewer().Tenant {
			held++
		}
	}
	if held >= maxConns {
		return fmt.Errorf("your tenant already has %d such connections to this replica: end one", maxConns)
	}
	c.handler = s.open(c)
	s.conns = append(s.conns, c)
	s.publish()
	return nil
}

func (s *Service[H]) leave(c *Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns = slices.DeleteFunc(s.conns, func(other *Conn) bool { return other == c })
	s.publish()
}

func (s *Service[H]) publish() {
	handlers := make([]H, len(s.conns))
	for i, c := range s.conns {
		handlers[i] = c.handler.(H)
	}
	s.handlers.Store(&handlers)
}
