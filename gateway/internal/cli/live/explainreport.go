package live

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

// The decisions.
const (
	allowed   = "allowed"
	denied    = "denied"
	undecided = "undecided"
)

// reasonNotCalled is for a validator whose rules cover a request that never reached it.
const reasonNotCalled = "NotCalled"

// explainReport is the output of `usher explain -o json`.
type explainReport struct {
	APIVersion string         `json:"apiVersion"`
	Kind       string         `json:"kind"`
	Objects    []objectReport `json:"objects"`
}

type objectReport struct {
	manifest.Position
	Operation string `json:"operation,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
	// Decision is the API server's, and Message and Warnings are its words.
	Decision string   `json:"decision"`
	Message  string   `json:"message,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// GatewayCalled is false when the API server made no call in either phase.
	GatewayCalled bool        `json:"gatewayCalled"`
	ReviewIDs     []string    `json:"reviewIDs,omitempty"`
	Notes         []string    `json:"notes,omitempty"`
	Validators    []rowReport `json:"validators"`

	// unsure is true when a call may have gone to a replica that did not answer.
	unsure bool
}

type rowReport struct {
	Validator     string `json:"validator"`
	Kind          string `json:"kind"`
	Fired         bool   `json:"fired"`
	Reason        string `json:"reason,omitempty"`
	Detail        string `json:"detail,omitempty"`
	Mode          string `json:"mode,omitempty"`
	FailurePolicy string `json:"failurePolicy,omitempty"`
	resultReport
	Patched         bool     `json:"patched,omitempty"`
	DurationSeconds float64  `json:"durationSeconds,omitempty"`
	Notes           []string `json:"notes,omitempty"`
}

func (o *objectReport) exit() command.Exit {
	switch {
	case o.Decision == undecided || o.unsure:
		return command.Undecided
	case o.Decision == denied:
		return command.Negative
	default:
		return 0
	}
}

// fill puts the API server's answer and the replicas' together.
func (o *objectReport) fill(w *write, sendErr error, warnings []string, answers []*tunnelv1.Explanation, heardAll bool) {
	*o = objectReport{
		Position: o.Position, Kind: o.Kind, Name: o.Name, Operation: w.question.GetOperation(), Namespace: w.namespace,
		Decision: allowed, Warnings: warnings, Validators: []rowReport{},
	}
	if sendErr != nil {
		o.Decision, o.Message = undecided, sendErr.Error()
		if status, ok := errors.AsType[*apierrors.StatusError](sendErr); ok && status.ErrStatus.Code < http.StatusInternalServerError &&
			status.ErrStatus.Code != http.StatusTooManyRequests && !apierrors.IsNotFound(sendErr) {
			o.Decision = denied
		}
	}
	var reviews []*tunnelv1.Phase
	var refusedCalls uint32
	for _, a := range answers {
		reviews, refusedCalls = append(reviews, a.GetReviews()...), refusedCalls+a.GetRefused()
	}
	slices.SortStableFunc(reviews, func(a, b *tunnelv1.Phase) int { return cmp.Compare(a.GetStartUnixMicros(), b.GetStartUnixMicros()) })
	o.GatewayCalled = len(reviews) > 0 || refusedCalls > 0

	why := "its rules cover this request, but the API server made no call: check its Programmed condition, and with `usher doctor` that the API server can reach the gateway"
	switch {
	case refusedCalls > 0:
		why = "the gateway refused the API server's call without a review: see the gateway's log, and --client-ca"
	case !heardAll:
		why = "its rules cover this request, but the call may have gone to a replica that did not answer"
	case sendErr != nil:
		why = "its rules cover this request, but the request was refused before it got this far"
	}
	covered := false
	for _, rules := range answers[0].GetRules() {
		// The first round of mutation has the patches. A repeat only confirms them.
		phase := rules
		if i := slices.IndexFunc(reviews, func(r *tunnelv1.Phase) bool { return r.GetMutating() == rules.GetMutating() }); i >= 0 {
			phase = reviews[i]
			o.ReviewIDs = distinct(append(o.ReviewIDs, phase.GetReviewId())...)
			if failure := phase.GetFailure(); failure != "" {
				o.Notes = append(o.Notes, "The gateway failed: "+failure+".")
			}
		}
		for _, row := range phase.GetRows() {
			r := reportRow(phase, row)
			switch {
			case r.Fired || r.Reason != "":
			case phase == rules:
				r.Reason, r.Detail, covered = reasonNotCalled, why, true
			default:
				r.Reason, r.Detail = reasonNotCalled, cmp.Or(phase.GetFailure(), "it changed during the review: try again")
			}
			o.Validators = append(o.Validators, r)
		}
	}
	o.unsure = covered && !heardAll
	o.annotate(w, answers[0], covered)
}

func (o *objectReport) annotate(w *write, answer *tunnelv1.Explanation, covered bool) {
	switch {
	case o.GatewayCalled || o.unsure:
	case o.Decision != allowed:
		o.Notes = append(o.Notes, "The API server never called the gateway: the request failed before that.")
	case answer.GetExempt() != "":
		o.Notes = append(o.Notes, "The API server never called the gateway: "+answer.GetExempt()+".")
	case covered:
		o.Notes = append(o.Notes, "The API server never called the gateway, although rules cover this request.")
	default:
		o.Notes = append(o.Notes, "The API server never called the gateway: no rule in force covers this request.")
	}
	if w.unchanged {
		o.Notes = append(o.Notes, "The file changes nothing, so kubectl apply would send no request. This is an empty update.")
	}
	if !answer.GetInScope() {
		o.Notes = append(o.Notes, "The object is outside your team's namespaces, so the platform's validators are not listed.")
	}
}

func reportRow(phase *tunnelv1.Phase, row *tunnelv1.Row) rowReport {
	r := rowReport{
		Validator: row.GetValidator(), Kind: "Validator", Fired: row.GetFired(), Reason: row.GetReason(), Detail: row.GetDetail(),
		Mode: row.GetMode(), FailurePolicy: row.GetFailurePolicy(), resultReport: reportResult(row.GetResult()),
		Patched: row.GetPatched(), DurationSeconds: float64(row.GetDurationMicros()) / 1e6, Notes: row.GetNotes(),
	}
	if phase.GetMutating() {
		r.Kind = "Mutator"
	}
	return r
}

func (o *objectReport) text(gap bool) string {
	var b strings.Builder
	if gap {
		b.WriteString("\n")
	}
	title := strings.TrimSpace(fmt.Sprintf("%s %s %s", o.Operation, o.Kind, path.Join(o.Namespace, o.Name)))
	fmt.Fprintf(&b, "%s\n", oneLine(fmt.Sprintf("%s (%s): %s", title, o.Position, o.Decision)))
	for line := range strings.Lines(o.Message) {
		b.WriteString("  " + oneLine(strings.TrimSpace(line)) + "\n")
	}
	for _, warning := range o.Warnings {
		b.WriteString("  Warning: " + oneLine(warning) + "\n")
	}
	for _, note := range o.Notes {
		b.WriteString(oneLine(note) + "\n")
	}
	if o.Operation == "" {
		return b.String()
	}
	if len(o.Validators) == 0 {
		return b.String() + "There is no validator that you may see. If your team has some, pass --registration-namespace.\n"
	}

	rows := [][]string{{"VALIDATOR", "MODE", "FIRED", "RESULT", "TIME", "WHY"}}
	for i := range o.Validators {
		r := &o.Validators[i]
		name, result, took := r.Validator, cmp.Or(r.Result, "-"), "-"
		if r.Kind == "Mutator" {
			name += " (mutator)"
		}
		if r.Patched {
			result = "patch"
		}
		if r.Fired {
			took = brief(time.Duration(r.DurationSeconds * float64(time.Second)))
		}
		lines := slices.Concat(distinct(because(r.Reason, r.Detail)), r.lines(), r.Notes)
		if r.Error != "" && r.Error == r.Detail {
			lines = slices.Delete(lines, 1, 2)
		}
		if len(lines) == 0 {
			lines = []string{""}
		}
		rows = append(rows, []string{name, cmp.Or(r.Mode, "-"), yesNo(r.Fired), result, took, lines[0]})
		for _, line := range lines[1:] {
			rows = append(rows, []string{"", "", "", "", "", line})
		}
	}
	b.WriteString("\n")
	table(&b, rows)
	return b.String()
}
