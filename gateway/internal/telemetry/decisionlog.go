package telemetry

import (
	"math/rand/v2"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// decisionSchema changes only when a field is removed or changes its meaning.
const decisionSchema = "usher.dev/decision/v1"

const (
	maxLoggedViolations = 10
	maxPooledLine       = 64 << 10
)

// decisionLog writes one line a review: who asked for what, and each outcome. It never reads an object.
type decisionLog struct {
	sink    *sink
	sample  float64
	replica string
	lines   sync.Pool
}

func newDecisionLog(sink *sink, sample float64, replica string) *decisionLog {
	return &decisionLog{sink: sink, sample: sample, replica: replica, lines: sync.Pool{New: func() any { return new(jsonLine) }}}
}

func (d *decisionLog) observe(r *engine.Report, span trace.SpanContext) {
	if d.sample < 1 && uneventful(r) && rand.Float64() >= d.sample { //nolint:gosec // Sampling needs no secrecy.
		return
	}
	l, _ := d.lines.Get().(*jsonLine)
	l.b = l.b[:0]
	d.encode(l, r, span)
	_, _ = d.sink.Write(l.b) // A sink never fails.
	if cap(l.b) <= maxPooledLine {
		d.lines.Put(l)
	}
}

// uneventful reports whether a review was allowed with nothing denied, failed or relaxed.
func uneventful(r *engine.Report) bool {
	for i := range r.Outcomes {
		o := &r.Outcomes[i]
		if o.Verdict == verdict.Deny || o.Verdict == verdict.Error || o.Exemption != "" || o.BreakGlass != "" || o.Excused > 0 {
			return false
		}
	}
	return r.Decision.Allowed && r.Failure == nil
}

func (d *decisionLog) encode(l *jsonLine, r *engine.Report, span trace.SpanContext) {
	req := r.Review
	l.open("", '{')
	l.text("schema", decisionSchema)
	l.time("time", r.Start)
	l.text("id", r.ID)
	if span.HasTraceID() {
		l.text("traceId", span.TraceID().String())
		l.flag("traceSampled", span.IsSampled())
	}
	l.text("replica", d.replica)
	l.text("phase", r.Phase.String())
	l.text("uid", string(req.UID))
	l.text("user", req.UserInfo.Username)
	l.text("operation", string(req.Operation))
	l.text("group", req.Resource.Group)
	l.text("version", req.Resource.Version)
	l.text("resource", req.Resource.Resource)
	l.text("subresource", req.SubResource)
	l.text("kind", req.Kind.Kind)
	l.text("namespace", req.Namespace)
	l.text("name", req.Name)
	l.flag("dryRun", req.DryRun != nil && *req.DryRun)
	l.text("owner", r.Owner)
	l.text("decision", r.Decision.Label())
	if !r.Decision.Allowed {
		l.number("code", int64(r.Decision.Code))
	}
	l.millis("durationMs", r.Duration)
	l.millis("overheadMs", r.Overhead)

	// Any text that a plugin or a CEL expression chose can quote the object, a rule's name
	// and a field path included.
	quotable := !req.IsSecret()
	l.flag("redacted", !quotable)
	encodeFailure(l, r.Failure, quotable)
	l.open("outcomes", '[')
	for i := range r.Outcomes {
		encodeOutcome(l, &r.Outcomes[i], quotable)
	}
	l.close(']')
	if len(r.Skips) > 0 {
		l.open("skips", '[')
		for i := range r.Skips {
			s := &r.Skips[i]
			l.open("", '{')
			l.text("tenant", s.Validator.Tenant.Name)
			l.text("validator", s.Validator.Name)
			l.text("reason", string(s.Reason))
			l.close('}')
		}
		l.close(']')
	}
	l.b = append(l.b, '}', '\n')
}

func encodeOutcome(l *jsonLine, o *verdict.Outcome, quotable bool) {
	l.open("", '{')
	l.text("tenant", o.Tenant)
	l.text("validator", o.Name)
	l.text("mode", string(o.Mode))
	l.text("result", o.Label())
	l.millis("durationMs", o.Duration)
	l.flag("blocked", o.Blocks())
	l.flag("patched", o.Patched)
	l.text("exemption", o.Exemption)
	l.text("breakGlass", o.BreakGlass)
	l.number("excused", int64(o.Excused))
	l.number("warningCount", int64(len(o.Warnings)))
	l.number("violationCount", int64(len(o.Violations)+o.Omitted))
	if quotable && len(o.Violations) > 0 {
		l.open("violations", '[')
		for _, v := range o.Violations[:min(len(o.Violations), maxLoggedViolations)] {
			l.open("", '{')
			l.text("rule", v.Rule)
			l.text("field", v.Field)
			l.text("message", v.Message)
			l.close('}')
		}
		l.close(']')
	}
	encodeFailure(l, o.Failure, quotable)
	l.close('}')
}

func encodeFailure(l *jsonLine, f *verdict.Failure, quotable bool) {
	if f == nil {
		return
	}
	l.open("error", '{')
	l.text("kind", string(f.Kind))
	if quotable {
		l.text("message", f.Message)
	}
	l.close('}')
}
