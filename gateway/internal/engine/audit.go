package engine

import (
	"context"
	"slices"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// audit makes the deferred calls off the response path, and then reports the
// review with their outcomes. A call that finds no room is not made.
func (run *run) audit(ctx context.Context) {
	var admitted []*call
	for _, c := range run.deferred {
		if err := run.reserve(ctx, c); err == nil {
			admitted = append(admitted, c)
		} else {
			c.fail(failureOf(ctx, err, verdict.Overloaded, run.Start))
		}
	}
	report := run.Report
	report.Outcomes = slices.Clone(report.Outcomes)
	run.engine.audits.Go(func() {
		run.performAll(ctx, admitted)
		for _, c := range run.deferred {
			report.Outcomes = append(report.Outcomes, c.outcomes...)
		}
		run.engine.options.Observer.Observe(ctx, &report)
	})
}
