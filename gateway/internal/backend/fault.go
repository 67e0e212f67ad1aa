package backend

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// evidence is what a call says about the health of its backend.
type evidence int

const (
	// answered: it replied, even if with a denial, an error or nonsense.
	answered evidence = iota
	// unreached: the call never got there.
	unreached
	// suspect: the call timed out or was dropped. One slow or poisonous object
	// does that to a healthy backend, so a probe decides.
	suspect
	// nothing: the caller went away.
	nothing
)

// fault is a call that failed as a whole.
type fault struct {
	failure  *verdict.Failure
	evidence evidence
}

func newFault(e evidence, kind verdict.Kind, format string, args ...any) *fault {
	return &fault{failure: verdict.Failuref(kind, format, args...), evidence: e}
}

// err keeps a nil fault from becoming a non-nil error.
func (f *fault) err() error {
	if f == nil {
		return nil
	}
	return f.failure
}

// FailureOf words the error of a gRPC call for the requester.
func FailureOf(ctx context.Context, err error, v *policy.Validator) *verdict.Failure {
	return rpcFault(ctx, err, v, true).failure
}

// rpcFault classifies the error of an RPC. sent is whether it got a stream.
func rpcFault(ctx context.Context, err error, v *policy.Validator, sent bool) *fault {
	if ctx.Err() != nil {
		return contextFault(ctx, v)
	}
	s := status.Convert(err)
	switch code, message := s.Code(), s.Message(); {
	case code == codes.DeadlineExceeded, errors.Is(err, context.DeadlineExceeded):
		return timeoutFault(v)
	case !sent && (code == codes.Unavailable || code == codes.Canceled):
		return unreachedFault(err)
	case code == codes.Unavailable:
		return newFault(suspect, verdict.Unavailable, "the backend dropped the call: %s", cause(err))
	case code == codes.ResourceExhausted && strings.Contains(message, fmt.Sprintf(" %d", MaxReplyBytes)) && strings.Contains(message, "larger than max"):
		// The gateway's limit is also gRPC's default for a server.
		return newFault(answered, verdict.BadReply, "the reply is above %d MiB, or the plugin accepts no request above that", MaxReplyBytes>>20)
	case code == codes.Internal && strings.Contains(message, "failed to unmarshal"):
		return newFault(answered, verdict.BadReply, "the reply cannot be read: %s", lastClause(message))
	case code == codes.Unimplemented:
		return newFault(answered, verdict.PluginError, "the backend does not serve this method of usher.plugin.v1: %s", message)
	default:
		return newFault(answered, verdict.PluginError, "%s (gRPC %s)", message, code)
	}
}

func contextFault(ctx context.Context, v *policy.Validator) *fault {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return timeoutFault(v)
	}
	return newFault(nothing, verdict.Cancelled, "the requester went away")
}

func timeoutFault(v *policy.Validator) *fault {
	if v.Timeout == 0 {
		return newFault(suspect, verdict.Timeout, "timed out")
	}
	return newFault(suspect, verdict.Timeout, "timed out after %s", v.Timeout)
}

func unreachedFault(err error) *fault {
	return newFault(unreached, verdict.Unavailable, "cannot reach the backend: %s", cause(err))
}

// cause cuts a transport error down to its last word. The layers around it
// name pod addresses and ports, which mean nothing to a requester and would
// rewrite a status at every probe. It matches text because gRPC flattens the
// errors of its dialer and of TLS into the message of a status.
func cause(err error) string {
	if status.Code(err) == codes.DeadlineExceeded {
		// Its text depends on which end saw the deadline first.
		return "no answer"
	}
	text := status.Convert(err).Message()
	for _, known := range []struct{ text, cause string }{
		{"connection refused", "connection refused"},
		{"no such host", "no such host"},
		{"no route to host", "no route to host"},
		{"network is unreachable", "network is unreachable"},
		{"no children to pick from", errNoEndpoints.Error()},
		{"unknown authority", "its certificate is not signed by the expected CA (see backend.tls)"},
		{"certificate has expired", "its certificate has expired or is not valid yet"},
		{"does not look like a TLS handshake", "it does not speak TLS (see backend.tls.mode)"},
		{"remote error: tls", "it refused the TLS handshake: " + lastClause(text)},
		{"x509:", "its certificate is wrong: " + lastClause(text)},
		{"server preface", "it closed the connection or does not speak gRPC (see backend.protocol and backend.tls.mode)"},
		{"keepalive ping", "it stopped answering"},
		{"i/o timeout", "no answer"},
		{"deadline exceeded", "no answer"},
		{"connection reset", "connection closed"},
		{"broken pipe", "connection closed"},
		{"EOF", "connection closed"},
		{"stream error", "stream reset"},
	} {
		if strings.Contains(text, known.text) {
			return known.cause
		}
	}
	return lastClause(text)
}

func lastClause(text string) string {
	if i := strings.LastIndex(text, ": "); i >= 0 {
		text = text[i+2:]
	}
	return verdict.Clean(strings.Trim(text, `"\`), 200)
}
