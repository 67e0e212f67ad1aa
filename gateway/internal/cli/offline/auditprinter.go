package offline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/audit"
)

const auditJSONStart = `{"format":"usher.dev/audit/v1","findings":[`

type auditSummary struct {
	// Objects counts those listed, and Checked those that a validator matched.
	Objects int `json:"objects"`
	Checked int `json:"checked"`
	// These count findings.
	Fail  int `json:"fail"`
	Warn  int `json:"warn"`
	Error int `json:"error"`
}

// auditPrinter writes findings as they come, so that none is kept.
type auditPrinter struct {
	out, log    io.Writer
	json, quiet bool

	summary auditSummary
	rows    int
	// widths only grow, as later rows are not known yet.
	widths [4]int
	// failures has one entry for each validator that could not run.
	failures     map[string]*repeated
	lastProgress time.Time
}

// repeated is something that happened many times, with its first cause.
type repeated struct {
	count int
	cause string
}

func (p *auditPrinter) page(t *audit.Target, objects []audit.Object) error {
	var findings []audit.Finding
	for i := range objects {
		if p.summary.Objects++; len(objects[i].Outcomes) > 0 {
			p.summary.Checked++
		}
		findings = append(findings, objects[i].Findings()...)
	}
	for _, f := range findings {
		p.count(f)
	}
	var out bytes.Buffer
	if p.json {
		p.writeJSON(&out, findings)
	} else {
		// A dead backend would fill the table. The summary names it once.
		p.writeTable(&out, slices.DeleteFunc(findings, func(f audit.Finding) bool {
			return f.Result == audit.Error && p.failures[f.Validator].count > 10
		}))
	}
	if _, err := out.WriteTo(p.out); err != nil {
		return err
	}
	if !p.quiet && time.Since(p.lastProgress) >= progressInterval {
		p.lastProgress = time.Now()
		say(p.log, "auditing %s: %s so far", t.Name(), count(p.summary.Objects, "object"))
	}
	return nil
}

func (p *auditPrinter) count(f audit.Finding) {
	switch f.Result {
	case audit.Fail:
		p.summary.Fail++
	case audit.Warn:
		p.summary.Warn++
	default:
		if p.summary.Error++; p.failures == nil {
			p.failures = map[string]*repeated{}
		}
		if p.failures[f.Validator] == nil {
			p.failures[f.Validator] = &repeated{cause: f.Message}
		}
		p.failures[f.Validator].count++
	}
}

func (p *auditPrinter) writeJSON(out *bytes.Buffer, findings []audit.Finding) {
	for _, f := range findings {
		if p.rows++; p.rows == 1 {
			out.WriteString(auditJSONStart + "\n")
		} else {
			out.WriteString(",\n")
		}
		data, _ := json.Marshal(f) // It holds only strings.
		out.Write(data)
	}
}

func (p *auditPrinter) writeTable(out *bytes.Buffer, findings []audit.Finding) {
	var rows [][5]string
	if p.rows == 0 && len(findings) > 0 {
		rows = append(rows, [5]string{"NAMESPACE", "OBJECT", "VALIDATOR", "RESULT", "MESSAGE"})
	}
	for _, f := range findings {
		rows = append(rows, [5]string{cmp.Or(f.Namespace, "-"), f.Kind + "/" + f.Name, f.Validator, f.Result, f.Text()})
	}
	for _, row := range rows {
		for i := range p.widths {
			p.widths[i] = max(p.widths[i], len(row[i]))
		}
	}
	for _, row := range rows {
		w := p.widths
		say(out, "%-*s  %-*s  %-*s  %-*s  %s", w[0], row[0], w[1], row[1], w[2], row[2], w[3], row[3], row[4])
	}
	p.rows += len(rows)
}

func (p *auditPrinter) finish(gaps []audit.Gap) error {
	if p.json {
		start := "\n"
		if p.rows == 0 {
			start = auditJSONStart
		}
		rest, _ := json.Marshal(map[string]any{"summary": p.summary, "gaps": append([]audit.Gap{}, gaps...)}) // Plain values always marshal.
		if _, err := fmt.Fprintf(p.out, "%s],\n%s\n", start, rest[1:]); err != nil {
			return err
		}
	}
	for _, g := range gaps {
		if g.Failed {
			say(p.log, "error: %s: %s", g.Subject, g.Reason)
		} else {
			say(p.log, "warning: %s was not audited: %s", g.Subject, g.Reason)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.failures)) {
		say(p.log, "error: %s could not run on %s: %s", name, count(p.failures[name].count, "object"), p.failures[name].cause)
	}
	s := p.summary
	say(p.log, "%s listed, %d checked: %d fail, %d warn, %d error", count(s.Objects, "object"), s.Checked, s.Fail, s.Warn, s.Error)
	return nil
}
