package overview

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/session"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

func TestTrafficAddsUpAcrossReplicasAndAges(t *testing.T) {
	tally := func(n uint64, took time.Duration) []*tunnelv1.Tally {
		return []*tunnelv1.Tally{{Validator: "games/a", Calls: n, Latency: map[uint32]uint64{tunnelv1.Bucket(took): n}}}
	}
	var recent samples
	now := time.Unix(1000, 0)
	recent.add(now, tally(980, time.Millisecond))
	recent.add(now, tally(20, 300*time.Millisecond))
	sums, _ := recent.sum(now)
	if f := sums["games/a"]; f.PerSecond != 1000 || f.P99Seconds < 0.3 || f.P99Seconds > 0.3*1.19 {
		t.Errorf("two replicas in one second: %+v", f)
	}

	now = now.Add(windowLength)
	recent.add(now, tally(60, time.Millisecond))
	sums, _ = recent.sum(now)
	if f := sums["games/a"]; f.PerSecond != 2 || f.P99Seconds > 0.002 {
		t.Errorf("a window later: %+v", f)
	}
}

func TestATeamCountsThePlatformsValidatorOnlyInItsOwnNamespaces(t *testing.T) {
	w := &watcher{tallies: map[[2]string]*tunnelv1.Tally{}}
	count := func(owner string, o decision.Outcome) {
		o.Tenant, o.Validator = "platform", "a"
		w.count(decision.Viewer{Tenant: "games", Platform: []string{"platform"}}, &decision.Record{Owner: owner, Outcomes: []decision.Outcome{o}})
	}
	denial := decision.Outcome{Result: decision.Deny, Called: true, Duration: decision.Millis(time.Millisecond)}
	count("games", denial)
	count("shop", denial)
	count("games", decision.Outcome{Result: decision.Exempt})
	count("games", decision.Outcome{Result: decision.Error, Error: &decision.Failure{Kind: verdict.BreakerOpen}})

	want := []*tunnelv1.Tally{{
		Validator: "platform/a", Calls: 2, Denials: 1, Errors: 1, LastError: "BreakerOpen", Latency: map[uint32]uint64{tunnelv1.Bucket(time.Millisecond): 1},
	}}
	if diff := cmp.Diff(want, w.Heartbeat().GetFigures().GetTallies(), protocmp.Transform()); diff != "" {
		t.Error(diff)
	}
	if next := w.Heartbeat().GetFigures(); next == nil || len(next.GetTallies()) > 0 {
		t.Errorf("the next heartbeat has %v", next)
	}
}

func TestAValidatorThatTheUserCannotReadIsListedByItsTraffic(t *testing.T) {
	var recent samples
	now := time.Unix(1000, 0)
	recent.add(now, []*tunnelv1.Tally{{Validator: "games/busy", Calls: 2}, {Validator: "base/images", Calls: 3}})
	read := &Report{Validators: []Validator{{Tenant: "games", Name: "busy", Kind: "Validator"}, {Tenant: "games", Name: "idle", Kind: "Mutator"}}}
	got := read.withTraffic(&recent, session.Coverage{Missing: []string{"two"}}, now)
	want := []Validator{
		{Tenant: "base", Name: "images", Traffic: &Traffic{Calls: 3, PerSecond: 3}},
		{Tenant: "games", Name: "busy", Kind: "Validator", Traffic: &Traffic{Calls: 2, PerSecond: 2}},
		{Tenant: "games", Name: "idle", Kind: "Mutator", Traffic: &Traffic{}},
	}
	if diff := cmp.Diff(want, got.Validators); diff != "" {
		t.Error(diff)
	}
	if w := got.Watch; w.Seconds != 1 || w.Replicas == nil || w.Unreached[0] != "two" || read.Validators[0].Traffic != nil {
		t.Errorf("the window is %+v, and the original %+v", w, read)
	}
}
