package control

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

const (
	// batchTimeout bounds all of one tenant's questions to one backend, so that no
	// plugin can hold up a replica's start for longer.
	batchTimeout  = 5 * time.Second
	callsPerBatch = 4
	// batchesPerBackend keeps hundreds of tenants' questions from reaching the stock
	// server at once, where they would crowd out its reviews and its probes.
	batchesPerBackend = 8
)

var errSilent = errors.New("the backend answers nobody")

// backends is the part of a backend.Pool that an Asker uses.
type backends interface {
	CheckParams(context.Context, *policy.Validator) (acceptance.Answer, error)
	Describe(context.Context, *policy.Validator) ([]*pluginv1.CheckInfo, error)
}

// batchResults has an answer or an error for each validator of a batch, and the
// backend's description of its checks.
type batchResults struct {
	answers     []acceptance.Answer
	errs        []error
	checks      []*pluginv1.CheckInfo
	describeErr error
}

func (r *batchResults) readsContainers(v *policy.Validator) bool {
	return slices.ContainsFunc(r.checks, func(c *pluginv1.CheckInfo) bool {
		return (c.GetName() == v.Check || (v.Check == "" && len(r.checks) == 1)) && c.GetReadsContainers()
	})
}

// askBatch asks about validators that share a tenant and a backend.
func askBatch(ctx context.Context, b backends, limit *backendLimit, batch []*policy.Validator) batchResults {
	r := batchResults{answers: make([]acceptance.Answer, len(batch)), errs: slices.Repeat([]error{errSilent}, len(batch)), describeErr: errSilent}
	if !limit.acquire(ctx) {
		return r
	}
	defer limit.release()
	ctx, cancel := context.WithTimeout(ctx, batchTimeout)
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(callsPerBatch)
	calls.Go(func() error {
		r.checks, r.describeErr = b.Describe(ctx, batch[0])
		return nil
	})
	for i, v := range batch {
		calls.Go(func() error {
			if r.answers[i], r.errs[i] = b.CheckParams(ctx, v); r.errs[i] == nil {
				limit.answered.Add(1)
			}
			return nil
		})
	}
	_ = calls.Wait() // Each call keeps its own error.
	return r
}

// sharedBackend is a server that several tenants may be asking. Awaited
// questions count apart, so that they never queue behind the thousands that a
// new leader has about the specs in force.
type sharedBackend struct {
	backend policy.Backend
	// platformStock tells the two stock servers apart.
	platformStock, awaited bool
}

func sharedBackendOf(v *policy.Validator, awaited bool) sharedBackend {
	shared := sharedBackend{v.Backend, v.Backend.Stock && v.Tenant.Cluster, awaited}
	if shared.backend.Address != "" {
		shared.backend.Namespace = ""
	}
	return shared
}

// backendLimit bounds the batches that ask one sharedBackend at once.
type backendLimit struct {
	slots    chan struct{}
	answered atomic.Int64
	// batches counts those that hold or want a slot. The Asker's mutex guards it.
	batches int
}

// acquire waits for a slot for as long as the backend keeps answering somebody.
// So a slow backend is asked everything, and a hung one costs one timeout in all.
func (l *backendLimit) acquire(ctx context.Context) bool {
	for {
		before, deadline := l.answered.Load(), time.Now().Add(batchTimeout)
		select {
		case l.slots <- struct{}{}:
			if l.answered.Load() == before && !time.Now().Before(deadline) {
				l.release() // The slot is free only because its last batch timed out.
				return false
			}
			return true
		case <-ctx.Done():
			return false
		case <-time.After(time.Until(deadline)):
			if l.answered.Load() == before {
				return false
			}
		}
	}
}

func (l *backendLimit) release() { <-l.slots }
