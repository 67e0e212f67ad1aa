package engine

import (
	"cmp"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// The names of the engine's spans, and of their events.
const (
	SpanReview   = "usher.review"
	SpanCall     = "usher.call"
	EventOutcome = "usher.outcome"
	EventSkip    = "usher.skip"
)

const (
	attrPhase     = attribute.Key("usher.phase")
	attrID        = attribute.Key("usher.id")
	attrOwner     = attribute.Key("usher.owner")
	attrDecision  = attribute.Key("usher.decision")
	attrOperation = attribute.Key("usher.operation")
	attrResource  = attribute.Key("usher.resource")
	attrName      = attribute.Key("usher.name")
	attrDryRun    = attribute.Key("usher.dry_run")
	attrNamespace = attribute.Key("k8s.namespace.name")
	attrTenant    = attribute.Key("usher.tenant")
	attrValidator = attribute.Key("usher.validator")
	attrMode      = attribute.Key("usher.mode")
	attrOutcome   = attribute.Key("usher.outcome")
	attrReason    = attribute.Key("usher.reason")
)

// endSpan ends the review's span. It marks an error only when the gateway or a
// fail-closed validator failed: a denial is the system at work.
func (run *run) endSpan(record *decision.Record) {
	span := run.span
	defer span.End()
	if !span.IsRecording() {
		return
	}
	span.SetAttributes(
		attrPhase.String(record.Phase), attrID.String(record.ID), attrOwner.String(record.Owner),
		attrDecision.String(string(record.Decision)), attrOperation.String(record.Operation),
		attrResource.String(verdict.Clean(run.Review.ResourceName(), verdict.MaxTextLength)),
		attrNamespace.String(verdict.Clean(record.Namespace, verdict.MaxTextLength)),
		attrName.String(verdict.Clean(record.Name, verdict.MaxTextLength)), attrDryRun.Bool(record.DryRun),
	)
	for _, skip := range record.Skips {
		span.AddEvent(EventSkip, trace.WithAttributes(attrTenant.String(skip.Tenant), attrValidator.String(skip.Validator), attrReason.String(string(skip.Reason))))
	}
	for i := range record.Outcomes {
		o := &record.Outcomes[i]
		// One that never reached a backend may have no span of its own.
		if !o.Called && o.Error != nil {
			span.AddEvent(EventOutcome, trace.WithAttributes(outcomeAttributes(o, o.Validator)...))
		}
		if o.FailsClosed() {
			span.SetStatus(codes.Error, "a fail-closed validator failed")
		}
	}
	if run.Failure != nil {
		// These are the gateway's own words, which never quote the object.
		span.SetStatus(codes.Error, run.Failure.Message)
		span.SetAttributes(attrReason.String(string(run.Failure.Kind)))
	}
}

// endSpan gives the call's span the worst outcome of its batch, and an event for each.
func (c *call) endSpan(span trace.Span) {
	defer span.End()
	if !span.IsRecording() {
		return
	}
	outcomes := decision.RedactOutcomes(c.review, c.outcomes)
	worst := &outcomes[0]
	names := make([]string, len(outcomes))
	for i := range outcomes {
		o := &outcomes[i]
		if names[i] = o.Validator; severity(o.Result) > severity(worst.Result) {
			worst = o
		}
		span.AddEvent(EventOutcome, trace.WithAttributes(outcomeAttributes(o, o.Validator)...))
	}
	span.SetAttributes(outcomeAttributes(worst, strings.Join(names, ","))...)
	if worst.Error != nil {
		span.SetStatus(codes.Error, cmp.Or(worst.Error.Message, string(worst.Error.Kind)))
	}
}

func severity(r decision.Result) int {
	return slices.Index([]decision.Result{decision.NotApplicable, decision.Pass, decision.Deny, decision.Error}, r)
}

// outcomeAttributes gives as the reason a failure's kind, or the rules that a denial names.
func outcomeAttributes(o *decision.Outcome, validator string) []attribute.KeyValue {
	var reasons []string
	if o.Error != nil {
		reasons = []string{string(o.Error.Kind)}
	}
	for _, v := range o.Violations {
		if v.Rule != "" && !slices.Contains(reasons, v.Rule) {
			reasons = append(reasons, v.Rule)
		}
	}
	if len(reasons) == 0 && o.Result == decision.Deny {
		reasons = []string{"violation"}
	}
	attributes := []attribute.KeyValue{
		attrTenant.String(o.Tenant), attrValidator.String(validator), attrMode.String(string(o.Mode)), attrOutcome.String(string(o.Result)),
	}
	if len(reasons) > 0 {
		attributes = append(attributes, attrReason.String(strings.Join(reasons, ",")))
	}
	return attributes
}
