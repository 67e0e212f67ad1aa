package explain

import (
	"slices"
	"testing"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func TestNotesSayWhatSoftenedAnOutcome(t *testing.T) {
	const enforce = v1alpha1.ModeEnforce
	passed, failed := verdict.Result{Verdict: verdict.Pass}, verdict.Failed(verdict.Timeout, "timed out")
	for want, o := range map[string]verdict.Outcome{
		"BreakGlass outage keeps it from blocking":                     {Mode: v1alpha1.ModeWarn, BreakGlass: "outage"},
		"its rollout has not reached this namespace, so it only warns": {Mode: v1alpha1.ModeWarn},
		"failurePolicy Ignore lets the request through":                {Mode: enforce, Result: failed, FailurePolicy: v1alpha1.FailurePolicyIgnore},
		"failurePolicy Fail refuses the request":                       {Mode: enforce, Result: failed, FailurePolicy: v1alpha1.FailurePolicyFail},
		"violations that the stored object already has are excused: 2": {Mode: enforce, Result: passed, Excused: 2},
		"changes /a, /b": {Mode: enforce, Result: passed, Patched: true, PatchedPaths: []string{"/a", "/b"}},
	} {
		if got := outcomeNotes(&policy.Validator{Mode: enforce}, &o); !slices.Equal(got, []string{want}) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
