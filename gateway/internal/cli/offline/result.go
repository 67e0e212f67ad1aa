package offline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// result is what became of one object.
type result string

const (
	allowed   result = "allowed"
	denied    result = "denied"
	undecided result = "undecided"
)

// What one validator made of an object.
const (
	validatorPassed        = "pass"
	validatorDenied        = "deny"
	validatorNotApplicable = "not-applicable"
	validatorExempt        = "exempt"
	validatorFailed        = "error"
)

// testReport is the JSON output of usher test, from which the others are made.
type testReport struct {
	Format   string          `json:"format"`
	ExitCode int             `json:"exitCode"`
	Summary  testSummary     `json:"summary"`
	Objects  []*objectResult `json:"objects"`
	Errors   []fault         `json:"errors,omitempty"`
	Warnings []fault         `json:"warnings,omitempty"`

	seen map[fault]bool
}

type testSummary struct {
	Allowed   int `json:"allowed"`
	Denied    int `json:"denied"`
	Undecided int `json:"undecided"`
	// Unmatched counts the allowed objects that no validator or mutator matched.
	Unmatched int `json:"unmatched"`
	// Unexpected counts the objects of suites that are not as their case expects.
	Unexpected int `json:"unexpected"`
}

type objectResult struct {
	manifest.Position
	APIVersion string            `json:"apiVersion"`
	Kind       string            `json:"kind"`
	Namespace  string            `json:"namespace,omitempty"`
	Name       string            `json:"name"`
	Operation  string            `json:"operation"`
	Result     result            `json:"result"`
	Case       *caseResult       `json:"case,omitempty"`
	Validators []validatorResult `json:"validators"`
	Skipped    []skipResult      `json:"skipped,omitempty"`
	// Mutated is the object after mutation, if that changed it and it is no Secret.
	Mutated json.RawMessage `json:"mutated,omitempty"`

	final []byte
}

type caseResult struct {
	manifest.Position
	Suite      string   `json:"suite"`
	Name       string   `json:"name"`
	Mismatches []string `json:"mismatches,omitempty"`
}

type validatorResult struct {
	Name    string        `json:"name"`
	Mutator bool          `json:"mutator,omitempty"`
	Mode    v1alpha1.Mode `json:"mode"`
	Result  string        `json:"result"`
	// Blocks says that this denial refuses the request.
	Blocks     bool        `json:"blocks,omitempty"`
	Violations []violation `json:"violations,omitempty"`
	Warnings   []string    `json:"warnings,omitempty"`
	Error      string      `json:"error,omitempty"`
	// PatchedPaths are what a mutator changed, or in Warn and Audit would have.
	PatchedPaths []string `json:"patchedPaths,omitempty"`
	Exemption    string   `json:"exemption,omitempty"`
	// Excused counts the violations that the old object already had.
	Excused int `json:"excused,omitempty"`
	// Truncated says that there were more violations or warnings than are kept.
	Truncated bool `json:"truncated,omitempty"`
}

type violation struct {
	Line    int    `json:"line"`
	Rule    string `json:"rule,omitempty"`
	Field   string `json:"field,omitempty"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func (v violation) String() string {
	if v.Field == "" {
		return v.Message
	}
	return v.Field + ": " + v.Message
}

type skipResult struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
	Detail string `json:"detail,omitempty"`
}

func newObjectResult(d *manifest.Document, r *review.Review, a admission) *objectResult {
	o := &objectResult{
		Position: d.Position, APIVersion: d.Object.GetAPIVersion(), Kind: d.Object.GetKind(),
		Name: cmp.Or(r.Name, d.Object.GetGenerateName()), Operation: string(r.Operation),
		Result: allowed, Validators: []validatorResult{}, final: r.Object.Raw,
	}
	if !d.IsNamespace() {
		o.Namespace = r.Namespace
	}
	if a.mutated != nil {
		if o.final = a.mutated; !r.IsSecret() {
			o.Mutated = a.mutated
		}
	}
	for _, report := range a.reports {
		for i := range report.Outcomes {
			v := newValidatorResult(d, &report.Outcomes[i])
			v.Mutator = report.Phase == policy.Mutating
			o.Validators = append(o.Validators, v)
		}
		if !report.Decision.Allowed {
			o.Result = denied
		}
		if report.Failure != nil {
			o.Validators = append(o.Validators, validatorResult{Name: "usher", Result: validatorFailed, Error: report.Failure.Error()})
		}
	}
	if slices.ContainsFunc(o.Validators, func(v validatorResult) bool { return v.Result == validatorFailed }) {
		o.Result = undecided
	}
	return o
}

func newValidatorResult(d *manifest.Document, o *verdict.Outcome) validatorResult {
	v := validatorResult{
		Name: o.ID(), Mode: o.Mode, Warnings: o.Warnings,
		PatchedPaths: o.PatchedPaths, Exemption: o.Exemption, Excused: o.Excused, Truncated: o.Truncated,
	}
	switch o.Verdict {
	case verdict.Pass:
		v.Result = validatorPassed
	case verdict.NotApplicable:
		if v.Result = validatorNotApplicable; o.Exemption != "" {
			v.Result = validatorExempt
		}
	case verdict.Deny:
		v.Result, v.Blocks = validatorDenied, o.Blocks()
		for _, found := range o.Violations {
			v.Violations = append(v.Violations, violation{d.At(found.Field).Line, found.Rule, found.Field, found.Message, found.Fix})
		}
	default:
		v.Result, v.Error = validatorFailed, failure(o)
	}
	return v
}

// explain adds the reason for each validator that did not fire.
func (o *objectResult) explain(ctx context.Context, s *simulation, r *review.Review) {
	for _, phase := range []policy.Phase{policy.Mutating, policy.Validating} {
		if phase == policy.Validating {
			r = named(r.WithObject(o.final))
		}
		for _, skip := range s.engine.Explain(ctx, s.snapshot, phase, r, s.now()).Skips {
			name := skip.Validator.ID
			if !slices.ContainsFunc(o.Validators, func(v validatorResult) bool { return v.Name == name }) {
				o.Skipped = append(o.Skipped, skipResult{name, string(skip.Reason), skip.Detail})
			}
		}
	}
}

func (o *objectResult) title() string {
	if o.Namespace == "" {
		return o.Kind + " " + o.Name
	}
	return o.Kind + " " + o.Namespace + "/" + o.Name
}

// failed says whether the object makes the command's answer a no.
func (o *objectResult) failed() bool {
	if o.Case != nil {
		return len(o.Case.Mismatches) > 0
	}
	return o.Result == denied
}

func (report *testReport) fail(err error) { report.add(&report.Errors, err) }

func (report *testReport) warn(errs ...error) { report.add(&report.Warnings, errors.Join(errs...)) }

// add leaves out repeats, as when several suites share a policy.
func (report *testReport) add(list *[]fault, err error) {
	for _, e := range manifest.Faults(err) {
		if f := asFault(e); !report.seen[f] {
			if report.seen == nil {
				report.seen = map[fault]bool{}
			}
			report.seen[f] = true
			*list = append(*list, f)
		}
	}
}

func (report *testReport) finish() {
	s := &report.Summary
	for _, o := range report.Objects {
		switch o.Result {
		case allowed:
			s.Allowed++
		case denied:
			s.Denied++
		case undecided:
			s.Undecided++
		}
		if len(o.Validators) == 0 {
			s.Unmatched++
		}
		if o.failed() {
			if report.ExitCode = int(command.Negative); o.Case != nil {
				s.Unexpected++
			}
		}
	}
	if s.Undecided > 0 || len(report.Errors) > 0 {
		report.ExitCode = int(command.Undecided)
	}
	if report.nothingMatched() {
		report.warn(errors.New("no validator matched anything, so nothing was checked"))
	}
}

func (report *testReport) nothingMatched() bool {
	return len(report.Objects) > 0 && report.Summary.Unmatched == len(report.Objects)
}
