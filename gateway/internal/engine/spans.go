package engine

import (
	"slices"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"
	"k8s.io/utils/ptr"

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

// endReviewSpan marks an error only when the gateway or a fail-closed validator
// failed. A denial is the system at work.
func endReviewSpan(span trace.Span, report *Report) {
	defer span.End()
	if !span.IsRecording() {
		return
	}
	r := report.Review
	span.SetAttributes(
		attrPhase.String(report.Phase.String()), attrID.String(report.ID), attrOwner.String(report.Owner),
		attrDecision.String(report.Decision.Label()), attrOperation.String(string(r.Operation)),
		attrResource.String(verdict.Clean(r.ResourceName(), verdict.MaxTextLength)),
		attrNamespace.String(verdict.Clean(r.Namespace, verdict.MaxTextLength)),
		attrName.String(verdict.Clean(r.Name, verdict.MaxTextLength)), attrDryRun.Bool(ptr.Deref(r.DryRun, false)),
	)
	for _, skip := range report.Skips {
		v := skip.Validator
		span.AddEvent(EventSkip, trace.WithAttributes(attrTenant.String(v.Tenant.Name), attrValidator.String(v.Name), attrReason.String(string(skip.Reason))))
	}
	for i := range report.Outcomes {
		// Those that never reached a backend may have no span of their own.
		if o := &report.Outcomes[i]; !o.Called && o.Failure != nil {
			span.AddEvent(EventOutcome, trace.WithAttributes(outcomeAttributes(o, o.Name, r.IsSecret())...))
		}
	}
	switch {
	case report.Failure != nil:
		span.SetAttributes(attrReason.String(string(report.Failure.Kind)))
		span.SetStatus(codes.Error, report.Failure.Message)
	case slices.ContainsFunc(report.Outcomes, func(o verdict.Outcome) bool { return o.FailsClosed() }):
		span.SetStatus(codes.Error, "a fail-closed validator failed")
	}
}

// endCallSpan gives the span the worst outcome of its batch, and an event for each.
func endCallSpan(span trace.Span, c *call) {
	defer span.End()
	if !span.IsRecording() {
		return
	}
	secret := c.review.IsSecret()
	worst := &c.outcomes[0]
	names := make([]string, len(c.outcomes))
	for i := range c.outcomes {
		o := &c.outcomes[i]
		if names[i] = o.Name; severity(o.Verdict) > severity(worst.Verdict) {
			worst = o
		}
		span.AddEvent(EventOutcome, trace.WithAttributes(outcomeAttributes(o, o.Name, secret)...))
	}
	span.SetAttributes(outcomeAttributes(worst, strings.Join(names, ","), secret)...)
	if failure := worst.Failure; failure != nil && secret {
		span.SetStatus(codes.Error, string(failure.Kind))
	} else if failure != nil {
		span.SetStatus(codes.Error, failure.Message)
	}
}

func severity(v verdict.Verdict) int {
	return slices.Index([]verdict.Verdict{verdict.NotApplicable, verdict.Pass, verdict.Deny, verdict.Error}, v)
}

// outcomeAttributes gives as the reason a failure's kind, or the rules that a
// denial names. A plugin's words about a Secret could quote it, so they stay out.
func outcomeAttributes(o *verdict.Outcome, validator string, secret bool) []attribute.KeyValue {
	var reasons []string
	if o.Failure != nil {
		reasons = []string{string(o.Failure.Kind)}
	}
	for _, v := range o.Violations {
		if !secret && v.Rule != "" && !slices.Contains(reasons, v.Rule) {
			reasons = append(reasons, v.Rule)
		}
	}
	if len(reasons) == 0 && o.Verdict == verdict.Deny {
		reasons = []string{"violation"}
	}
	attributes := []attribute.KeyValue{
		attrTenant.String(o.Tenant), attrValidator.String(validator), attrMode.String(string(o.Mode)), attrOutcome.String(o.Label()),
	}
	if len(reasons) > 0 {
		attributes = append(attributes, attrReason.String(strings.Join(reasons, ",")))
	}
	return attributes
}
