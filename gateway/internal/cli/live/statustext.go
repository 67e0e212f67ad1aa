package live

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
)

// table aligns rows, and makes each cell safe.
func table(b *strings.Builder, rows [][]string) {
	var aligned strings.Builder
	w := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = oneLine(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	// A strings.Builder does not fail.
	_ = w.Flush()
	for line := range strings.Lines(aligned.String()) {
		b.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
}

func yesNo(b bool) string {
	if b {
		return "yes"
	}
	return "no"
}

func because(reason, message string) string {
	if reason == "" || message == "" {
		return reason + message
	}
	return reason + ": " + message
}

func (r *statusReport) text() string {
	var b strings.Builder
	if w := r.Watch; w != nil {
		fmt.Fprintf(&b, "%s  last %.0fs  %s\n", w.Time.Format(time.TimeOnly), w.WindowSeconds, oneLine(w.summary))
		b.WriteString("\n")
	}
	for _, g := range r.BreakGlasses {
		fmt.Fprintf(&b, "%s\n\n", oneLine(fmt.Sprintf("BreakGlass %s relaxes enforcement until %s: %s", g.Name, g.ExpiresAt.Format(time.RFC3339), g.Reason)))
	}
	var warnings []string
	if len(r.Tenants) > 0 {
		rows := [][]string{{"TENANT", "CONTACT", "VALIDATORS", "READY", "REASON"}}
		for _, t := range r.Tenants {
			rows = append(rows, []string{t.Name, cmp.Or(t.Contact, "-"), strconv.Itoa(int(t.Validators)), yesNo(t.Ready), because(t.Reason, t.Message)})
			for _, warning := range t.Warnings {
				warnings = append(warnings, t.Name+": "+warning)
			}
		}
		table(&b, rows)
		b.WriteString("\n")
	}

	rows := [][]string{{"VALIDATOR", "KIND", "MODE", "ON-FAILURE", "READY"}}
	if r.Watch != nil {
		rows[0] = append(rows[0], "RATE", "DENIALS", "ERRORS", "P99")
	}
	rows[0] = append(rows[0], "REASON")
	for i := range r.Validators {
		v := &r.Validators[i]
		rows = append(rows, v.row())
		if v.health != nil {
			for _, warning := range v.Warnings {
				warnings = append(warnings, v.id()+": "+warning)
			}
		}
	}
	switch {
	case len(r.Validators) > 0:
		table(&b, rows)
	case r.Namespace != "":
		fmt.Fprintf(&b, "No Validators or Mutators in namespace %s.\n", oneLine(r.Namespace))
	default:
		b.WriteString("No Validators or Mutators.\n")
	}
	if len(warnings) > 0 {
		b.WriteString("\n")
	}
	for _, warning := range warnings {
		b.WriteString("Warning: " + oneLine(warning) + "\n")
	}
	return b.String()
}

func (v *validatorReport) row() []string {
	mode, ready, reason := string(v.Mode), "-", ""
	if v.RolloutPercent != nil {
		mode += fmt.Sprintf(" %d%%", *v.RolloutPercent)
	}
	if v.health != nil {
		ready, reason = yesNo(v.Ready), because(v.Reason, v.Message)
		if v.Ready && v.Degraded {
			ready = "degraded"
		}
	}
	row := []string{v.id(), cmp.Or(v.Kind, "-"), cmp.Or(mode, "-"), cmp.Or(string(v.FailurePolicy), "-"), ready}
	if f := v.Figures; f != nil {
		p99 := "-"
		if f.P99Seconds > 0 {
			p99 = brief(time.Duration(f.P99Seconds * float64(time.Second)))
		}
		row = append(row, fmt.Sprintf("%.1f/s", f.PerSecond), strconv.FormatUint(f.Denials, 10), strconv.FormatUint(f.Errors, 10), p99)
		reason = cmp.Or(reason, f.LastError)
	}
	return append(row, reason)
}
