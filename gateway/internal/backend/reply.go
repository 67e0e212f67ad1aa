package backend

import (
	"cmp"
	"strings"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// ValidateResults reads the reply to a ValidateRequest of n calls. It returns
// one result a call, in the batch's order, whatever the plugin sent.
func ValidateResults(response *pluginv1.ValidateResponse, n int) []verdict.Result {
	results := make([]verdict.Result, n)
	answered := make([]bool, n)
	for _, result := range response.GetResults() {
		switch i := int(result.GetCallId()) - 1; {
		case i < 0 || i >= n:
			// It answers no call. The call that it was meant for is missing below.
		case answered[i]:
			results[i] = verdict.Failed(verdict.BadReply, "the plugin sent several results for one call")
		default:
			results[i], answered[i] = resultFromProto(result), true
		}
	}
	for i := range results {
		if !answered[i] {
			results[i] = missingResult()
		}
	}
	return results
}

// MutateResult reads the reply to a MutateRequest.
func MutateResult(response *pluginv1.MutateResponse) verdict.Result {
	if response.GetResult().GetCallId() != 1 {
		return missingResult()
	}
	result := resultFromProto(response.GetResult())
	if result.Verdict == verdict.Pass && len(response.GetPatch()) > 0 {
		result.Patch = response.GetPatch()
	}
	return result
}

func missingResult() verdict.Result {
	return verdict.Failed(verdict.BadReply, "the plugin sent no result with this call's id")
}

func resultFromProto(in *pluginv1.Result) verdict.Result {
	var out verdict.Result
	switch in.GetVerdict() {
	case pluginv1.Verdict_VERDICT_PASS:
		out.Verdict = verdict.Pass
	case pluginv1.Verdict_VERDICT_NOT_APPLICABLE:
		out.Verdict = verdict.NotApplicable
	case pluginv1.Verdict_VERDICT_DENY:
		out.Verdict, out.Truncated = verdict.Deny, in.GetTruncated()
		out.Violations = make([]verdict.Violation, 0, max(1, len(in.GetViolations())))
		for _, v := range in.GetViolations() {
			out.Violations = append(out.Violations, verdict.Violation{
				Rule: v.GetRule(), Message: cmp.Or(v.GetMessage(), verdict.NoReason), Field: v.GetField(), Fix: v.GetFix(),
			})
		}
		if len(out.Violations) == 0 {
			out.Violations = append(out.Violations, verdict.Violation{Message: cmp.Or(in.GetError(), verdict.NoReason)})
		}
	case pluginv1.Verdict_VERDICT_ERROR:
		out = verdict.Failed(verdict.PluginError, "%s", cmp.Or(in.GetError(), "the plugin failed and did not say why"))
		if in.GetTimedOut() {
			out.Failure.Kind = verdict.Timeout
		}
	default:
		return verdict.Failed(verdict.BadReply, "the plugin's result has no known verdict")
	}
	out.Warnings, out.AuditAnnotations = in.GetWarnings(), in.GetAuditAnnotations()
	return out
}

// MutateResponse is the reply of a plugin that reached this result.
func MutateResponse(call *pluginv1.Call, in verdict.Result) *pluginv1.MutateResponse {
	out := &pluginv1.Result{
		CallId: call.GetId(), Warnings: in.Warnings, AuditAnnotations: in.AuditAnnotations, Truncated: in.Truncated,
		Verdict: pluginv1.Verdict(pluginv1.Verdict_value["VERDICT_"+strings.ToUpper(in.Verdict.String())]),
	}
	if in.Failure != nil {
		out.Error, out.TimedOut = in.Failure.Message, in.Failure.Kind == verdict.Timeout
	}
	for _, v := range in.Violations {
		out.Violations = append(out.Violations, &pluginv1.Violation{Rule: v.Rule, Message: v.Message, Field: v.Field, Fix: v.Fix})
	}
	return &pluginv1.MutateResponse{Result: out, Patch: in.Patch}
}
