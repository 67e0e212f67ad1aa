package engine_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/policy/policytest"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// quoting is a backend that quotes the object: in a denial, or for the check "fail" in an error.
type quoting struct{ engine.Caller }

func (quoting) Validate(_ context.Context, _ *review.Review, batch []*policy.Validator) ([]verdict.Result, error) {
	if batch[0].Check == "fail" {
		return nil, verdict.Failuref(verdict.PluginError, "hunter2")
	}
	return []verdict.Result{{Verdict: verdict.Deny, Violations: []verdict.Violation{{Rule: "hunter2", Message: "hunter2"}}}}, nil
}

func TestOnlyTheRequesterReadsWhatAPluginSaysOfASecret(t *testing.T) {
	for resource, secret := range map[string]bool{"secrets": true, "configmaps": false} {
		b := policytest.New(t)
		b.Tenant("platform", "scope: {cluster: true}, allow: {secrets: true}")
		match := `match: {rules: [{apiGroups: [""], apiVersions: [v1], resources: [` + resource + `], operations: [CREATE]}]}`
		b.Validator("platform/denies", match)
		b.Validator("platform/fails", "check: fail, mode: Audit, "+match)
		r := policytest.Request{}.Review()
		r.Resource.Resource = resource

		var record *decision.Record
		var whole *decision.Report
		spans := tracetest.NewSpanRecorder()
		e := engine.New(engine.Options{
			Caller: quoting{}, Tracer: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)).Tracer(""),
			Observer: engine.ObserverFunc(func(_ context.Context, r *decision.Record) { record = r }),
		})
		answer := e.Review(engine.WithRequester(t.Context(), func(r *decision.Report) { whole = r }), b.Compile(), policy.Validating, r)
		e.Close()

		if len(answer.Outcomes) != 1 || len(whole.Outcomes) != 2 || len(record.Outcomes) != 2 || len(spans.Ended()) != 3 {
			t.Fatalf("%s: want the audit everywhere but in the answer: %+v, %+v, %+v", resource, answer, whole, record)
		}
		wantText(t, answer.Decision.Message, "hunter2")
		wantText(t, whole.Outcomes[1].Failure.Message, "hunter2")
		if record.TraceID != spans.Ended()[0].SpanContext().TraceID().String() || record.ID != record.TraceID || !record.TraceSampled {
			t.Errorf("%s: the Record does not name its trace: %+v", resource, record)
		}
		kept := []any{record.Outcomes[0].Violations, record.Outcomes[1].Error}
		for _, span := range spans.Ended() {
			kept = append(kept, span.Status(), span.Attributes(), span.Events())
		}
		if evidence := fmt.Sprint(kept...); strings.Contains(evidence, "hunter2") == secret || !strings.Contains(evidence, "plugin_error") {
			t.Errorf("%s: %s", resource, evidence)
		}
	}
}
