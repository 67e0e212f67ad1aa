package status

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

func noon() time.Time { return time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC) }

func hourly(percents ...int32) *v1alpha1.Rollout {
	r := &v1alpha1.Rollout{HaltAbovePercent: new(int32(20))}
	for _, percent := range percents {
		r.Steps = append(r.Steps, v1alpha1.RolloutStep{Percent: percent, For: &metav1.Duration{Duration: time.Hour}})
	}
	return r
}

func TestRolloutTakesOneStepAtATime(t *testing.T) {
	spec := hourly(10, 50)
	var status *v1alpha1.RolloutStatus
	for _, c := range []struct {
		at, due time.Duration // a due of 0 is never
		percent int32
	}{
		{0, time.Hour, 10},
		{time.Hour - time.Nanosecond, time.Hour, 10},
		{100 * time.Hour, 101 * time.Hour, 50}, // The gateway was away.
		{101 * time.Hour, 0, 100},
		{200 * time.Hour, 0, 100},
	} {
		var due, want time.Time
		status, due = advance(spec, status, 1, noon().Add(c.at))
		if c.due > 0 {
			want = noon().Add(c.due)
		}
		if status.Percent != c.percent || !due.Equal(want) {
			t.Fatalf("after %s: %d%% until %s, want %d%% until %s", c.at, status.Percent, due, c.percent, want)
		}
	}
	if again, _ := advance(hourly(5, 50), status, 2, noon()); again.Step != 0 || again.Percent != 5 {
		t.Errorf("with other steps the rollout is %+v", again)
	}
}

func TestStepWithoutTimeStays(t *testing.T) {
	spec := &v1alpha1.Rollout{Steps: []v1alpha1.RolloutStep{{Percent: 30}}}
	status, _ := advance(spec, nil, 1, noon())
	if status, due := advance(spec, status, 1, noon().AddDate(1, 0, 0)); status.Percent != 30 || !due.IsZero() {
		t.Errorf("a year later: %+v, due %s", status, due)
	}
}

func TestHaltNeedsEnoughCallsOfThisStepAboveTheCeiling(t *testing.T) {
	spec := hourly(10, 50)
	running, _ := advance(spec, nil, 1, noon())
	complete := &v1alpha1.RolloutStatus{Revision: running.Revision, Step: 2, Percent: 100}
	for name, c := range map[string]struct {
		status *v1alpha1.RolloutStatus
		count  stepCount
		want   bool
	}{
		"above":         {running, stepCount{running.Revision, 0, 10, 3}, true},
		"at":            {running, stepCount{running.Revision, 0, 10, 2}, false},
		"too few calls": {running, stepCount{running.Revision, 0, 9, 9}, false},
		"another step":  {running, stepCount{running.Revision, 1, 10, 10}, false},
		"other steps":   {running, stepCount{"old", 0, 10, 10}, false},
		"complete":      {complete, stepCount{running.Revision, 2, 10, 10}, false},
	} {
		got := halt(spec, c.status, c.count, 1, "a")
		if got.Halted != c.want || got.Percent != c.status.Percent || c.status.Halted {
			t.Errorf("%s: %+v became %+v", name, c.status, got)
		}
	}
}

func TestHaltLastsUntilAnAcceptedEdit(t *testing.T) {
	spec := hourly(10, 50)
	status, _ := advance(spec, nil, 3, noon())
	count := stepCount{status.Revision, 0, 10, 10}
	status = halt(spec, status, count, 3, "first")
	if again := halt(spec, status, count, 3, "second"); !strings.Contains(again.Message, "first") {
		t.Errorf("a second replica rewrote the halt: %s", again.Message)
	}
	later := noon().Add(48 * time.Hour)
	for _, accepted := range []int64{3, 0} {
		if next, due := advance(spec, status, accepted, later); *next != *status || !due.IsZero() {
			t.Errorf("with generation %d accepted the halt became %+v", accepted, next)
		}
	}
	if next, due := advance(spec, status, 4, later); next.Halted || next.Percent != 10 || next.Message != "" || !due.Equal(later.Add(time.Hour)) {
		t.Errorf("after an edit: %+v, due %s", next, due)
	}
}
