package status

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// play adds x as a failure and any other character as a success.
func (w *recentCalls) play(calls string, now time.Time) *recentCalls {
	for _, call := range calls {
		if call == 'x' {
			w.add(&verdict.Failure{Kind: verdict.Timeout, Message: "too slow"}, now)
		} else {
			w.add(nil, now)
		}
	}
	return w
}

func degraded(from v1alpha1.RegistrationStatus, calls *recentCalls, replica string, now time.Time) v1alpha1.RegistrationStatus {
	degrade(&from, calls, replica, now)
	return from
}

func isDegraded(status v1alpha1.RegistrationStatus) metav1.ConditionStatus {
	return find(status.Conditions, v1alpha1.ConditionDegraded).Status
}

func well() v1alpha1.RegistrationStatus {
	return v1alpha1.RegistrationStatus{Conditions: []metav1.Condition{notDegraded()}}
}

func TestDegradedFollowsTheLastCalls(t *testing.T) {
	failing := degraded(well(), new(recentCalls).play("xxx", noon()), "a", noon())
	for _, c := range []struct {
		from  v1alpha1.RegistrationStatus
		calls string
		want  metav1.ConditionStatus
	}{
		{well(), "xx", metav1.ConditionFalse},
		{well(), "xxx", metav1.ConditionTrue},
		{well(), ".....xxxxx", metav1.ConditionFalse},
		{well(), "....................xxxxxx", metav1.ConditionTrue},
		{failing, "", metav1.ConditionTrue},
		{failing, "xxxxxxxxxx.......", metav1.ConditionTrue},
		{failing, "xxxxxxxxxx........", metav1.ConditionFalse},
	} {
		if got := degraded(c.from, new(recentCalls).play(c.calls, noon()), "a", noon()); isDegraded(got) != c.want {
			t.Errorf("from %s, after %q: %+v", isDegraded(c.from), c.calls, got)
		}
	}
}

func TestReplicasThatDisagreeDoNotFight(t *testing.T) {
	var failing, alsoFailing, healthy recentCalls
	current, writes, turns, now := well(), 0, 0, noon()
	second := func(failures bool) {
		now = now.Add(time.Second)
		healthy.play(".", now)
		if failures {
			failing.play("x", now)
			alsoFailing.play("x", now)
		}
		for i, w := range []*recentCalls{&healthy, &failing, &alsoFailing} {
			next := degraded(current, w, string(rune('a'+i)), now)
			if !same(next, current) {
				writes++
			}
			if isDegraded(next) != isDegraded(current) {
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
	if turns != 2 || isDegraded(current) != metav1.ConditionFalse {
		t.Errorf("afterwards it has turned %d times and is %+v", turns, current)
	}
}

func TestDryRunsCountForDegradedButNotForARollout(t *testing.T) {
	for dryRun, want := range map[bool]stepCount{true: {}, false: {calls: 1, bad: 1}} {
		var e Evidence
		if e.Add(nil, true, dryRun, noon()); e.step != want || e.recent.calls != 1 {
			t.Errorf("with dryRun %t the evidence is %+v", dryRun, e)
		}
	}
}
