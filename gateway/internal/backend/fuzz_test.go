package backend

import (
	"encoding/json"
	"slices"
	"testing"

	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/proto"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

func wellFormed(t *testing.T, r verdict.Result) {
	t.Helper()
	nameless := slices.ContainsFunc(r.Violations, func(v verdict.Violation) bool { return v.Message == "" })
	if (r.Verdict == verdict.Error) != (r.Failure != nil) || (r.Verdict == verdict.Deny) != (len(r.Violations) > 0) ||
		nameless || r.Patch != nil && r.Verdict != verdict.Pass {
		t.Fatalf("ill-formed result %+v", r)
	}
}

func FuzzPluginReply(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte{0x0a, 0xff})
	f.Add(must(proto.Marshal(&pluginv1.ValidateResponse{Results: []*pluginv1.Result{
		{CallId: 1, Verdict: pluginv1.Verdict_VERDICT_PASS, Warnings: []string{"w"}, AuditAnnotations: map[string]string{"a": "b"}},
		{CallId: 2, Verdict: pluginv1.Verdict_VERDICT_DENY, Violations: []*pluginv1.Violation{{Field: "spec"}}},
		{CallId: 3, Verdict: pluginv1.Verdict_VERDICT_ERROR},
	}})))
	f.Add(must(proto.Marshal(MutateResponse(&pluginv1.Call{Id: 1}, verdict.Result{Verdict: verdict.Pass, Patch: []byte("[]")}))))
	f.Fuzz(func(t *testing.T, data []byte) {
		wire := mem.BufferSlice{mem.SliceBuffer(data)}
		if mutated := (&pluginv1.MutateResponse{}); newBoundedCodec().Unmarshal(wire, mutated) == nil {
			wellFormed(t, MutateResult(mutated))
		}
		response := &pluginv1.ValidateResponse{}
		counted := countItems(data, response.ProtoReflect().Descriptor())
		if newBoundedCodec().Unmarshal(wire, response) != nil {
			return
		}
		items, said := 0, map[int][]pluginv1.Verdict{}
		for _, r := range response.GetResults() {
			items += 1 + len(r.GetViolations()) + len(r.GetWarnings()) + len(r.GetAuditAnnotations())
			said[int(r.GetCallId())] = append(said[int(r.GetCallId())], r.GetVerdict())
		}
		if counted < items {
			t.Fatalf("counted %d items of %d", counted, items)
		}
		for i, r := range ValidateResults(response, 3) {
			wellFormed(t, r)
			if slices.Equal(said[i+1], []pluginv1.Verdict{pluginv1.Verdict_VERDICT_PASS}) != (r.Verdict == verdict.Pass) {
				t.Fatalf("the plugin said %v, and the result is %v", said[i+1], r.Verdict)
			}
		}
	})
}

func FuzzWebhookReply(f *testing.F) {
	f.Add([]byte(`<html>`), false)
	f.Add([]byte(reply(`"allowed":true,"patchType":"JSONPatch","patch":"W10=","warnings":["w"]`)), true)
	f.Add([]byte(reply(`"status":{"code":422,"message":"x is invalid: a: b","details":{"causes":[{"field":"a","message":"b"},{}]}}`)), false)
	f.Fuzz(func(t *testing.T, body []byte, mutating bool) {
		r := admissionResult(body, "uid-1", mutating)
		wellFormed(t, r)
		if r.Verdict != verdict.Error && !json.Valid(body) || r.Patch != nil && !mutating {
			t.Fatalf("%q gave %+v", body, r)
		}
		if other := admissionResult(body, "uid-2", mutating); r.Verdict != verdict.Error && other.Verdict != verdict.Error {
			t.Fatalf("%q answers two requests", body)
		}
	})
}
