package verdict

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

const (
	// warningBudget stays under the 4,096 characters past which the API server
	// cuts every warning of a request and drops the rest.
	warningBudget    = 3900
	maxWarningLength = 400
)

type warning struct {
	// rank puts the gateway's own notices before what plugins said.
	rank int
	text string
}

const (
	rankFailure = iota
	rankWouldBe
	rankPlugin
)

// warnings returns first, if it is set, and as many of the outcomes' warnings as fit
// the budget. The tenant that has used the least of it adds the next one, so none
// can crowd out another.
func warnings(first string, notable []*Outcome) []string {
	type queue struct {
		items       []warning
		taken, used int
	}
	var queues []*queue
	for tenant := range byTenant(notable) {
		q := &queue{}
		for _, o := range tenant {
			q.items = appendWarnings(q.items, o)
		}
		slices.SortStableFunc(q.items, byRank)
		queues = append(queues, q)
	}

	first = Clean(first, maxWarningLength)
	room := warningBudget - utf8.RuneCountInString(first)
	for open := slices.Clone(queues); len(open) > 0; {
		q := slices.MinFunc(open, func(a, b *queue) int { return cmp.Compare(a.used, b.used) })
		if q.taken < len(q.items) {
			if size := utf8.RuneCountInString(q.items[q.taken].text); size <= room {
				q.taken, q.used, room = q.taken+1, q.used+size, room-size
				continue
			}
		}
		open = slices.DeleteFunc(open, func(other *queue) bool { return other == q })
	}

	var kept []warning
	left := 0
	for _, q := range queues {
		kept = append(kept, q.items[:q.taken]...)
		left += len(q.items) - q.taken
	}
	slices.SortStableFunc(kept, byRank)
	var texts []string
	if first != "" {
		texts = append(texts, first)
	}
	for _, w := range kept {
		texts = append(texts, w.text)
	}
	if left > 0 {
		texts = append(texts, "usher: "+Count(left, "more warning")+" left out")
	}
	return texts
}

func byRank(a, b warning) int { return cmp.Compare(a.rank, b.rank) }

func appendWarnings(list []warning, o *Outcome) []warning {
	add := func(rank int, text string) {
		list = append(list, warning{rank, Clean(text, maxWarningLength) + tag(o)})
	}
	why := "mode Warn"
	if o.BreakGlass != "" {
		why = "break-glass"
	} else if o.Mode == v1alpha1.ModeEnforce {
		why = "failure policy Ignore"
	}
	switch {
	case o.Verdict == Error && !o.Blocks():
		add(rankFailure, "not checked ("+why+"): "+o.Failure.Message)
	case o.WouldDeny():
		for _, v := range o.Violations {
			add(rankWouldBe, "would be denied ("+why+"): "+AtField(v.Field, v.Text()))
		}
		if o.Truncated {
			add(rankWouldBe, "would be denied ("+why+"): and more violations")
		}
	case o.Patched && o.Mode != v1alpha1.ModeEnforce:
		add(rankWouldBe, "would be changed ("+why+"): "+strings.Join(o.PatchedPaths, ", "))
	}
	if o.Excused > 0 {
		add(rankWouldBe, "keeps "+Count(o.Excused, "violation")+" that the stored object already had")
	}
	for _, text := range o.Warnings {
		add(rankPlugin, text)
	}
	return list
}
