package relay

import (
	"context"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const (
	// maxQuestionBytes bounds the frames of a connection that carries no patches.
	maxQuestionBytes = 256 << 10
	// requestsPerSecond bounds the frames that make the gateway work: Questions and Renewals.
	requestsPerSecond = 50
	// farewell is how long a command has to read why its session ended.
	farewell = 2 * time.Second
)

// peer is one command's connection. It has one of tunnel, capture and figures.
type peer struct {
	link  *Link
	grant atomic.Pointer[grant]

	tunnel  *tunnel
	capture *capture
	figures *figures

	// ended is set, and then done is closed, when the connection is to go.
	ended atomic.Pointer[string]
	done  chan struct{}
}

// end closes the connection. With a message, the command does not dial again.
func (p *peer) end(message string) {
	if p.ended.CompareAndSwap(nil, &message) {
		close(p.done)
	}
}

// ServeHTTP accepts a command's WebSocket. Until the secret is checked, a
// request costs one hash and one map lookup.
func (r *Relay) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if req.URL.Path != tunnelv1.Path {
		http.Error(w, "this gateway serves only "+tunnelv1.Path+": use an usher command of the gateway's version", http.StatusNotFound)
		return
	}
	key, secret := req.Header.Get(tunnelv1.SessionHeader), req.Header.Get(tunnelv1.SecretHeader)
	g, err := r.authenticate(req.Context(), key, secret)
	if err != nil {
		http.Error(w, err.Error(), statusOf(err))
		return
	}
	if slices.Contains(strings.Split(req.Header.Get(tunnelv1.HeldHeader), ","), r.opts.Replica) {
		http.Error(w, "already connected to this replica", http.StatusConflict)
		return
	}
	if !websocket.IsWebSocketUpgrade(req) {
		http.Error(w, "this route needs a WebSocket: check that each proxy on the way passes upgrades", http.StatusBadRequest)
		return
	}

	p, limit := &peer{done: make(chan struct{})}, int64(maxQuestionBytes)
	p.grant.Store(g)
	switch g.session.Spec.Purpose {
	case v1alpha1.PurposeTunnel:
		p.tunnel, limit = newTunnel(g.session), tunnelv1.MaxCommandFrameBytes
	case v1alpha1.PurposeExplain:
		p.capture = &capture{mark: tunnelv1.Mark(secret)}
	case v1alpha1.PurposeWatch:
		p.figures = &figures{}
	}
	if err := r.join(p); err != nil {
		http.Error(w, err.Error(), http.StatusTooManyRequests)
		return
	}
	defer r.leave(p)
	defer p.end("")
	socket, err := (&websocket.Upgrader{HandshakeTimeout: tunnelv1.Silence}).Upgrade(w, req, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	p.link = NewLink(socket, limit)

	log := r.opts.Logger.With("session", key, "purpose", g.session.Spec.Purpose, "tenant", g.view.tenant)
	if t := g.session.Spec.Tunnel; t != nil {
		log = log.With("validator", t.Name, "enforce", t.Enforce)
	}
	log.Info("a command connected")
	r.converse(context.WithoutCancel(req.Context()), p)
	log.Info("a command left", "reason", *p.ended.Load())
}

func statusOf(err error) int {
	if _, refused := errors.AsType[*refusal](err); refused {
		return http.StatusForbidden
	}
	if errors.Is(err, errUnauthenticated) {
		return http.StatusUnauthorized
	}
	return http.StatusServiceUnavailable
}

// converse returns when p has ended. It does no I/O itself, so that a command
// that stops reading cannot put off the checks of its Session.
func (r *Relay) converse(ctx context.Context, p *peer) {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	wg.Go(func() { r.speak(ctx, p) })
	wg.Go(func() { r.listen(ctx, p) })
	tick := time.NewTicker(tunnelv1.Heartbeat)
	defer tick.Stop()
	for p.ended.Load() == nil {
		select {
		case <-p.done:
		case <-r.stopping:
			p.end("")
		case <-tick.C:
			r.recheck(ctx, p)
			wg.Go(func() { r.roster.refresh(ctx, tunnelv1.Heartbeat) })
		}
	}
	cancel()
	if *p.ended.Load() == "" {
		p.link.Close()
	}
	defer time.AfterFunc(farewell, p.link.Close).Stop()
	wg.Wait()
	p.link.Close()
}

// recheck ends a connection whose Session is gone, expired or no longer permitted.
func (r *Relay) recheck(ctx context.Context, p *peer) {
	g := p.grant.Load()
	if !r.now().Before(g.session.ExpiresAt()) {
		// No message: a command that still has the right makes a new Session.
		p.end("")
		return
	}
	if s := r.session(g.session.Namespace + "/" + g.session.Name); s == nil || s.UID != g.session.UID {
		p.end("its Session " + g.session.Name + " was deleted")
		return
	}
	v, err := r.viewOf(ctx, g.session)
	if no, refused := errors.AsType[*refusal](err); refused {
		p.end(no.message)
	} else if err != nil {
		p.end("")
	} else {
		// It loses to a Renewal, which has just made the same checks.
		p.grant.CompareAndSwap(g, &grant{session: g.session, view: v})
	}
}

// speak sends heartbeats, figures and a tunnel's calls.
func (r *Relay) speak(ctx context.Context, p *peer) {
	var calls <-chan *call
	if p.tunnel != nil {
		calls = p.tunnel.queue
	}
	tick := time.NewTicker(tunnelv1.Heartbeat)
	defer tick.Stop()
	r.roster.refresh(ctx, 0)
	var err error
	if p.ended.Load() == nil {
		err = p.link.Send(r.roster.frame())
	}
	for err == nil && p.ended.Load() == nil {
		select {
		case <-p.done:
		case c := <-calls:
			err = p.tunnel.send(p.link, c)
		case <-tick.C:
			for _, frame := range []*tunnelv1.GatewayFrame{r.roster.frame(), p.figures.take(), p.tunnel.takeWithheld()} {
				if frame != nil && err == nil {
					err = p.link.Send(frame)
				}
			}
		}
	}
	p.end("")
	if message := *p.ended.Load(); message != "" {
		// The connection closes whether or not this arrives.
		_ = p.link.Send(&tunnelv1.GatewayFrame{Kind: &tunnelv1.GatewayFrame_End{End: &tunnelv1.End{Message: message}}})
	}
}

// listen reads the command's frames until the link fails.
func (r *Relay) listen(ctx context.Context, p *peer) {
	defer p.end("")
	limiter := rate.NewLimiter(requestsPerSecond, requestsPerSecond)
	for {
		var frame tunnelv1.CommandFrame
		if p.link.Receive(&frame) != nil {
			return
		}
		if p.tunnel != nil {
			p.tunnel.heard(frame.GetReply())
		}
		if renewal := frame.GetRenewal(); renewal != nil && limiter.Wait(ctx) == nil {
			r.renew(ctx, p, renewal)
		}
		if question := frame.GetQuestion(); question != nil && p.capture != nil && limiter.Wait(ctx) == nil {
			answer := &tunnelv1.GatewayFrame_Explanation{Explanation: r.explain(ctx, p, question)}
			if p.link.Send(&tunnelv1.GatewayFrame{Kind: answer}) != nil {
				return
			}
		}
	}
}

// renew moves p to a newer Session for the same thing. One that this replica
// has not seen yet changes nothing: the command repeats it with each heartbeat.
func (r *Relay) renew(ctx context.Context, p *peer, renewal *tunnelv1.Renewal) {
	held := p.grant.Load().session
	if renewal.GetSession() == held.Name {
		return
	}
	g, err := r.authenticate(ctx, held.Namespace+"/"+renewal.GetSession(), renewal.GetSecret())
	if err == nil && g.session.Spec.Purpose == held.Spec.Purpose && reflect.DeepEqual(g.session.Spec.Tunnel, held.Spec.Tunnel) {
		p.grant.Store(g)
	}
}
