package live

import (
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// resultReport is a check's result, as explain and dev print it.
type resultReport struct {
	// Result is pass, deny, not_applicable or error.
	Result     string            `json:"result,omitempty"`
	Violations []violationReport `json:"violations,omitempty"`
	Warnings   []string          `json:"warnings,omitempty"`
	Error      string            `json:"error,omitempty"`
}

type violationReport struct {
	Rule    string `json:"rule,omitempty"`
	Message string `json:"message"`
	Field   string `json:"field,omitempty"`
	Fix     string `json:"fix,omitempty"`
}

func verdictName(v pluginv1.Verdict) string {
	switch v {
	case pluginv1.Verdict_VERDICT_PASS:
		return "pass"
	case pluginv1.Verdict_VERDICT_DENY:
		return "deny"
	case pluginv1.Verdict_VERDICT_NOT_APPLICABLE:
		return "not_applicable"
	case pluginv1.Verdict_VERDICT_ERROR:
		return "error"
	default:
		return ""
	}
}

func reportResult(result *pluginv1.Result) resultReport {
	r := resultReport{Result: verdictName(result.GetVerdict()), Warnings: result.GetWarnings(), Error: result.GetError()}
	for _, v := range result.GetViolations() {
		r.Violations = append(r.Violations, violationReport{v.GetRule(), v.GetMessage(), v.GetField(), v.GetFix()})
	}
	return r
}

// lines are what the result holds beyond its verdict.
func (r resultReport) lines() (lines []string) {
	if r.Error != "" {
		lines = append(lines, r.Error)
	}
	for _, v := range r.Violations {
		text := v.Message
		if v.Field != "" {
			text = v.Field + ": " + text
		}
		if v.Fix != "" {
			text += " (" + v.Fix + ")"
		}
		lines = append(lines, text)
	}
	for _, warning := range r.Warnings {
		lines = append(lines, "warning: "+warning)
	}
	return lines
}

// oneLine makes other people's text safe for a terminal and a table.
func oneLine(s string) string { return verdict.Clean(s, 2048) }

// brief shows a duration with the precision that people read.
func brief(d time.Duration) string {
	if d >= time.Second {
		return fmt.Sprintf("%.2fs", d.Seconds())
	}
	return fmt.Sprintf("%.1fms", d.Seconds()*1000)
}

func writeJSON(w io.Writer, value any, indent bool) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if indent {
		encoder.SetIndent("", "  ")
	}
	return encoder.Encode(value)
}
