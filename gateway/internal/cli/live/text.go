package live

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/explain"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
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

// resultLines are what a result holds beyond its verdict.
func resultLines(r explain.Result) (lines []string) {
	if r.Error != "" {
		lines = append(lines, r.Error)
	}
	for _, v := range r.Violations {
		text := verdict.AtField(v.Field, v.Message)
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

func writeJSONLine(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
