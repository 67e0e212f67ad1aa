package session

import (
	"context"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/wake"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const (
	defaultMaxFrameBytes = 256 << 10
	// These bound what waits to be sent to one command.
	maxQueuedFrames = 128
	maxQueuedBytes  = 8 << 20
	// requestsPerSecond bounds the frames that make the gateway work, which are all but replies.
	requestsPerSecond = 50
	// closeDelay is how long a command has to read why its session ended.
	closeDelay = 2 * time.Second
)

// Conn is the gateway's end of one command's authenticated connection.
type Conn struct {
	// Mark is the baggage value by which the command marks its own requests to the API server.
	Mark string
	// MaxFrameBytes bounds the command's frames. A Service may raise it when it opens the connection.
	MaxFrameBytes int64

	server  *Server
	handler Handler
	rights  atomic.Pointer[rights]

	queue       chan queuedFrame
	queuedBytes atomic.Int64

	// ctx ends with the connection. If its cause is a refusal, the command is told.
	ctx    context.Context
	cancel context.CancelCauseFunc
}

type queuedFrame struct {
	frame *tunnelv1.GatewayFrame
	bytes int64
}

func (s *Server) newConn(proven *rights, secret string) *Conn {
	c := &Conn{Mark: tunnelv1.Mark(secret), MaxFrameBytes: defaultMaxFrameBytes, server: s, queue: make(chan queuedFrame, maxQueuedFrames)}
	c.rights.Store(proven)
	c.ctx, c.cancel = context.WithCancelCause(s.running)
	return c
}

// Session returns the command's latest Session. All of them have the same namespace, purpose and target.
func (c *Conn) Session() *v1alpha1.Session { return c.rights.Load().session }

// Viewer returns what the command may see, as of the last heartbeat.
func (c *Conn) Viewer() decision.Viewer { return c.rights.Load().viewer }

// Active says whether the connection is open and its Session has not expired.
func (c *Conn) Active() bool { return c.ctx.Err() == nil && !c.server.expired(c.Session()) }

// Done is closed when the connection ends.
func (c *Conn) Done() <-chan struct{} { return c.ctx.Done() }

// Close ends the connection. A command that still wants one dials again.
func (c *Conn) Close() { c.cancel(nil) }

// End ends the connection for good, with a message for the user.
func (c *Conn) End(message string) { c.cancel(refuse("%s", message)) }

// endMessage is empty unless the connection has ended for good.
func (c *Conn) endMessage() string {
	if cause := context.Cause(c.ctx); IsRefusal(cause) {
		return cause.Error()
	}
	return ""
}

// Offer queues a frame that holds about so many bytes, or returns false if the
// command is too far behind. It never blocks, and the frame is encoded later.
func (c *Conn) Offer(frame *tunnelv1.GatewayFrame, bytes int64) bool {
	// An empty queue takes a frame of any size.
	if total := c.queuedBytes.Add(bytes); total <= maxQueuedBytes || total == bytes {
		select {
		case c.queue <- queuedFrame{frame, bytes}:
			return true
		default:
		}
	}
	c.queuedBytes.Add(-bytes)
	return false
}

// serve returns when the connection has ended. Other goroutines read and write,
// so that a command that stops reading cannot put off the checks of its Session.
func (c *Conn) serve(link *Link) {
	defer link.Close()
	var wg sync.WaitGroup
	wg.Go(func() { c.write(link) })
	wg.Go(func() { c.read(link) })
	for wake.Pause(c.ctx, tunnelv1.Heartbeat) {
		c.recheck()
	}
	if c.endMessage() == "" {
		link.Close()
	}
	defer time.AfterFunc(closeDelay, link.Close).Stop()
	wg.Wait()
}

// recheck ends a connection whose Session is expired, gone or no longer permitted.
func (c *Conn) recheck() {
	held := c.rights.Load()
	session := held.session
	if c.server.expired(session) {
		// Not for good: a command that still has the right makes a new Session.
		c.Close()
	} else if stored := c.server.cached(session.Namespace + "/" + session.Name); stored == nil || stored.UID != session.UID {
		c.End("its Session " + session.Name + " was deleted")
	} else if current, err := c.server.authorize(c.ctx, session); err != nil {
		c.cancel(err)
	} else {
		// The swap fails after a renewal, which has just made the same checks.
		c.rights.CompareAndSwap(held, current)
	}
}

// write sends heartbeats and queued frames, and last why the connection ended.
func (c *Conn) write(link *Link) {
	send := func(frame *tunnelv1.GatewayFrame) {
		if frame != nil && c.ctx.Err() == nil && link.Send(frame) != nil {
			c.Close()
		}
	}
	heartbeat, replicas := time.Tick(tunnelv1.Heartbeat), c.server.replicas
	replicas.refresh(c.ctx)
	send(replicas.frame())
	for c.ctx.Err() == nil {
		select {
		case <-c.Done():
		case queued := <-c.queue:
			send(queued.frame)
			c.queuedBytes.Add(-queued.bytes)
		case <-heartbeat:
			send(replicas.frame())
			send(c.handler.Heartbeat())
		}
	}
	if message := c.endMessage(); message != "" {
		// The connection closes whether or not this arrives.
		_ = link.Send(&tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_End{End: &tunnelv1.End{Message: message}}})
	}
}

// read handles the command's frames until the link fails.
func (c *Conn) read(link *Link) {
	defer c.Close()
	limiter := rate.NewLimiter(requestsPerSecond, requestsPerSecond)
	for {
		frame := &tunnelv1.CommandFrame{}
		if link.Receive(frame) != nil {
			return
		}
		if frame.GetReply() == nil && limiter.Wait(c.ctx) != nil {
			continue
		}
		if renewal := frame.GetRenewal(); renewal != nil {
			c.renew(renewal)
		}
		if answer := c.handler.Receive(c.ctx, frame); answer != nil && link.Send(answer) != nil {
			return
		}
	}
}

// renew moves to a newer Session with the same purpose and target. One that this
// replica has not seen yet changes nothing: the command repeats it with each heartbeat.
func (c *Conn) renew(renewal *tunnelv1.Renewal) {
	held := c.Session()
	if renewal.GetSession() == held.Name {
		return
	}
	next, err := c.server.authenticate(c.ctx, held.Namespace+"/"+renewal.GetSession(), renewal.GetSecret())
	if err == nil && next.session.Spec.Purpose == held.Spec.Purpose && reflect.DeepEqual(next.session.Spec.Tunnel, held.Spec.Tunnel) {
		c.rights.Store(next)
	}
}
