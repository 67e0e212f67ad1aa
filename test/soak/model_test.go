package soak

import (
	"fmt"
	"slices"
	"testing"
)

// The tenants, each with a namespace of its name.
const (
	closed = "closed" // Fails closed, and its plugin is broken on purpose.
	open   = "open"   // Fails open, and its plugin is broken on purpose.
	steady = "steady" // Fails closed, and its plugin is left alone.
)

var teams = []string{closed, open, steady}

// A rule is what the model knows of one validator.
type rule struct {
	id string
	// team is empty for the platform's, which sees every team's objects.
	team       string
	failClosed bool
	backend    part
	// labels holds the one that it forbids. Each edit moves on to the next.
	labels []string
}

var rules = []rule{
	{"platform/labels", "", false, stockPlugin, []string{"bad-platform"}},
	{"closed/forbid", closed, true, closedPlugin, []string{"bad-team"}},
	{"open/forbid", open, false, openPlugin, []string{"bad-team"}},
	{"steady/forbid", steady, true, steadyPlugin, []string{"bad-team"}},
	{"steady/edited", steady, true, steadyPlugin, []string{"bad-even", "bad-odd"}},
}

// A part is something that the soak disturbs.
type part int

const (
	stockPlugin part = iota
	closedPlugin
	openPlugin
	steadyPlugin
	replica0
	replica1
	// front is the way from the API server to the replicas.
	front
	edits
	parts
)

// epochs counts, for each part, the starts and ends of its disturbances. An odd
// count means that one is going on.
type epochs [parts]uint64

// A window spans one request.
type window struct{ before, after epochs }

func (w window) disturbed(p part) bool { return w.before[p]%2 == 1 || w.before[p] != w.after[p] }

// A question is one request.
type question struct {
	team   string
	labels []string
	// via is replica0, replica1, or front for the API server.
	via part
}

// An answer is what came back, as a user could read it.
type answer struct {
	// unanswered is why the gateway gave no answer, if it gave none.
	unanswered string
	allowed    bool
	code       int32
	// denied and failed hold validators' names.
	denied, failed []string
	text           string
}

// The outcomes, as the report names them.
const (
	admitted       = "admitted"
	denied         = "denied"
	failedClosed   = "refused: a fail-closed validator failed"
	failedOpen     = "admitted with a warning: a fail-open validator failed"
	refusedNoCall  = "refused by the API server: no replica answered a Fail entry"
	admittedNoCall = "admitted by the API server: no replica answered an Ignore entry"
	lost           = "no answer: the replica was stopped"
	wrong          = "WRONG"
)

// judge names an answer's outcome, or says why it is wrong.
func judge(q question, w window, a answer) (outcome string, err error) {
	gatewayDisturbed := w.disturbed(q.via) || q.via == front && (w.disturbed(replica0) || w.disturbed(replica1))
	switch {
	case a.unanswered != "" && !gatewayDisturbed:
		return wrong, fmt.Errorf("a healthy gateway did not answer: %s", a.unanswered)
	case a.unanswered != "" && q.via != front:
		return lost, nil
	case a.unanswered != "" && q.team == open:
		return wrong, fmt.Errorf("an outage blocked a tenant that fails open: %s", a.unanswered)
	case a.unanswered != "":
		return refusedNoCall, nil
	}
	outcome, err = judgeVerdicts(q, w, a, gatewayDisturbed)
	if err != nil && gatewayDisturbed && q.via == front && q.team == open && a.allowed && len(a.denied)+len(a.failed) == 0 {
		// The one skip that nobody is told of.
		return admittedNoCall, nil
	}
	return outcome, err
}

func judgeVerdicts(q question, w window, a answer, gatewayDisturbed bool) (string, error) {
	blocked, named := false, 0
	for _, r := range rules {
		if r.team != "" && r.team != q.team {
			continue
		}
		mayDeny, mayPass := r.verdicts(q.labels, w)
		switch didDeny, didFail := slices.Contains(a.denied, r.id), slices.Contains(a.failed, r.id); {
		case didFail && !w.disturbed(r.backend) && !gatewayDisturbed:
			return wrong, fmt.Errorf("%s failed while its plugin was healthy", r.id)
		case didFail:
			blocked, named = blocked || r.failClosed, named+1
		case didDeny && !mayDeny:
			return wrong, fmt.Errorf("%s denied a good object", r.id)
		case didDeny:
			blocked, named = true, named+1
		case !mayPass:
			return wrong, fmt.Errorf("%s passed a bad object", r.id)
		}
	}
	switch {
	case named != len(a.denied)+len(a.failed):
		return wrong, fmt.Errorf("a validator spoke twice, or outside its tenant: %v %v", a.denied, a.failed)
	case a.allowed == blocked:
		return wrong, fmt.Errorf("allowed is %t, against the validators' results", a.allowed)
	case a.allowed && named == 0:
		return admitted, nil
	case a.allowed:
		return failedOpen, nil
	case len(a.denied) > 0 && (a.code == 422 || a.code == 403):
		return denied, nil
	case len(a.denied) == 0 && a.code == 503:
		return failedClosed, nil
	default:
		return wrong, fmt.Errorf("the status code is %d", a.code)
	}
}

// verdicts says what the rule may conclude. During an edit that is whatever the
// old or the new version does, and nothing else.
func (r rule) verdicts(labels []string, w window) (mayDeny, mayPass bool) {
	for version := w.before[edits] / 2; version <= (w.after[edits]+1)/2; version++ {
		bad := slices.Contains(labels, r.labels[version%uint64(len(r.labels))])
		mayDeny, mayPass = mayDeny || bad, mayPass || !bad
	}
	return mayDeny, mayPass
}

func TestTheModelRefusesEachKindOfWrongAnswer(t *testing.T) {
	during := func(p part) (w window) { w.before[p], w.after[p] = 1, 1; return w }
	bad, both := []string{"bad-team"}, []string{"bad-even", "bad-odd"}
	id := func(team string) []string { return []string{team + "/forbid"} }
	for name, c := range map[string]struct {
		q    question
		w    window
		a    answer
		want string
	}{
		"a bad object is denied":                {question{closed, bad, front}, window{}, answer{code: 422, denied: id(closed)}, denied},
		"an outage fails open":                  {question{open, bad, front}, during(openPlugin), answer{allowed: true, failed: id(open)}, failedOpen},
		"either version holds during an edit":   {question{steady, both[:1], front}, during(edits), answer{allowed: true}, admitted},
		"a bad object is admitted":              {question{closed, bad, front}, window{}, answer{allowed: true}, wrong},
		"a good object is denied":               {question{closed, nil, front}, window{}, answer{code: 422, denied: id(closed)}, wrong},
		"a fail-closed outage admits":           {question{closed, bad, front}, during(closedPlugin), answer{allowed: true, failed: id(closed)}, wrong},
		"a dead gateway admits for fail-closed": {question{closed, bad, front}, during(replica1), answer{allowed: true}, wrong},
		"a fail-open outage blocks":             {question{open, nil, front}, during(openPlugin), answer{code: 503, failed: id(open)}, wrong},
		"a dead gateway blocks for fail-open":   {question{open, nil, front}, during(front), answer{unanswered: "EOF"}, wrong},
		"a fail-open outage is silent":          {question{open, bad, front}, during(openPlugin), answer{allowed: true}, wrong},
		"a neighbour's outage spreads":          {question{steady, nil, front}, during(openPlugin), answer{code: 503, failed: id(steady)}, wrong},
		"the other replica's outage spreads":    {question{steady, nil, replica0}, during(replica1), answer{unanswered: "EOF"}, wrong},
		"another tenant's validator speaks":     {question{steady, nil, front}, window{}, answer{allowed: true, failed: id(open)}, wrong},
		"a validator vanishes during an edit":   {question{steady, both, front}, during(edits), answer{allowed: true}, wrong},
		"an outage reads as a denial":           {question{closed, nil, front}, during(closedPlugin), answer{code: 403, failed: id(closed)}, wrong},
	} {
		if got, err := judge(c.q, c.w, c.a); got != c.want || (err != nil) != (got == wrong) {
			t.Errorf("%s: judged %q, %v", name, got, err)
		}
	}
}
