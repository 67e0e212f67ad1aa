package engine

import (
	"context"
	"slices"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// audit makes the calls in mode Audit without holding up the answer, and then
// publishes the review with their outcomes. A call that finds no room is not made.
func (run *run) audit(ctx context.Context, record *decision.Record) {
	var admitted []*call
	for _, c := range run.deferred {
		if err := run.reserve(ctx, c); err == nil {
			admitted = append(admitted, c)
		} else {
			c.fail(failureOf(ctx, err, verdict.Overloaded, run.Start))
		}
	}
	// The caller of Review reads the run's own Report meanwhile.
	report := run.Report
	report.Outcomes = slices.Clone(report.Outcomes)
	run.engine.audits.Go(func() {
		run.performAll(ctx, admitted)
		for _, c := range run.deferred {
			report.Outcomes = append(report.Outcomes, c.outcomes...)
			record.Outcomes = append(record.Outcomes, decision.RedactOutcomes(c.review, c.outcomes)...)
		}
		run.engine.publish(ctx, &report, record)
	})
}
