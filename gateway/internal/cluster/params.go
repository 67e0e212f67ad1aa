package cluster

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/cluster/wake"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

const (
	// askTimeout bounds all of one round's questions to one tenant's backend,
	// so that no plugin can hold up a replica's start for longer.
	askTimeout     = 5 * time.Second
	askConcurrency = 4
	firstRetry     = time.Second
	lastRetry      = time.Minute
)

var errSilent = errors.New("the backend answers nobody")

type asker interface {
	CheckParams(context.Context, *policy.Validator) (policy.ParamCheck, error)
	Describe(context.Context, *policy.Validator) ([]*pluginv1.CheckInfo, error)
}

// Answer is what a plugin has said about a check and its parameters.
type Answer struct {
	policy.ParamCheck
	// Certain is false while the state is only assumed, for want of a reply.
	Certain bool
	// ReadsContainers is from the plugin's description of the check.
	ReadsContainers bool
}

// A lane is one tenant's questions to one backend.
type lane struct {
	tenant string
	gate   gateKey
}

type topic struct {
	tenant        string
	backend       policy.Backend
	phase         policy.Phase
	check, digest string
}

func topicOf(v *policy.Validator) topic {
	return topic{v.Tenant.Name, v.Backend, v.Phase, v.Check, v.ParamsDigest}
}

type question struct {
	validator *policy.Validator
	answer    Answer
	// awaited means that a spec is, or was, held back for the answer.
	awaited, asking bool
	settled         bool // never to be asked again
	due             time.Time
	retry           time.Duration
}

// questions asks plugins about parameters, off the path of compiling. Every
// replica asks about specs that are not accepted yet. The leader also asks
// about accepted ones, whose plugin may have been away when they were.
type questions struct {
	asker   asker
	changed func(recompile bool)
	work    wake.Signal

	mu      sync.Mutex
	all     map[topic]*question
	gates   map[gateKey]*gate
	leading bool
}

func (q *questions) answer(v *policy.Validator) Answer {
	q.mu.Lock()
	defer q.mu.Unlock()
	if known := q.all[topicOf(v)]; known != nil {
		return known.answer
	}
	return Answer{ParamCheck: policy.ParamCheck{State: policy.ParamsPending}}
}

// keep replaces the questions, and retains the answers to those that remain.
func (q *questions) keep(awaited, others []*policy.Validator) {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := make(map[topic]*question, len(q.all))
	for i, v := range slices.Concat(awaited, others) {
		key := topicOf(v)
		known := cmp.Or(all[key], q.all[key])
		if known == nil {
			known = &question{answer: Answer{ParamCheck: policy.ParamCheck{State: policy.ParamsPending}}}
		}
		if i < len(awaited) && !known.awaited && known.answer.State != policy.ParamsPending {
			q.changed(true) // The answer may have come in during the compile.
		}
		known.validator, known.awaited = v, known.awaited || i < len(awaited)
		all[key] = known
	}
	q.all = all
	q.work.Raise()
}

func (q *questions) lead(leading bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.leading = leading
	q.work.Raise()
}

// hurry brings the retries forward, for when a backend has come up.
func (q *questions) hurry() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, known := range q.all {
		if !known.answer.Certain && known.retry > firstRetry {
			known.due = known.due.Add(firstRetry - known.retry)
			known.retry = firstRetry
		}
	}
	q.work.Raise()
}

func (q *questions) run(ctx context.Context) {
	var asking sync.WaitGroup
	defer asking.Wait()
	for next := q.round(ctx, &asking); q.work.Wait(ctx, next); {
		next = q.round(ctx, &asking)
		// Each finished batch wakes this loop, and a round reads every question.
		wake.Pause(ctx, minPause)
	}
}

// round starts the questions that are due, and returns when the next one is.
func (q *questions) round(ctx context.Context, asking *sync.WaitGroup) (next time.Time) {
	q.mu.Lock()
	defer q.mu.Unlock()
	now := time.Now()
	lanes := map[lane][]*policy.Validator{}
	for key, known := range q.all {
		switch {
		case known.settled || known.asking || (!known.awaited && !q.leading):
		case known.due.After(now):
			next = wake.Earliest(next, known.due)
		default:
			known.asking = true
			l := lane{key.tenant, gateOf(known.validator, known.awaited)}
			lanes[l] = append(lanes[l], known.validator)
		}
	}
	for l, batch := range lanes {
		g := q.gates[l.gate]
		if g == nil {
			g = &gate{slots: make(chan struct{}, gateSlots)}
			q.gates[l.gate] = g
		}
		g.users++
		asking.Go(func() { q.ask(ctx, l.gate, g, batch) })
	}
	return next
}

// replies are a backend's to one batch.
type replies struct {
	params      []policy.ParamCheck
	errs        []error
	checks      []*pluginv1.CheckInfo
	describeErr error
}

func (q *questions) call(ctx context.Context, g *gate, batch []*policy.Validator) replies {
	r := replies{params: make([]policy.ParamCheck, len(batch)), errs: slices.Repeat([]error{errSilent}, len(batch)), describeErr: errSilent}
	if !g.enter(ctx) {
		return r
	}
	defer g.leave()
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	var calls errgroup.Group
	calls.SetLimit(askConcurrency)
	calls.Go(func() error {
		r.checks, r.describeErr = q.asker.Describe(ctx, batch[0])
		return nil
	})
	for i, v := range batch {
		calls.Go(func() error {
			if r.params[i], r.errs[i] = q.asker.CheckParams(ctx, v); r.errs[i] == nil {
				g.answered.Add(1)
			}
			return nil
		})
	}
	_ = calls.Wait() // Each call keeps its own error.
	return r
}

func (q *questions) ask(ctx context.Context, key gateKey, g *gate, batch []*policy.Validator) {
	r := q.call(ctx, g, batch)
	if ctx.Err() != nil {
		return
	}
	q.mu.Lock()
	if g.users--; g.users == 0 {
		delete(q.gates, key)
	}
	changed, recompile := false, false
	for i, v := range batch {
		known := q.all[topicOf(v)]
		if known == nil {
			continue
		}
		before := known.answer
		known.record(r.params[i], r.errs[i], time.Now())
		if r.describeErr == nil {
			known.answer.ReadsContainers = readsContainers(r.checks, v)
		}
		if known.answer != before {
			changed = true
			recompile = recompile || known.awaited || before.State == policy.ParamsBad || known.answer.State == policy.ParamsBad
		}
	}
	q.mu.Unlock()
	q.work.Raise()
	if changed {
		q.changed(recompile)
	}
}

// record takes a reply in. Only a yes is final: a refusal may come from the
// older version of a plugin that is being upgraded.
func (k *question) record(reply policy.ParamCheck, err error, now time.Time) {
	k.asking = false
	k.retry = min(max(2*k.retry, firstRetry), lastRetry)
	k.due = now.Add(k.retry)
	switch {
	case err == nil:
		k.answer.ParamCheck, k.answer.Certain = reply, true
		k.settled = reply.State == policy.ParamsGood
	case errors.Is(err, backend.ErrUnimplemented):
		k.answer.ParamCheck, k.answer.Certain = policy.ParamCheck{State: policy.ParamsGood}, true
	case !k.answer.Certain:
		k.answer.State = policy.ParamsUnchecked
	}
}

func readsContainers(checks []*pluginv1.CheckInfo, v *policy.Validator) bool {
	return slices.ContainsFunc(checks, func(c *pluginv1.CheckInfo) bool {
		return (c.GetName() == v.Check || (v.Check == "" && len(checks) == 1)) && c.GetReadsContainers()
	})
}
