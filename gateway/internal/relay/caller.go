package relay

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// laptopShare is the part of a call's time that an enforcing laptop gets. The
// rest is the margin for handing in the deployed backend's answer.
const laptopShare = 0.8

// decidedByTunnel tells the requester that the verdict is not the deployed one's.
const decidedByTunnel = "decided through `usher dev --enforce`, not by the deployed backend"

// Caller returns deployed with the tunnels in front of it.
//
// The deployed backend always gets its call, at once and with its whole
// timeout, so it has an answer ready whatever becomes of the laptop.
func (r *Relay) Caller(deployed engine.Caller) engine.Caller {
	return &caller{relay: r, deployed: deployed}
}

type caller struct {
	relay    *Relay
	deployed engine.Caller
}

// tap is a validator of a batch that has a tunnel.
type tap struct {
	index int
	peer  *peer
	// asked is true when the laptop may decide, and decided when it has.
	asked, decided bool
	result         verdict.Result
}

func (c *caller) Validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	taps := c.relay.taps(r, batch...)
	if len(taps) == 0 {
		return c.deployed.Validate(ctx, r, batch)
	}
	return divert(ctx, r, batch, taps, func(ctx context.Context) ([]verdict.Result, error) {
		return c.deployed.Validate(ctx, r, batch)
	})
}

func (c *caller) Mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, error) {
	taps := c.relay.taps(r, v)
	if len(taps) == 0 {
		return c.deployed.Mutate(ctx, r, v)
	}
	results, err := divert(ctx, r, []*policy.Validator{v}, taps, func(ctx context.Context) ([]verdict.Result, error) {
		result, err := c.deployed.Mutate(ctx, r, v)
		return []verdict.Result{result}, err
	})
	if err != nil {
		return verdict.Result{}, err
	}
	return results[0], nil
}

// taps is the only way into a tunnel. It checks the grant and the expiry for
// each call, so that neither waits for the connection to be closed.
func (r *Relay) taps(rev *review.Review, batch ...*policy.Validator) (taps []tap) {
	tunnels := r.peers.Load().tunnels
	if len(tunnels) == 0 {
		return nil
	}
	for i, v := range batch {
		p := tunnels[registrationKey{v.Phase, v.Namespace, v.Name}]
		switch {
		case p == nil || p.ended.Load() != nil || !v.Tenant.Allow.Tunnel || !r.now().Before(p.grant.Load().session.ExpiresAt()):
		case rev.IsSecret():
			p.tunnel.secrets.Add(1)
		default:
			taps = append(taps, tap{index: i, peer: p, asked: p.tunnel.enforce && !p.tunnel.stalled.Load()})
		}
	}
	return taps
}

func divert(ctx context.Context, r *review.Review, batch []*policy.Validator, taps []tap,
	deployed func(context.Context) ([]verdict.Result, error),
) ([]verdict.Result, error) {
	var laptops sync.WaitGroup
	for i := range taps {
		if t := &taps[i]; t.asked {
			v := batch[t.index]
			left := v.Timeout
			if deadline, ok := ctx.Deadline(); ok {
				left = time.Until(deadline)
			}
			c := newCall(r, v, time.Duration(float64(left)*laptopShare))
			laptops.Go(func() { t.result, t.decided = t.peer.tunnel.ask(ctx, t.peer.done, c) })
		}
	}

	// Once laptops have decided the whole batch, a slow backend is not waited for.
	deployedCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	settled := make(chan int, 1)
	go func() {
		laptops.Wait()
		decided := 0
		for i := range taps {
			if taps[i].decided {
				decided++
			}
		}
		if decided == len(batch) {
			cancel()
		}
		settled <- decided
	}()
	results, err := deployed(deployedCtx)
	if err == nil && len(results) != len(batch) {
		err = &verdict.Failure{Kind: verdict.BadReply, Message: "the backend did not answer every call"}
	}
	decided := <-settled

	for i := range taps {
		if t := &taps[i]; !t.asked {
			c := newCall(r, batch[t.index], batch[t.index].Timeout)
			c.Deployed = pluginv1.Verdict_VERDICT_ERROR
			if err == nil {
				c.Deployed = resultToProto(verdict.Result{Verdict: results[t.index].Verdict}).GetVerdict()
			}
			t.peer.tunnel.offer(c)
		}
	}
	if decided == 0 {
		return results, err
	}
	if err != nil {
		results = failAll(len(batch), err)
	}
	for i := range taps {
		if t := &taps[i]; t.decided {
			t.result.Warnings = append([]string{decidedByTunnel}, t.result.Warnings...)
			results[t.index] = t.result
		}
	}
	return results, nil
}

func failAll(n int, err error) []verdict.Result {
	failure, ok := errors.AsType[*verdict.Failure](err)
	if !ok {
		failure = &verdict.Failure{Kind: verdict.Unavailable, Message: err.Error()}
	}
	results := make([]verdict.Result, n)
	for i := range results {
		results[i] = verdict.Failed(failure.Kind, "%s", failure.Message)
	}
	return results
}

func resultToProto(result verdict.Result) *pluginv1.Result {
	return backend.MutateResponse(nil, result).GetResult()
}
