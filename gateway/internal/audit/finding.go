package audit

import (
	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// The results of a Finding, as OpenReports spells them.
const (
	// Fail is a violation of a validator that enforces.
	Fail = "fail"
	// Warn is a violation of one that does not.
	Warn = "warn"
	// Error is a validator that could not run.
	Error = "error"
)

// Finding is one violation, or one validator's failure on one object.
type Finding struct {
	APIVersion string        `json:"apiVersion"`
	Kind       string        `json:"kind"`
	Namespace  string        `json:"namespace,omitempty"`
	Name       string        `json:"name"`
	Validator  string        `json:"validator"`
	Mode       v1alpha1.Mode `json:"mode"`
	Result     string        `json:"result"`
	Rule       string        `json:"rule,omitempty"`
	Field      string        `json:"field,omitempty"`
	Message    string        `json:"message"`
	Fix        string        `json:"fix,omitempty"`
}

// Text is the field and the message.
func (f *Finding) Text() string {
	if f.Field == "" {
		return f.Message
	}
	return f.Field + ": " + f.Message
}

// Findings returns all that is wrong with the object.
func (o *Object) Findings() (findings []Finding) {
	for i := range o.Outcomes {
		outcome := &o.Outcomes[i]
		f := Finding{APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Validator: outcome.ID(), Mode: outcome.Mode}
		switch outcome.Verdict {
		case verdict.Deny:
			if f.Result = Warn; outcome.Denies() {
				f.Result = Fail
			}
			for _, v := range outcome.Violations {
				f.Rule, f.Field, f.Message, f.Fix = v.Rule, v.Field, v.Message, v.Fix
				findings = append(findings, f)
			}
		case verdict.Error:
			f.Result, f.Message = Error, outcome.Failure.Message
			findings = append(findings, f)
		default:
		}
	}
	return findings
}
