package statuswriter

import (
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

func TestTallyCountsOneVersionAndWithholdsSecrets(t *testing.T) {
	b := policytest.New(t)
	b.Tenant("t", "")
	v := b.Validator("t/v", "rollout: {steps: [{percent: 10}], haltAbovePercent: 50}, "+policytest.Pods)
	v.Status.Rollout = &v1alpha1.RolloutStatus{Revision: policy.RolloutRevision(v.Spec.Rollout), Percent: 10}

	var tally Tally
	statusAt := func(generation int64) v1alpha1.RegistrationStatus {
		v.Generation = generation
		snapshot, status := b.Compile(), v.Status.RegistrationStatus
		tally.Sync(snapshot)
		tally.evidence(snapshot.Compiled(v.UID)).Apply(&status, v.Spec.Rollout, "replica", time.Now())
		return status
	}
	statusAt(1)
	secret := policytest.Request{Resource: "/v1/secrets"}.Review()
	secret.Kind.Kind = "Secret"
	report := &decision.Report{Review: secret, Start: time.Now(), Outcomes: []verdict.Outcome{
		{Tenant: "t", Name: "v", Result: verdict.Result{Verdict: verdict.Pass}},
		{Tenant: "t", Name: "v", Result: verdict.Result{Verdict: verdict.Deny}},
		{Tenant: "t", Name: "v", Result: verdict.Failed(verdict.PluginError, "cannot parse hunter2")},
		{Tenant: "t", Name: "v", Result: verdict.Failed(verdict.PluginError, "cannot parse hunter2")},
		{Tenant: "t", Name: "v", Result: verdict.Failed(verdict.PluginError, "cannot parse hunter2")},
		{Tenant: "t", Name: "v", Result: verdict.Failed(verdict.Cancelled, "gone")},
		{Tenant: "t", Name: "v", Result: verdict.Result{Verdict: verdict.NotApplicable}, Exemption: "e"},
		{Tenant: "t", Name: "deleted"},
	}}
	tally.Observe(t.Context(), report.Redact())
	tally.Observe(t.Context(), report.Redact())
	if first, second := tally.called(), tally.called(); len(first) != 1 || first[0].Name != "v" || len(second) != 0 {
		t.Errorf("called were %v, and then %v", first, second)
	}

	status := statusAt(1)
	degraded := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDegraded)
	if degraded == nil || !strings.HasPrefix(degraded.Message, "6 of the last 10 calls") || !strings.Contains(degraded.Message, "withheld") || strings.Contains(degraded.Message, "hunter2") {
		t.Errorf("Degraded is %+v", degraded)
	}
	if !strings.Contains(status.Rollout.Message, "8 of this step's 10 calls") {
		t.Errorf("the rollout is %+v", status.Rollout)
	}
	if status := statusAt(2); len(status.Conditions) > 0 || status.Rollout.Halted {
		t.Errorf("a new generation starts with %+v", status)
	}
}
