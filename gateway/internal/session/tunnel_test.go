package session_test

import (
	"context"
	"testing"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/backend"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/session"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// denyAll plays a laptop.
func denyAll(link *session.Link) {
	for {
		call := next(link, (*tunnelv1.GatewayFrame).GetCall)
		if call == nil {
			return
		}
		reply := &tunnelv1.Reply{Id: call.GetId(), Response: backend.MutateResponse(call.GetCall(), verdict.Result{Verdict: verdict.Deny})}
		_ = link.Send(&tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Reply{Reply: reply}})
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return ctx
}

func TestALaptopDecidesOnlyForItsOwnValidator(t *testing.T) {
	f := newFixture(t)
	go denyAll(f.connect(t, "games-policy", "s", tunnelTo("b", true)))
	r := configMap("games", 0)

	results, err := f.caller(passing).Validate(patient(t), r, f.batch("games/a", "games/b"))
	if err != nil || results[0].Verdict != verdict.Pass || results[1].Verdict != verdict.Deny {
		t.Errorf("in a batch: %+v, %v", results, err)
	}
	if results, err = f.caller(passing).Validate(patient(t), r, f.batch("shop/b")); err != nil || results[0].Verdict != verdict.Pass {
		t.Errorf("another tenant's validator of that name: %+v, %v", results, err)
	}

	dead := backendFunc(func(context.Context) (verdict.Verdict, error) {
		return 0, verdict.Failuref(verdict.BreakerOpen, "open")
	})
	results, err = f.caller(dead).Validate(patient(t), r, f.batch("games/a", "games/b"))
	if err != nil || results[0].Failure.Kind != verdict.BreakerOpen || results[1].Verdict != verdict.Deny {
		t.Errorf("with the deployed backend dead: %+v, %v", results, err)
	}

	hanging := backendFunc(func(ctx context.Context) (verdict.Verdict, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	})
	ctx := patient(t)
	if results, err = f.caller(hanging).Validate(ctx, r, f.batch("games/b")); err != nil || results[0].Verdict != verdict.Deny || ctx.Err() != nil {
		t.Errorf("with the deployed backend hanging: %+v, %v, %v", results, err, ctx.Err())
	}
}

func TestATunnelClosesAtTheNextCall(t *testing.T) {
	for name, lose := range map[string]func(*fixture){
		"when the grant is taken away": func(f *fixture) { f.compile(false) },
		"when its Session expires":     func(f *fixture) { f.skew.Store(int64(time.Hour)) },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			go denyAll(f.connect(t, "games-policy", "s", tunnelTo("a", true)))
			lose(f)
			if results, err := f.caller(passing).Validate(patient(t), configMap("games", 0), f.batch("games/a")); err != nil || results[0].Verdict != verdict.Pass {
				t.Errorf("got %+v, %v", results, err)
			}
		})
	}
}

func TestAFrozenLaptopIsWaitedForOnce(t *testing.T) {
	f := newFixture(t)
	link := f.connect(t, "games-policy", "s", tunnelTo("a", true))
	short, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	for _, ctx := range []context.Context{short, patient(t)} {
		if results, err := f.caller(passing).Validate(ctx, configMap("games", 0), f.batch("games/a")); err != nil || results[0].Verdict != verdict.Pass {
			t.Fatalf("got %+v, %v", results, err)
		}
	}
	first, second := next(link, (*tunnelv1.GatewayFrame).GetCall), next(link, (*tunnelv1.GatewayFrame).GetCall)
	if first.GetId() == 0 || second == nil || second.GetId() != 0 {
		t.Errorf("want a question and then a copy, got %v and %v", first, second)
	}
	if err := link.Send(&tunnelv1.CommandFrame{Kind: &tunnelv1.CommandFrame_Reply{Reply: &tunnelv1.Reply{Id: first.GetId()}}}); err != nil {
		t.Fatal(err)
	}
	if withheld := next(link, (*tunnelv1.GatewayFrame).GetWithheld); withheld.GetLate() != 1 {
		t.Errorf("the laptop was not told that its answer came too late: %v", withheld)
	}
}

func TestAMirrorThatNobodyReadsHoldsBoundedMemory(t *testing.T) {
	f := newFixture(t)
	link := f.connect(t, "games-policy", "s", tunnelTo("a", false))
	conn := f.Conns(v1alpha1.PurposeTunnel)[0]
	large := configMap("games", 1<<20)
	for range 200 {
		if _, err := f.caller(passing).Validate(t.Context(), large, f.batch("games/a")); err != nil {
			t.Fatal(err)
		}
		if held := conn.QueuedBytes(); held > session.MaxQueuedBytes {
			t.Fatalf("%d bytes are queued", held)
		}
	}
	if withheld := next(link, (*tunnelv1.GatewayFrame).GetWithheld); withheld.GetDropped() == 0 {
		t.Errorf("the laptop was not told of the dropped calls: %v", withheld)
	}
}

func TestWithNobodyConnectedAReviewAllocatesNothing(t *testing.T) {
	f := newFixture(t)
	r, mutator := configMap("games", 0), f.batch("games/a")[0]
	caller, record := f.caller(passing), (&decision.Report{Review: r}).Redact()
	if n := testing.AllocsPerRun(100, func() {
		_, _ = caller.Mutate(t.Context(), r, mutator)
		f.counter.Observe(t.Context(), record)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

// BenchmarkReview compares a review without the services, with idle ones, and
// with a command connected.
func BenchmarkReview(b *testing.B) {
	for _, name := range []string{"bare", "idle", "watched", "mirrored"} {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b)
			options := engine.Options{Caller: f.caller(passing), Observer: f.counter}
			switch name {
			case "bare":
				options = engine.Options{Caller: passing}
			case "watched":
				f.connect(b, "games-policy", "s", v1alpha1.SessionSpec{Purpose: v1alpha1.PurposeWatch})
			case "mirrored":
				f.connect(b, "games-policy", "s", tunnelTo("a", false))
			}
			e, r := engine.New(options), configMap("games", 2048)
			b.ReportAllocs()
			for b.Loop() {
				e.Review(b.Context(), f.snapshot.Load(), policy.Validating, r)
			}
		})
	}
}
