package main

import (
	"fmt"
	"strings"
)

// objective is a service level objective of the platform's. No team's validator counts against one.
type objective struct {
	name   string  // in the names of rules
	title  string  // on panels, and in the alert's name
	budget float64 // the share of reviews that may be bad
	good   string  // what a good review is
	// bad is the PromQL for the share of bad reviews, with WINDOW for its range.
	bad string
}

// unanswered is the rate of calls that the API server gave up on, which the gateway cannot count.
const unanswered = `rate(apiserver_admission_webhook_rejection_count{` + entries + `, error_type="calling_webhook_error"}[WINDOW])` +
	` or rate(apiserver_admission_webhook_fail_open_count{` + entries + `}[WINDOW])`

func availability() objective {
	// "or" joins series whose labels differ, and survives a side that is missing. The two
	// counters of failures have the same labels, so they are added.
	const ours = `{cause=~"gateway|platform"}[WINDOW])`
	return objective{
		name: "unavailable", title: "Availability", budget: .001,
		good: "got an answer with no failure of the gateway or of a cluster-wide tenant's validator",
		bad: `sum by (cluster) ((rate(usher_reviews_failed_closed_total` + ours + ` + rate(usher_reviews_failed_open_total` + ours + `) or ` + unanswered + `)` +
			` / (sum by (cluster) (rate(usher_reviews_total[WINDOW]) or ` + unanswered + `) > 0)`,
	}
}

func speed() objective {
	return objective{
		name: "slow", title: "Latency", budget: .01,
		good: "spent at most 250 ms in the gateway and in cluster-wide tenants' validators",
		bad: `1 - sum by (cluster) (rate(usher_review_platform_duration_seconds_bucket{le="0.25"}[WINDOW]))` +
			` / (sum by (cluster) (rate(usher_review_platform_duration_seconds_count[WINDOW])) > 0)`,
	}
}

func over(window, expr string) string { return strings.ReplaceAll(expr, "WINDOW", window) }

func (o objective) record(window string) string {
	return "cluster:usher_reviews_" + o.name + ":ratio_rate" + window
}

// rules alerts on burn rates over a 30-day budget. The long window says that the burn
// matters, and the short one that it is still going on.
func (o objective) rules() []rule {
	var rules []rule
	for _, window := range []string{"5m", "30m", "1h", "2h", "6h", "1d", "3d"} {
		rules = append(rules, rule{Record: o.record(window), Expr: over(window, o.bad)})
	}
	for _, b := range []struct {
		long, short, wait, severity string
		factor                      float64
	}{
		{"1h", "5m", "2m", critical, 14.4},
		{"6h", "30m", "15m", critical, 6},
		{"1d", "2h", "1h", warning, 3},
		{"3d", "6h", "3h", warning, 1},
	} {
		above := fmt.Sprintf(" > (%g * %g)", b.factor, o.budget)
		r := alert("Usher"+o.title+"BudgetBurn", b.severity, b.wait, o.record(b.long)+above+" and "+o.record(b.short)+above,
			"Admission is using up its "+strings.ToLower(o.title)+" budget.",
			"{{ $value | humanizePercentage }} of reviews were "+o.name+" over "+b.long+".")
		r.Labels["window"] = b.long
		rules = append(rules, r)
	}
	return rules
}

func (o objective) tiles() []panel {
	tile := func(window string) panel {
		return figure(o.title+", "+window, share,
			fmt.Sprintf("Share of reviews that %s, in the worst cluster. The objective is %g%%. Needs the recording rules.", o.good, 100-100*o.budget),
			redBelow(1-o.budget), "1 - max("+o.record(window)+"{"+inCluster+"})")
	}
	return []panel{tile("1h"), tile("1d"), tile("3d")}
}

func (o objective) burn() panel {
	var queries []query
	for _, window := range []string{"5m", "1h", "6h"} {
		queries = append(queries, promQL(window, fmt.Sprintf("max(%s{%s}) / %g", o.record(window), inCluster, o.budget)))
	}
	return graph(o.title+" burn rate", number, "At 1 the budget lasts exactly 30 days. An hour at 14.4, or six at 6, pages. Needs the recording rules.", queries...)
}
