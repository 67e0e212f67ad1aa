package offline

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

// change is how a candidate's answer differs from the recorded one.
type change string

const (
	newlyDenied  change = "newly-denied"
	newlyWarned  change = "newly-warned"
	newlyAllowed change = "newly-allowed"
	couldNotRun  change = "could-not-run"
)

// examplesPerChange keeps the report's size apart from the recording's.
const examplesPerChange = 3

// replayReport is the JSON output of usher replay.
type replayReport struct {
	Format   string        `json:"format"`
	Summary  replaySummary `json:"summary"`
	Changes  []*changeRow  `json:"changes"`
	Warnings []string      `json:"warnings,omitempty"`

	rows map[changeKey]*changeRow
}

// replaySummary counts requests. The four after Requests add up to it.
type replaySummary struct {
	Requests      int `json:"requests"`
	Replayed      int `json:"replayed"`
	Redacted      int `json:"redacted"`
	WithoutObject int `json:"withoutObject"`
	// Ignored have no object, and no rule of the candidate covers them.
	Ignored int `json:"ignored"`

	NewlyDenied  int `json:"newlyDenied"`
	NewlyWarned  int `json:"newlyWarned"`
	NewlyAllowed int `json:"newlyAllowed"`
	Undecided    int `json:"undecided"`
}

type changeKey struct {
	Change    change `json:"change"`
	Validator string `json:"validator"`
	Namespace string `json:"namespace,omitempty"`
}

type changeRow struct {
	changeKey
	Requests int       `json:"requests"`
	Examples []example `json:"examples"`
}

type example struct {
	manifest.Position
	Time      time.Time `json:"time"`
	Operation string    `json:"operation"`
	Resource  string    `json:"resource"`
	Name      string    `json:"name"`
	User      string    `json:"user"`
	Message   string    `json:"message"`
}

func newReplayReport() *replayReport {
	return &replayReport{Format: "usher.dev/replay/v1", Changes: []*changeRow{}, rows: map[changeKey]*changeRow{}}
}

func (r *replayReport) add(key changeKey, e example) {
	row := r.rows[key]
	if row == nil {
		row = &changeRow{changeKey: key}
		r.rows[key], r.Changes = row, append(r.Changes, row)
	}
	if row.Requests++; len(row.Examples) < examplesPerChange {
		row.Examples = append(row.Examples, e)
	}
}

func (r *replayReport) finish(warnings []string) {
	r.Warnings = warnings
	order := []change{couldNotRun, newlyDenied, newlyWarned, newlyAllowed}
	slices.SortFunc(r.Changes, func(a, b *changeRow) int {
		return cmp.Or(slices.Index(order, a.Change)-slices.Index(order, b.Change), cmp.Compare(a.Validator, b.Validator), cmp.Compare(a.Namespace, b.Namespace))
	})
}

func (r *replayReport) writeTable(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	if len(r.Changes) > 0 {
		say(table, "CHANGE\tVALIDATOR\tNAMESPACE\tREQUESTS\tEXAMPLE")
	}
	cell := func(s string) string { return strings.ReplaceAll(s, "\t", " ") }
	for _, row := range r.Changes {
		e := row.Examples[0]
		say(table, "%s\t%s\t%s\t%d\t%s", row.Change, cell(row.Validator), cell(cmp.Or(row.Namespace, "-")), row.Requests,
			cell(e.Operation+" "+e.Resource+" "+e.Name+": "+e.Message))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	s := r.Summary
	say(w, "%d of %s replayed: %d newly denied, %d newly warned, %d newly allowed, %d undecided",
		s.Replayed, count(s.Requests, "request"), s.NewlyDenied, s.NewlyWarned, s.NewlyAllowed, s.Undecided)
	return nil
}
