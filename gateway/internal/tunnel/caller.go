// Package tunnel sends a validator's calls to a plugin on a developer's laptop,
// for `usher dev`. Caller is the gateway's end, and Run the laptop's.
//
// The laptop gets a copy of each call, or in an enforcing tunnel it decides. The
// deployed backend always gets its call too, at once and with its whole timeout,
// so that there is an answer whatever becomes of the laptop. No Secret is sent.
//
// It may import session, backend, the engine and the pure packages.
package tunnel

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/session"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// decidedByTunnel tells the requester that the verdict is not the deployed one's.
const decidedByTunnel = "decided through `usher dev --enforce`, not by the deployed backend"

// Caller is an engine.Caller that puts the open tunnels in front of the deployed backends.
type Caller struct {
	deployed engine.Caller
	tunnels  *session.Service[*tunnel]
}

// NewCaller returns a Caller, and has it serve the server's Sessions for tunnels.
func NewCaller(server *session.Server, deployed engine.Caller) *Caller {
	c := &Caller{deployed: deployed}
	c.tunnels = session.Register(server, v1alpha1.PurposeTunnel, c.open)
	return c
}

// Validate returns the deployed backend's results, but for those that a laptop decides.
func (c *Caller) Validate(ctx context.Context, r *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	calls := c.laptopCalls(r, batch...)
	if len(calls) == 0 {
		return c.deployed.Validate(ctx, r, batch)
	}
	return callBoth(ctx, r, batch, calls, c.deployed.Validate)
}

// Mutate is as Validate, for a mutator.
func (c *Caller) Mutate(ctx context.Context, r *review.Review, v *policy.Validator) (verdict.Result, error) {
	calls := c.laptopCalls(r, v)
	if len(calls) == 0 {
		return c.deployed.Mutate(ctx, r, v)
	}
	results, err := callBoth(ctx, r, []*policy.Validator{v}, calls, func(ctx context.Context, _ *review.Review, _ []*policy.Validator) ([]verdict.Result, error) {
		result, err := c.deployed.Mutate(ctx, r, v)
		return []verdict.Result{result}, err
	})
	if err != nil {
		return verdict.Result{}, err
	}
	return results[0], nil
}

// laptopCall is the call of a validator that has a tunnel.
type laptopCall struct {
	// index is the validator's in its batch.
	index  int
	tunnel *tunnel
	// asked is true when the laptop may decide, and decided when it has.
	asked, decided bool
	result         verdict.Result
}

// laptopCalls is the only way into a tunnel. It checks the Tenant's grant and
// the Session's expiry for each call, so that neither waits for a heartbeat.
func (c *Caller) laptopCalls(r *review.Review, batch ...*policy.Validator) (calls []*laptopCall) {
	for i, v := range batch {
		switch t := c.find(target{v.Phase.Kind(), v.Namespace, v.Name}); {
		case t == nil || !v.Tenant.Allow.Tunnel:
		case r.IsSecret():
			t.secrets.Add(1)
		default:
			calls = append(calls, &laptopCall{index: i, tunnel: t, asked: t.enforce && !t.stalled.Load()})
		}
	}
	return calls
}

// callBoth calls the deployed backend and the laptops that may decide, side by
// side. Afterwards the other laptops get their copies.
func callBoth(ctx context.Context, r *review.Review, batch []*policy.Validator, calls []*laptopCall,
	deployed func(context.Context, *review.Review, []*policy.Validator) ([]verdict.Result, error),
) ([]verdict.Result, error) {
	deployedCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	var laptops sync.WaitGroup
	var decided atomic.Int64
	for _, c := range calls {
		if !c.asked {
			continue
		}
		laptops.Go(func() {
			c.result, c.decided = c.tunnel.ask(ctx, r, batch[c.index])
			// Once laptops have decided the whole batch, a slow backend is not waited for.
			if c.decided && decided.Add(1) == int64(len(batch)) {
				cancel()
			}
		})
	}
	results, err := deployed(deployedCtx, r, batch)
	if err == nil && len(results) != len(batch) {
		err = &verdict.Failure{Kind: verdict.BadReply, Message: "the backend did not answer every call"}
	}
	if err != nil {
		results = failAll(len(batch), err)
	}
	laptops.Wait()

	for _, c := range calls {
		if c.decided {
			c.result.Warnings = append([]string{decidedByTunnel}, c.result.Warnings...)
			results[c.index] = c.result
		} else if !c.asked {
			c.tunnel.mirror(r, batch[c.index], results[c.index].Verdict)
		}
	}
	if err != nil && decided.Load() == 0 {
		return nil, err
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
