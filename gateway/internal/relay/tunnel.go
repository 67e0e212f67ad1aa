package relay

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// What waits for one laptop. More is dropped and counted.
const (
	maxQueuedCalls = 128
	maxQueuedBytes = 8 << 20
)

// registrationKey names a Validator or Mutator, whether or not it is in force.
type registrationKey struct {
	phase           policy.Phase
	namespace, name string
}

func targetOf(s *v1alpha1.Session) registrationKey {
	key := registrationKey{policy.Validating, s.Namespace, s.Spec.Tunnel.Name}
	if s.Spec.Tunnel.Kind == policy.Mutating.Kind() {
		key.phase = policy.Mutating
	}
	return key
}

// call is a review on its way to a laptop. It shares the review's bytes, and is
// encoded off the response path.
type call struct {
	*tunnelv1.Call
	bytes int64
}

func newCall(r *review.Review, v *policy.Validator, timeout time.Duration) *call {
	request := backend.MutateRequest(r, v)
	return &call{&tunnelv1.Call{Review: request.GetReview(), Call: request.GetCall(), TimeoutMicros: timeout.Microseconds()}, r.Size()}
}

// tunnel is one validator's way to a laptop. Nothing here blocks a review but ask.
type tunnel struct {
	key     registrationKey
	enforce bool

	queue                  chan *call
	queuedBytes            atomic.Int64
	secrets, dropped, late atomic.Uint64
	// stalled is set from a call that got no reply until the laptop's next
	// frame, so that a frozen laptop delays one call and not every one.
	stalled atomic.Bool

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan *tunnelv1.Reply
}

func newTunnel(s *v1alpha1.Session) *tunnel {
	return &tunnel{
		key: targetOf(s), enforce: s.Spec.Tunnel.Enforce,
		queue: make(chan *call, maxQueuedCalls), waiting: map[uint64]chan *tunnelv1.Reply{},
	}
}

func (t *tunnel) offer(c *call) bool {
	// An empty queue takes a call of any size.
	if total := t.queuedBytes.Add(c.bytes); total <= maxQueuedBytes || total == c.bytes {
		select {
		case t.queue <- c:
			return true
		default:
		}
	}
	t.queuedBytes.Add(-c.bytes)
	t.dropped.Add(1)
	return false
}

func (t *tunnel) send(link *Link, c *call) error {
	defer t.queuedBytes.Add(-c.bytes)
	return link.Send(&tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_Call{Call: c.Call}})
}

// ask returns the laptop's verdict, if it reaches one within c's timeout.
func (t *tunnel) ask(ctx context.Context, gone <-chan struct{}, c *call) (verdict.Result, bool) {
	replies := make(chan *tunnelv1.Reply, 1)
	t.mu.Lock()
	t.lastID++
	c.Id = t.lastID
	t.waiting[c.Id] = replies
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.waiting, c.Id)
	}()
	if !t.offer(c) {
		return verdict.Result{}, false
	}

	timer := time.NewTimer(time.Duration(c.GetTimeoutMicros()) * time.Microsecond)
	defer timer.Stop()
	select {
	case reply := <-replies:
		result := backend.MutateResult(reply.GetResponse())
		result.Code = reply.GetCode()
		if t.key.phase != policy.Mutating {
			result.Patch = nil
		}
		return result, result.Failure == nil
	case <-timer.C:
		t.stalled.Store(true)
	case <-gone:
	case <-ctx.Done():
	}
	return verdict.Result{}, false
}

// heard takes note of any frame from the laptop. reply may be nil.
func (t *tunnel) heard(reply *tunnelv1.Reply) {
	t.stalled.Store(false)
	t.mu.Lock()
	defer t.mu.Unlock()
	if replies, ok := t.waiting[reply.GetId()]; ok {
		delete(t.waiting, reply.GetId())
		replies <- reply
	} else if reply != nil {
		t.late.Add(1)
	}
}

// takeWithheld returns nil when nothing was withheld, and for a nil t.
func (t *tunnel) takeWithheld() *tunnelv1.GatewayFrame {
	if t == nil {
		return nil
	}
	withheld := &tunnelv1.Withheld{Secrets: t.secrets.Swap(0), Dropped: t.dropped.Swap(0), Late: t.late.Swap(0)}
	if withheld.GetSecrets()+withheld.GetDropped()+withheld.GetLate() == 0 {
		return nil
	}
	return &tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_Withheld{Withheld: withheld}}
}
