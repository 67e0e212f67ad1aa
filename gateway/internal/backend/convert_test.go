package backend

import (
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/proto"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

func TestEveryFieldOfAReviewSurvivesTheWire(t *testing.T) {
	want := podReview("arena")
	want.SubResource, want.RequestSubResource = "status", "status"
	want.OldObject.Raw, want.NamespaceAnnotations = []byte(`{}`), map[string]string{"a": "b"}
	for field, value := range reflect.ValueOf(want.AdmissionRequest).Fields() {
		if value.IsZero() {
			t.Errorf("the test leaves %s out", field.Name)
		}
	}
	for _, want.Operation = range []admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect} {
		v := validator("games", "images", policy.Backend{})
		v.Params, v.ParamsDigest = []byte(`{"a":1}`), "digest"
		var sent pluginv1.ValidateRequest
		if err := proto.Unmarshal(must(proto.Marshal(ValidateRequest(want, []*policy.Validator{v}))), &sent); err != nil {
			t.Fatal(err)
		}
		if got := ReviewFromProto(sent.GetReview()); !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		v.Timeout = 0
		if got := ValidatorFromProto(sent.GetCalls()[0]); !reflect.DeepEqual(got, v) {
			t.Errorf("got  %+v\nwant %+v", got, v)
		}
	}
}

func TestResultsSurviveTheWire(t *testing.T) {
	want := []verdict.Result{
		{Verdict: verdict.Pass, Warnings: []string{"careful"}, AuditAnnotations: map[string]string{"a": "b"}},
		{Verdict: verdict.Deny, Truncated: true, Violations: []verdict.Violation{{Rule: "r", Message: "m", Field: "f", Fix: "x"}}},
		{Verdict: verdict.NotApplicable},
		verdict.Failed(verdict.PluginError, "100%% broken"),
		verdict.Failed(verdict.Timeout, "did not finish"),
	}
	calls := []*pluginv1.Call{{Id: 1}, {Id: 2}, {Id: 3}, {Id: 4}, {Id: 5}}
	response := &pluginv1.ValidateResponse{}
	for i, call := range calls {
		response.Results = append(response.Results, MutateResponse(call, want[i]).GetResult())
	}
	if diff := cmp.Diff(want, ValidateResults(response, len(calls))); diff != "" {
		t.Error(diff)
	}
}

func TestResultsAreMatchedByCallID(t *testing.T) {
	const pass, deny = pluginv1.Verdict_VERDICT_PASS, pluginv1.Verdict_VERDICT_DENY
	got := ValidateResults(&pluginv1.ValidateResponse{Results: []*pluginv1.Result{
		{CallId: 6, Verdict: deny}, {CallId: 1, Verdict: pass},
		{CallId: 0, Verdict: pass}, {CallId: 99, Verdict: pass},
		{CallId: 3, Verdict: deny}, {CallId: 3, Verdict: pass}, {CallId: 3, Verdict: pass},
		{CallId: 4}, {CallId: 5, Verdict: 77},
	}}, 6)
	if got[0].Verdict != verdict.Pass {
		t.Errorf("call 1: %+v", got[0])
	}
	wantFailure(t, got[1], verdict.BadReply, "no result")
	wantFailure(t, got[2], verdict.BadReply, "several results")
	wantFailure(t, got[3], verdict.BadReply, "no known verdict")
	wantFailure(t, got[4], verdict.BadReply, "no known verdict")
	if diff := cmp.Diff(verdict.Result{Verdict: verdict.Deny, Violations: []verdict.Violation{{Message: verdict.NoReason}}}, got[5]); diff != "" {
		t.Errorf("a nameless denial: %s", diff)
	}
}

func TestAPatchIsReadOnlyWithAPass(t *testing.T) {
	for id, v := range []pluginv1.Verdict{pluginv1.Verdict_VERDICT_PASS, pluginv1.Verdict_VERDICT_NOT_APPLICABLE} {
		if got := MutateResult(&pluginv1.MutateResponse{Result: &pluginv1.Result{CallId: uint32(id), Verdict: v}, Patch: []byte("[]")}); got.Patch != nil {
			t.Errorf("id %d and %s kept the patch", id, v)
		}
	}
	wantFailure(t, MutateResult(nil), verdict.BadReply, "no result")
}
