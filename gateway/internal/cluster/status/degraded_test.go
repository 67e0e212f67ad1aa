package status

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cluster"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// calls plays x as a failure and any other character as a success.
func (w *window) play(calls string, now time.Time) *window {
	for _, call := range calls {
		if call == 'x' {
			w.add(&verdict.Failure{Kind: verdict.Timeout, Message: "too slow"}, now)
		} else {
			w.add(nil, now)
		}
	}
	return w
}

func TestDegradedFollowsTheLastCalls(t *testing.T) {
	degraded := degrade(notDegraded(), new(window).play("xxx", noon()), "a", noon())
	for _, c := range []struct {
		from  metav1.Condition
		calls string
		want  metav1.ConditionStatus
	}{
		{notDegraded(), "xx", metav1.ConditionFalse},
		{notDegraded(), "xxx", metav1.ConditionTrue},
		{notDegraded(), ".....xxxxx", metav1.ConditionFalse},
		{notDegraded(), "....................xxxxxx", metav1.ConditionTrue},
		{degraded, "", metav1.ConditionTrue},
		{degraded, "xxxxxxxxxx.......", metav1.ConditionTrue},
		{degraded, "xxxxxxxxxx........", metav1.ConditionFalse},
	} {
		if got := degrade(c.from, new(window).play(c.calls, noon()), "a", noon()); got.Status != c.want {
			t.Errorf("from %s, after %q: %+v", c.from.Status, c.calls, got)
		}
	}
}

func TestReplicasThatDisagreeDoNotFight(t *testing.T) {
	var failing, alsoFailing, healthy window
	current, writes, turns, now := notDegraded(), 0, 0, noon()
	second := func(failures bool) {
		now = now.Add(time.Second)
		healthy.play(".", now)
		if failures {
			failing.play("x", now)
			alsoFailing.play("x", now)
		}
		for i, w := range []*window{&healthy, &failing, &alsoFailing} {
			next := degrade(current, w, string(rune('a'+i)), now)
			if next != current {
				writes++
			}
			if next.Status != current.Status {
				turns++
			}
			current = next
		}
	}
	for range 300 {
		second(true)
	}
	if turns != 1 || writes > 1+int(300*time.Second/refreshAfter) {
		t.Errorf("in five minutes the condition turned %d times and was written %d times", turns, writes)
	}
	// The failing replicas get no more traffic, or are gone.
	for range 300 {
		second(false)
	}
	if turns != 2 || current.Status != metav1.ConditionFalse {
		t.Errorf("afterwards it has turned %d times and is %+v", turns, current)
	}
}

func TestTallyCountsOneVersionAndWithholdsSecrets(t *testing.T) {
	snapshot := policy.NewCompiler().Compile(policy.Config{
		Tenants: []*v1alpha1.Tenant{{ObjectMeta: metav1.ObjectMeta{Name: "t"}, Spec: v1alpha1.TenantSpec{RegistrationNamespaces: []string{"ns"}}}},
		Validators: []*v1alpha1.Validator{{
			ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "v"},
			Spec:       v1alpha1.ValidatorSpec{Check: "c", Match: v1alpha1.Match{Rules: []v1alpha1.Rule{rule("", "v1", "pods", "CREATE")}}},
		}},
	})
	var tally Tally
	sync := func(generation int64) evidence {
		version := cluster.Version{UID: "u", Generation: generation}
		tally.Sync(&cluster.View{Snapshot: snapshot, Objects: map[cluster.Key]cluster.Compiled{{Kind: cluster.Validator, Namespace: "ns", Name: "v"}: {Version: version}}})
		return tally.evidence(snapshot.Validator("t/v"), version)
	}
	sync(1)
	secret := &review.Review{}
	secret.Resource.Resource, secret.Kind.Kind = "secrets", "Secret"
	tally.Observe(t.Context(), (&decision.Report{Review: secret, Outcomes: []verdict.Outcome{
		{Tenant: "t", Name: "v", Result: verdict.Result{Verdict: verdict.Pass}},
		{Tenant: "t", Name: "v", Result: verdict.Result{Verdict: verdict.Deny}},
		{Tenant: "t", Name: "v", Result: verdict.Failed(verdict.PluginError, "cannot parse hunter2")},
		{Tenant: "t", Name: "v", Result: verdict.Failed(verdict.Cancelled, "gone")},
		{Tenant: "t", Name: "v", Result: verdict.Result{Verdict: verdict.NotApplicable}, Exemption: "e"},
		{Tenant: "t", Name: "deleted"},
	}}).Redact())
	if seen := sync(1); seen.step.calls != 3 || seen.step.bad != 2 || seen.window.failed() != 1 || strings.Contains(seen.window.failure.Message, "hunter2") {
		t.Errorf("counted %+v", seen)
	}
	if seen := sync(2); seen.step.calls != 0 || seen.window.calls != 0 {
		t.Errorf("a new generation starts with %+v", seen)
	}
}
