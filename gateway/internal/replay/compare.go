package replay

import (
	"context"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/record"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// replay runs one request through the candidate, and counts it in the report.
func (p *replayer) replay(ctx context.Context, e *record.Entry, at manifest.Position) {
	r, summary := p.review(e), &p.report.Summary
	summary.Requests++
	if e.Redacted || e.NoObject || r.Object.Raw == nil && r.Operation != admissionv1.Delete {
		if p.wanted(r) {
			if e.Redacted {
				summary.Redacted++
			} else {
				summary.WithoutObject++
			}
			return
		}
		// No validator of the candidate wants it, so an old denial is newly allowed.
		if e.Answer != decision.Denied {
			summary.Ignored++
			return
		}
	}
	summary.Replayed++
	var failures, denials, warnings []decision.Outcome
	var matched bool
	for _, report := range p.candidate.Admit(ctx, r) {
		for _, o := range report.Redact().Outcomes {
			switch matched = true; {
			case o.Error != nil:
				failures = append(failures, o)
			case o.Denies():
				denials = append(denials, o)
			case o.WouldDeny() && !slices.ContainsFunc(e.WarnedBy, func(id string) bool { return p.counterpart(id) == o.ID() }):
				warnings = append(warnings, o)
			}
		}
	}
	if matched {
		if p.matched++; e.NoOldObject {
			p.withoutOld++
		}
	}

	example := Example{Position: at, Time: e.Time, Operation: string(r.Operation), Resource: r.ResourceName(), Name: r.DisplayName(), User: r.UserInfo.Username}
	note := func(change Change, validator, message string) {
		example.Message = message
		p.report.add(Key{change, validator, r.Namespace}, example)
	}
	switch {
	case len(failures) > 0:
		summary.Undecided++
		for _, o := range failures {
			note(CouldNotRun, o.ID(), o.Error.Message)
		}
	case e.Answer == decision.Denied && len(denials) == 0:
		summary.NewlyAllowed++
		for _, id := range e.DeniedBy {
			note(NewlyAllowed, id, p.whyAllowed(id))
		}
	case e.Answer != decision.Denied:
		summary.NewlyDenied += min(len(denials), 1)
		summary.NewlyWarned += min(len(warnings), 1)
		for _, o := range denials {
			note(NewlyDenied, o.ID(), firstViolation(&o))
		}
		for _, o := range warnings {
			note(NewlyWarned, o.ID(), firstViolation(&o))
		}
	}
}

// wanted says whether the candidate's verdict could depend on the object.
func (p *replayer) wanted(r *review.Review) bool {
	g := p.candidate
	return g.Snapshot.Excluded(r) == "" &&
		len(g.Snapshot.Matcher(policy.Mutating, r, g.Now()).Candidates)+len(g.Snapshot.Matcher(policy.Validating, r, g.Now()).Candidates) > 0
}

// counterpart returns the candidate's name for a recorded validator. In a
// candidate with no Tenant, all validators belong to the local tenant.
func (p *replayer) counterpart(id string) string {
	if _, name, ok := strings.Cut(id, "/"); ok && p.candidate.Snapshot.Validator(id) == nil {
		return manifest.LocalTenant + "/" + name
	}
	return id
}

func (p *replayer) whyAllowed(id string) string {
	if p.candidate.Snapshot.Validator(p.counterpart(id)) == nil {
		return "it is not in the candidate"
	}
	return "it no longer denies this"
}

func firstViolation(o *decision.Outcome) string {
	if len(o.Violations) == 0 {
		return ""
	}
	return verdict.AtField(o.Violations[0].Field, o.Violations[0].Message)
}
