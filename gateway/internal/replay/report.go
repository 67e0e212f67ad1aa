package replay

import (
	"cmp"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/manifest"
)

// Change is how a candidate's answer differs from the recorded one.
type Change string

// The changes.
const (
	NewlyDenied  Change = "newly-denied"
	NewlyWarned  Change = "newly-warned"
	NewlyAllowed Change = "newly-allowed"
	CouldNotRun  Change = "could-not-run"
)

// examplesPerRow keeps a Report small however long the recording is.
const examplesPerRow = 3

// Report is the result of a Run. Its JSON form is the output of usher replay.
type Report struct {
	Format   string   `json:"format"`
	Summary  Summary  `json:"summary"`
	Changes  []*Row   `json:"changes"`
	Warnings []string `json:"warnings,omitempty"`

	rows map[Key]*Row
}

// Summary counts requests. The four after Requests add up to it.
type Summary struct {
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

// Key is what the requests of one Row have in common.
type Key struct {
	Change    Change `json:"change"`
	Validator string `json:"validator"`
	Namespace string `json:"namespace,omitempty"`
}

// Row counts the requests with one Key, and keeps the first few.
type Row struct {
	Key
	Requests int       `json:"requests"`
	Examples []Example `json:"examples"`
}

// Example is a request, with its place in the recording.
type Example struct {
	manifest.Position
	Time      time.Time `json:"time"`
	Operation string    `json:"operation"`
	Resource  string    `json:"resource"`
	Name      string    `json:"name"`
	User      string    `json:"user"`
	Message   string    `json:"message"`
}

func (r *Report) add(key Key, e Example) {
	row := r.rows[key]
	if row == nil {
		row = &Row{Key: key}
		r.rows[key], r.Changes = row, append(r.Changes, row)
	}
	if row.Requests++; len(row.Examples) < examplesPerRow {
		row.Examples = append(row.Examples, e)
	}
}

// sort puts the most pressing changes first.
func (r *Report) sort() {
	order := []Change{CouldNotRun, NewlyDenied, NewlyWarned, NewlyAllowed}
	slices.SortFunc(r.Changes, func(a, b *Row) int {
		return cmp.Or(slices.Index(order, a.Change)-slices.Index(order, b.Change), cmp.Compare(a.Validator, b.Validator), cmp.Compare(a.Namespace, b.Namespace))
	})
}
