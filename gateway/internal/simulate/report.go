package simulate

import (
	"errors"

	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

// The values of a Report's ExitCode other than 0.
const (
	exitFailed    = 1
	exitUndecided = 2
)

// Report is the result of a Test. Its JSON form is the output of usher test.
type Report struct {
	Format   string          `json:"format"`
	ExitCode int             `json:"exitCode"`
	Summary  Summary         `json:"summary"`
	Objects  []*ObjectResult `json:"objects"`
	// Errors and Warnings are about the input.
	Errors   []*manifest.Error `json:"errors,omitempty"`
	Warnings []*manifest.Error `json:"warnings,omitempty"`

	seen map[manifest.Error]bool
}

// Summary counts a Report's objects.
type Summary struct {
	Allowed   int `json:"allowed"`
	Denied    int `json:"denied"`
	Undecided int `json:"undecided"`
	// Unmatched counts the allowed objects that no validator or mutator matched.
	Unmatched int `json:"unmatched"`
	// Unexpected counts the objects of suites that are not as their case expects.
	Unexpected int `json:"unexpected"`
}

func (report *Report) fail(err error) { report.add(&report.Errors, err) }

func (report *Report) warn(errs ...error) { report.add(&report.Warnings, errors.Join(errs...)) }

// add leaves out repeats, as when several suites share a policy.
func (report *Report) add(list *[]*manifest.Error, err error) {
	for _, fault := range manifest.Faults(err) {
		if !report.seen[*fault] {
			report.seen[*fault] = true
			*list = append(*list, fault)
		}
	}
}

// finish works out the Summary and the ExitCode.
func (report *Report) finish() {
	s := &report.Summary
	for _, o := range report.Objects {
		switch o.Result {
		case Allowed:
			s.Allowed++
		case Denied:
			s.Denied++
		case Undecided:
			s.Undecided++
		}
		if len(o.Validators) == 0 {
			s.Unmatched++
		}
		if o.Failed() {
			if report.ExitCode = exitFailed; o.Case != nil {
				s.Unexpected++
			}
		}
	}
	if s.Undecided > 0 || len(report.Errors) > 0 {
		report.ExitCode = exitUndecided
	}
	if report.NothingMatched() {
		report.warn(errors.New("no validator matched anything, so nothing was checked"))
	}
}

// NothingMatched says whether there were objects and no validator matched any.
func (report *Report) NothingMatched() bool {
	return len(report.Objects) > 0 && report.Summary.Unmatched == len(report.Objects)
}
