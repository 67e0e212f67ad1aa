package engine

import (
	"context"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// Report is all that happened in one review.
type Report struct {
	// ID is the trace id, or a random one of the same form when there is no trace.
	ID     string
	Phase  policy.Phase
	Review *review.Review
	// Owner is the team in whose namespace the request is, or empty.
	Owner string

	Start    time.Time
	Duration time.Duration
	// Overhead is the part of Duration that was not spent waiting for backends.
	Overhead time.Duration

	// Outcomes has those in mode Audit only for an Observer, or with WaitForAudit.
	Outcomes []verdict.Outcome
	// Skips are the validators whose rules cover the request and that did not
	// fire. An exempt one is among the Outcomes too.
	Skips    []policy.Skip
	Decision verdict.Decision
	// Object is the object after mutation.
	Object []byte
	// Failure is set when the gateway itself could not run the validators.
	Failure *verdict.Failure
}

// Observer sees each review once, after its last call has ended. Its context
// holds the review's span. It must not block, nor change the Report.
type Observer interface {
	Observe(ctx context.Context, report *Report)
}

// ObserverFunc adapts a function to an Observer.
type ObserverFunc func(ctx context.Context, report *Report)

// Observe calls f.
func (f ObserverFunc) Observe(ctx context.Context, report *Report) { f(ctx, report) }

// Observers returns an Observer that calls each of some in turn. It leaves out nil ones.
func Observers(some ...Observer) Observer {
	some = slices.DeleteFunc(slices.Clone(some), func(o Observer) bool { return o == nil })
	return ObserverFunc(func(ctx context.Context, report *Report) {
		for _, o := range some {
			o.Observe(ctx, report)
		}
	})
}
