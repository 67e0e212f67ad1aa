package harness

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Reply is a Plugin's answer to one call.
type Reply struct {
	// Result gets its call id filled in. Nil leaves the call unanswered.
	Result *pluginv1.Result
	// Patch is the JSON Patch of a mutation.
	Patch string
	// Err fails the whole RPC.
	Err error
}

// Behavior answers one call. The calls of a batch run concurrently.
type Behavior func(context.Context, Call) Reply

func always(result *pluginv1.Result, patch string) Behavior {
	return func(context.Context, Call) Reply { return Reply{Result: result, Patch: patch} }
}

// Pass passes, with any warnings.
func Pass(warnings ...string) Behavior {
	return always(&pluginv1.Result{Verdict: pluginv1.Verdict_VERDICT_PASS, Warnings: warnings}, "")
}

// Deny denies with one violation.
func Deny(field, message string) Behavior {
	return always(&pluginv1.Result{
		Verdict:    pluginv1.Verdict_VERDICT_DENY,
		Violations: []*pluginv1.Violation{{Rule: "scripted", Field: field, Message: message}},
	}, "")
}

// Patch passes with a JSON Patch.
func Patch(patch string) Behavior {
	return always(&pluginv1.Result{Verdict: pluginv1.Verdict_VERDICT_PASS}, patch)
}

// Error answers with the verdict ERROR.
func Error(message string) Behavior {
	return always(&pluginv1.Result{Verdict: pluginv1.Verdict_VERDICT_ERROR, Error: message}, "")
}

// Crash fails the whole RPC with the status INTERNAL.
func Crash(message string) Behavior {
	return func(context.Context, Call) Reply { return Reply{Err: status.Error(codes.Internal, message)} }
}

// Empty answers the RPC with no result for the call.
func Empty() Behavior { return always(nil, "") }

// Hang never answers.
func Hang() Behavior {
	return func(ctx context.Context, _ Call) Reply {
		<-ctx.Done()
		return Reply{Err: status.FromContextError(ctx.Err()).Err()}
	}
}
