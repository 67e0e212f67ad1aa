package acceptance

import (
	"encoding/json"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

func spec(check string) *v1alpha1.MutatorSpec {
	return &v1alpha1.MutatorSpec{ValidatorSpec: v1alpha1.ValidatorSpec{Check: check}}
}

// edited is at generation 2, with the check "new". Its status is of generation 1.
func edited() *Registration {
	r := &Registration{ObjectMeta: metav1.ObjectMeta{UID: "u", Generation: 2}, Spec: *spec("new")}
	r.Status.ObservedGeneration, r.Status.AcceptedSpec = 1, spec("old")
	return r
}

func TestEveryAnswerHasItsState(t *testing.T) {
	for name, c := range map[string]struct {
		fallback *Fallback
		want     map[Result]State
	}{
		"a new object":               {nil, map[Result]State{Waiting: Pending, NoReply: Accepted, ParamsGood: Accepted, ParamsBad: Refused}},
		"an edit of the parameters":  {&Fallback{}, map[Result]State{Waiting: Pending, NoReply: OnTrial, ParamsGood: Accepted, ParamsBad: Refused}},
		"an edit of something other": {&Fallback{SameParams: true}, map[Result]State{Waiting: Accepted, NoReply: Accepted, ParamsGood: Accepted, ParamsBad: Disputed}},
	} {
		for result, want := range c.want {
			facts := Facts{LastAccepted: spec("old"), Fallback: c.fallback, Answer: Answer{Result: result}}
			d := Decide(edited(), facts)
			if recorded := d.AcceptedSpec.Check == "new"; d.State != want || recorded != (want == Accepted || want == Disputed) || d.AwaitsBackend() == (want == Accepted) {
				t.Errorf("%s, with answer %d: %+v, want %s", name, result, d, want)
			}

			facts.Objection = &Objection{v1alpha1.ReasonInvalid, "no"}
			if d := Decide(edited(), facts); d.State != Refused || d.Reason != v1alpha1.ReasonInvalid || d.AcceptedSpec.Check != "old" || d.AwaitsBackend() {
				t.Errorf("%s, with answer %d and an objection: %+v", name, result, d)
			}
		}
	}
}

func TestARecordedDecisionStandsUntilTheBackendReplies(t *testing.T) {
	for _, first := range []Answer{{ParamsBad, "params.x: unknown; the last accepted spec is no part of this"}, {Result: NoReply}} {
		r, facts := edited(), Facts{LastAccepted: spec("old"), Fallback: &Fallback{}, Answer: first}
		before := Decide(r, facts)
		r.Status.ObservedGeneration, r.Status.ParamsAnswer = r.Generation, before.ParamsAnswer

		for _, silence := range []Result{Waiting, NoReply} {
			facts.Answer = Answer{Result: silence}
			if after := Decide(r, facts); after.State != before.State || after.Message != before.Message {
				t.Errorf("after a restart %+v became %+v", before, after)
			}
		}
		facts.Answer = Answer{Result: ParamsGood}
		if after := Decide(r, facts); after.State != Accepted || after.ParamsAnswer != nil {
			t.Errorf("after a yes: %+v", after)
		}
		r.Generation, facts.Answer = 3, Answer{}
		if after := Decide(r, facts); after.State != Pending {
			t.Errorf("the answer about one spec counted for the next: %+v", after)
		}
	}
}

func TestARefusalSaysWhatStaysInForce(t *testing.T) {
	for want, fallback := range map[string]*Fallback{
		"no": nil,
		"no; the last accepted spec (status.acceptedSpec) stays in force, as far as the Tenant permits it":                     {},
		"no; the last accepted spec (status.acceptedSpec) stays in force, as far as the Tenant permits it, and now fails open": {FailsOpen: true},
	} {
		if got := Decide(edited(), Facts{Fallback: fallback, Objection: &Objection{v1alpha1.ReasonNotGranted, "no"}}).Message; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStatusWithOnlyConditionsGetsItsTypedFields(t *testing.T) {
	read := func(accepted string, condition metav1.Condition) v1alpha1.MutatorStatus {
		condition.ObservedGeneration = 2
		v := &v1alpha1.Validator{ObjectMeta: metav1.ObjectMeta{Generation: 2}, Spec: spec("new").ValidatorSpec}
		v.Status.AcceptedSpec, v.Status.Conditions = &spec(accepted).ValidatorSpec, []metav1.Condition{condition}
		return OfValidator(v).Status
	}
	refused := read("old", metav1.Condition{Type: "Accepted", Reason: "InvalidParams", Message: "a: no; b: no; the last accepted spec (status.acceptedSpec) stays in force"})
	if got := refused.ParamsAnswer; got == nil || *got != (v1alpha1.ParamsAnswer{Result: v1alpha1.ParamsRefused, Message: "a: no; b: no"}) {
		t.Errorf("a refusal gave %+v", got)
	}
	accepted := metav1.Condition{Type: "Accepted", Reason: "Accepted"}
	if onTrial, plain := read("old", accepted).ParamsAnswer, read("new", accepted).ParamsAnswer; onTrial == nil || onTrial.Result != v1alpha1.ParamsUnanswered || plain != nil {
		t.Errorf("an edit on trial gave %+v, and an accepted spec %+v", onTrial, plain)
	}
	by := read("new", metav1.Condition{Type: "Degraded", Message: "7 of the last 10 calls failed on replica usher-1 as of 2027-03-01T12:00:00Z; the latest: timed out"}).DegradedBy
	if by == nil || by.Replica != "usher-1" || !by.Time.Time.Equal(time.Date(2027, 3, 1, 12, 0, 0, 0, time.UTC)) {
		t.Errorf("a Degraded condition gave %+v", by)
	}
	if by := read("new", metav1.Condition{Type: "Degraded", Message: "no replica has seen most of its recent calls fail"}).DegradedBy; by != nil {
		t.Errorf("a healthy one gave %+v", by)
	}
}

func TestASpecWithEmptyListsIsRecordedThoughStatusOmitsThem(t *testing.T) {
	var v v1alpha1.Validator
	if err := json.Unmarshal([]byte(`{"metadata": {"generation": 1},
		"spec": {"match": {"conditions": [], "namespaceSelector": {"matchLabels": {}}}},
		"status": {"acceptedSpec": {"match": {"namespaceSelector": {}}}, "conditions": [{"type": "Accepted", "reason": "Accepted", "observedGeneration": 1}]}}`), &v); err != nil {
		t.Fatal(err)
	}
	if r := OfValidator(&v); !r.SpecIsRecorded() || r.Status.ParamsAnswer != nil {
		t.Errorf("it reads as an edit on trial: %+v", r.Status)
	}
}
