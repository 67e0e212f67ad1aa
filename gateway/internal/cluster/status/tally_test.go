package status

import (
	"testing"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func TestDryRunsCountForDegradedButNotForARollout(t *testing.T) {
	for dryRun, want := range map[bool]stepCount{true: {}, false: {calls: 1, bad: 1}} {
		var tally Tally
		c := &counter{}
		tally.counters.Store(&map[validatorName]*counter{{}: c})
		report := &decision.Report{Review: &review.Review{}}
		report.Review.DryRun = &dryRun
		report.Outcomes = append(report.Outcomes, verdict.Outcome{})
		report.Outcomes[0].Verdict = verdict.Deny
		tally.Observe(t.Context(), report.Redact())
		if c.step != want || !c.fresh {
			t.Errorf("with dryRun %t the step is %+v, and fresh is %t", dryRun, c.step, c.fresh)
		}
	}
}
