package relay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// explain answers a Question. It calls no backend.
func (r *Relay) explain(ctx context.Context, p *peer, q *tunnelv1.Question) *tunnelv1.Explanation {
	answer := &tunnelv1.Explanation{}
	for _, a := range p.capture.take(ctx) {
		if a.sheet == nil {
			answer.Refused++
		} else {
			answer.Reviews = append(answer.Reviews, a.sheet.complete(ctx))
		}
	}

	snapshot, v := r.opts.Snapshot(), p.grant.Load().view
	claimed := review.New(admissionv1.AdmissionRequest{
		Operation: admissionv1.Operation(q.GetOperation()), Namespace: q.GetNamespace(), Name: q.GetName(),
		Resource: metav1.GroupVersionResource{Group: q.GetResource().GetGroup(), Version: q.GetResource().GetVersion(), Resource: q.GetResource().GetResource()},
	})
	if claimed.Namespaced() {
		// A namespace that does not exist reads like one of another team.
		if labels, _, err := r.opts.Namespaces.Lookup(ctx, claimed.Namespace); err == nil {
			claimed.SetNamespace(labels, nil)
		}
	}
	for _, phase := range []policy.Phase{policy.Mutating, policy.Validating} {
		s := newSheet(snapshot, v, phase, claimed, r.now())
		answer.Rules = append(answer.Rules, s.complete(ctx))
		answer.InScope = v.covers(s.owner, claimed.Namespace)
	}
	answer.Exempt = snapshot.Excluded(claimed)
	return answer
}

// sheet is what one view may see of one review. It keeps none of the objects,
// so a command that never collects it holds little memory.
type sheet struct {
	snapshot *policy.Snapshot
	view     view
	phase    policy.Phase
	// request has the review's names and namespace labels.
	request *review.Review
	owner   string
	at      time.Time
	frame   *tunnelv1.Phase
	rows    map[registrationKey]*tunnelv1.Row
}

func newSheet(snapshot *policy.Snapshot, v view, phase policy.Phase, r *review.Review, at time.Time) *sheet {
	s := &sheet{
		snapshot: snapshot, view: v, phase: phase, at: at, rows: map[registrationKey]*tunnelv1.Row{},
		frame: &tunnelv1.Phase{Mutating: phase == policy.Mutating, StartUnixMicros: at.UnixMicro()},
		request: review.New(admissionv1.AdmissionRequest{
			Operation: r.Operation, Resource: r.Resource, SubResource: r.SubResource, Namespace: r.Namespace, Name: r.Name,
		}),
	}
	s.request.SetNamespace(r.NamespaceLabels, nil)
	if owner := snapshot.OwnerOf(r); owner != nil {
		s.owner = owner.Name
	}
	return s
}

// row returns a new row for v, or nil if v has one or may not be seen.
func (s *sheet) row(v *policy.Validator) *tunnelv1.Row {
	key := registrationKey{v.Phase, v.Namespace, v.Name}
	if s.rows[key] != nil || !s.view.all && (v.Tenant == nil || !s.view.shows(v.Tenant.Name, s.owner, s.request.Namespace)) {
		return nil
	}
	s.rows[key] = &tunnelv1.Row{Validator: v.ID, Mode: string(v.Mode), FailurePolicy: string(v.FailurePolicy)}
	return s.rows[key]
}

func (s *sheet) owns(v *policy.Validator) bool { return s.view.all || v.Tenant.Name == s.view.tenant }

func (s *sheet) skip(skip *policy.Skip) {
	row := s.row(skip.Validator)
	if row == nil {
		return
	}
	row.Reason, row.Detail = string(skip.Reason), skip.Detail
	// These quote parts of the platform's spec that may name other teams.
	if !s.owns(skip.Validator) && skip.Reason == policy.SkipNamespaceSelector {
		row.Detail = "the namespace's labels do not match spec.match.namespaceSelector"
	} else if !s.owns(skip.Validator) && skip.Reason == policy.SkipNotAccepted {
		row.Detail = "it is not in force"
	}
}

// record takes what the engine really did.
func (s *sheet) record(report *decision.Report) {
	s.frame.ReviewId = report.ID
	if report.Failure != nil {
		s.frame.Failure = report.Failure.Message
	}
	for i := range report.Skips {
		s.skip(&report.Skips[i])
	}
	for i := range report.Outcomes {
		o := &report.Outcomes[i]
		v := s.snapshot.Validator(o.ID())
		if v == nil {
			continue
		}
		row := s.row(v)
		if row == nil {
			continue
		}
		row.Fired, row.Mode, row.FailurePolicy = o.Called, string(o.Mode), string(o.FailurePolicy)
		row.Result, row.DurationMicros, row.Patched = resultToProto(o.Result), o.Duration.Microseconds(), o.Patched
		row.Result.AuditAnnotations = nil
		if o.Failure != nil {
			row.Fired = o.Called && o.Failure.Kind != verdict.BreakerOpen
			row.Reason, row.Detail = o.Failure.Kind.Reason(), o.Failure.Message
		}
		row.Notes = append(outcomeNotes(v, o), s.expiredExemptions(v, report.Review)...)
	}
}

func outcomeNotes(v *policy.Validator, o *verdict.Outcome) (notes []string) {
	switch {
	case o.BreakGlass != "":
		notes = append(notes, "BreakGlass "+o.BreakGlass+" keeps it from blocking")
	case v.Mode == v1alpha1.ModeEnforce && o.Mode == v1alpha1.ModeWarn:
		notes = append(notes, "its rollout has not reached this namespace, so it only warns")
	case o.FailsOpen():
		notes = append(notes, "failurePolicy Ignore lets the request through")
	case o.FailsClosed():
		notes = append(notes, "failurePolicy Fail refuses the request")
	}
	if o.Excused > 0 {
		notes = append(notes, fmt.Sprintf("violations that the stored object already has are excused: %d", o.Excused))
	}
	if o.Patched {
		notes = append(notes, "changes "+strings.Join(o.PatchedPaths, ", "))
	}
	return notes
}

func (s *sheet) expiredExemptions(v *policy.Validator, r *review.Review) (notes []string) {
	for _, e := range s.snapshot.Exemptions {
		if e.Namespace == v.Namespace && e.Expired(s.at) && e.Reason != v1alpha1.ReasonInvalid &&
			(slices.Contains(e.Spec.Validators, v.Name) || slices.Contains(e.Spec.Validators, v.ID)) && e.Matches(r) {
			notes = append(notes, fmt.Sprintf("Exemption %s would apply, but it expired at %s", e.Name, e.Spec.ExpiresAt.UTC().Format(time.RFC3339)))
		}
	}
	return notes
}

// needsObject says whether a reason can be told only from the real request.
func (s *sheet) needsObject(reason policy.SkipReason) bool {
	return reason == policy.SkipNamespaceSelector && s.request.IsNamespace() || slices.Contains([]policy.SkipReason{
		policy.SkipFinalizers, policy.SkipObjectSelector, policy.SkipFields, policy.SkipCondition, policy.SkipExempt,
	}, reason)
}

// complete adds a row for every validator that has none, from the rules alone.
// One that the rules do not rule out gets no reason.
func (s *sheet) complete(ctx context.Context) *tunnelv1.Phase {
	plan := s.snapshot.Explain(ctx, s.phase, s.request, s.at)
	for i := range plan.Skips {
		if skip := &plan.Skips[i]; s.needsObject(skip.Reason) {
			s.row(skip.Validator)
		} else {
			s.skip(skip)
		}
	}
	for i := range plan.Steps {
		s.row(plan.Steps[i].Validator)
	}
	for _, g := range s.snapshot.Registrations {
		row := s.rows[registrationKey{g.Phase, g.Namespace, g.Name}]
		if row == nil {
			continue
		}
		if !g.Accepted() && g.InForce != nil && s.owns(g.InForce) {
			row.Notes = append(row.Notes, "an earlier spec is in force, because the latest is not accepted: "+g.Message)
		}
		s.frame.Rows = append(s.frame.Rows, row)
	}
	slices.SortStableFunc(s.frame.Rows, func(a, b *tunnelv1.Row) int { return cmp.Compare(a.GetValidator(), b.GetValidator()) })
	return s.frame
}
