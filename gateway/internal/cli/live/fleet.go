package live

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/relay"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// fleet holds a connection to every replica of the gateway. Each replica names
// the others, and the fleet dials until it has reached them all.
type fleet struct {
	cluster *cluster
	request request
	// receive gets each frame that is not about the connection itself. It is
	// called concurrently for different replicas, and must not block for long.
	receive func(from *replica, frame *tunnelv1.GatewayFrame)

	// ctx ends with the fleet, and its cause says why.
	ctx  context.Context
	stop context.CancelCauseFunc
	wg   sync.WaitGroup
	wake chan struct{}

	mu       sync.Mutex
	session  *session
	previous *session
	replicas map[string]*replica
	lastErr  error
}

// replica is one connection.
type replica struct {
	name string
	link *relay.Link
	// mark is the baggage value that this connection listens for.
	mark string
	gone chan struct{}
	// roster is guarded by the fleet's lock.
	roster []string
}

// coverage says how much of the gateway a fleet reaches.
type coverage struct {
	connected []*replica
	missing   []string
	// err is why the last attempt to connect failed.
	err error
}

func (c coverage) complete() bool { return len(c.connected) > 0 && len(c.missing) == 0 }

func (c coverage) String() string {
	if len(c.connected) == 0 {
		return "no gateway replica"
	}
	return fmt.Sprintf("%d of %d gateway replicas", len(c.connected), len(c.connected)+len(c.missing))
}

// gap names what is not reached, and why.
func (c coverage) gap() string {
	return fmt.Sprintf("cannot reach %s: %v", cmp.Or(strings.Join(c.missing, ", "), "the gateway"), cmp.Or(c.err, errors.New("no answer yet")))
}

// connect opens a session in the first of the namespaces that permits it, and
// returns once it reaches a replica. The caller must close the fleet.
func (c *cluster) connect(ctx context.Context, r request, namespaces []string, receive func(*replica, *tunnelv1.GatewayFrame)) (*fleet, error) {
	s, err := c.firstSession(ctx, r, namespaces)
	if err != nil {
		return nil, err
	}
	f := &fleet{cluster: c, request: r, receive: receive, session: s, replicas: map[string]*replica{}, wake: make(chan struct{}, 1)}
	f.ctx, f.stop = context.WithCancelCause(ctx)
	f.wg.Go(f.redial)
	f.wg.Go(f.renew)
	reach := f.await(c.wait, func(c coverage) bool { return len(c.connected) > 0 })
	if len(reach.connected) == 0 {
		err := cmp.Or(context.Cause(f.ctx), errors.New(reach.gap()))
		f.close()
		return nil, err
	}
	// A replica that was killed stays on the roster for a while.
	f.await(min(c.wait, 3*time.Second), coverage.complete)
	return f, nil
}

func (f *fleet) close() {
	f.stop(context.Canceled)
	f.wg.Wait()
	for _, s := range []*session{f.session, f.previous} {
		if s != nil {
			f.cluster.endSession(f.ctx, s)
		}
	}
}

func (f *fleet) coverage() coverage {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := coverage{connected: slices.Collect(maps.Values(f.replicas)), err: f.lastErr}
	for _, r := range c.connected {
		for _, name := range r.roster {
			if f.replicas[name] == nil {
				c.missing = append(c.missing, name)
			}
		}
	}
	slices.Sort(c.missing)
	c.missing = slices.Compact(c.missing)
	return c
}

// await returns the coverage once it is enough, or after limit.
func (f *fleet) await(limit time.Duration, enough func(coverage) bool) coverage {
	ctx, cancel := context.WithTimeout(f.ctx, limit)
	defer cancel()
	for {
		if c := f.coverage(); enough(c) || !pause(ctx, 5*time.Millisecond) {
			return c
		}
	}
}

func (f *fleet) current() *session {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.session
}

func (f *fleet) redial() {
	for attempt, misses := 0, 0; f.ctx.Err() == nil; {
		c := f.coverage()
		if c.complete() {
			select {
			case <-f.ctx.Done():
			case <-f.wake:
			}
			misses = 0
			continue
		}
		err := f.add(c, attempt)
		attempt++
		if isRefused(err) && len(c.connected) == 0 {
			f.stop(err)
		}
		f.mu.Lock()
		// A real failure says more than the luck of the draw.
		if !errors.Is(err, errHeld) || f.lastErr == nil {
			f.lastErr = err
		}
		f.mu.Unlock()
		// Drawing the last of n replicas at random takes n attempts on average.
		if misses++; err == nil {
			misses = 0
		} else if free := 4 * (len(c.connected) + len(c.missing)); misses > free {
			pause(f.ctx, min(time.Duration(misses-free)*25*time.Millisecond, time.Second))
		}
	}
}

func (f *fleet) add(c coverage, attempt int) error {
	var held []string
	for _, r := range c.connected {
		held = append(held, r.name)
	}
	s := f.current()
	link, err := f.cluster.dial(f.ctx, s, held, attempt)
	if err != nil {
		return err
	}
	release := context.AfterFunc(f.ctx, link.Close)
	var first tunnelv1.GatewayFrame
	if err := link.Receive(&first); err != nil || first.GetRoster() == nil {
		release()
		link.Close()
		if end := first.GetEnd(); end != nil {
			f.stop(refused("%s", end.GetMessage()))
		}
		return cmp.Or(err, errors.New("the gateway did not introduce itself"))
	}
	r := &replica{
		name: first.GetRoster().GetReplica(), roster: first.GetRoster().GetReplicas(),
		link: link, mark: tunnelv1.Mark(s.secret), gone: make(chan struct{}),
	}
	f.mu.Lock()
	if twin := f.replicas[r.name]; twin != nil {
		twin.link.Close()
	}
	f.replicas[r.name] = r
	f.mu.Unlock()
	f.wg.Go(func() {
		defer release()
		f.listen(r)
	})
	return nil
}

func (f *fleet) listen(r *replica) {
	defer func() {
		r.link.Close()
		f.mu.Lock()
		if f.replicas[r.name] == r {
			delete(f.replicas, r.name)
		}
		f.mu.Unlock()
		close(r.gone)
		f.nudge()
	}()
	for {
		frame := &tunnelv1.GatewayFrame{}
		if r.link.Receive(frame) != nil {
			return
		}
		switch kind := frame.GetKind().(type) {
		case *tunnelv1.GatewayFrame_End:
			f.stop(refused("the gateway ended the session: %s", kind.End.GetMessage()))
		case *tunnelv1.GatewayFrame_Roster:
			f.mu.Lock()
			r.roster = kind.Roster.GetReplicas()
			s := f.session
			f.mu.Unlock()
			f.nudge()
			renewal := &tunnelv1.Renewal{Session: s.Name, Secret: s.secret}
			// A link that fails also fails the next Receive, which may first bring an End.
			_ = r.link.Send(&tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Renewal{Renewal: renewal}})
		default:
			f.receive(r, frame)
		}
	}
}

func (f *fleet) nudge() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

// renew makes each next Session, which asks RBAC anew. The old one is left to
// expire, since a replica may not have moved on yet.
func (f *fleet) renew() {
	for pause(f.ctx, time.Second) {
		old := f.current()
		if time.Now().Before(old.renewAt) {
			continue
		}
		s, err := f.cluster.newSession(f.ctx, f.request, old.Namespace)
		if isRefused(err) {
			f.stop(err)
		}
		f.mu.Lock()
		if f.lastErr = err; err == nil {
			f.previous, f.session = old, s
		}
		f.mu.Unlock()
	}
}
