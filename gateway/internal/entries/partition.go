// Package entries works out what the API server needs in order to use the
// gateway: the entries of the two webhook configurations, and the label guard.
// It is pure. Package entrywriter stores the result.
package entries

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/rules"
)

const (
	// maxGroups is where groups start to be merged. The API server tries every
	// entry's selector on every request.
	maxGroups = 16
	// maxTeamBytes keeps one team's rules well inside the size of a CEL
	// expression, and maxEntriesBytes all entries inside the size of an object.
	maxTeamBytes    = 24 << 10
	maxEntriesBytes = 1 << 20
	// maxExpressionBytes is under the 100,000 characters that CEL parses.
	maxExpressionBytes = 90_000
	// entryOverhead allows for the client configuration, with two CAs in it.
	entryOverhead = 1800

	// timeoutSlack is what an entry allows beyond its validators' own time.
	timeoutSlack    = 2 * time.Second
	maxEntrySeconds = 30
)

// Entry is one webhook of a webhook configuration. Together a phase's entries
// are a partition: at most one matches any request.
type Entry struct {
	Name              string
	FailurePolicy     admissionregistrationv1.FailurePolicyType
	NamespaceSelector *metav1.LabelSelector
	Rules             []admissionregistrationv1.RuleWithOperations
	MatchConditions   []admissionregistrationv1.MatchCondition
	TimeoutSeconds    int32
	// Path is the gateway's route.
	Path string
}

// demand is the requests that some validators want, and the time that they need.
type demand struct {
	// fail holds the rules of those that enforce and fail closed.
	fail, ignore ruleSet
	time         time.Duration
}

func (d demand) union(other demand) demand {
	return demand{slices.Concat(d.fail, other.fail), slices.Concat(d.ignore, other.ignore), max(d.time, other.time)}
}

// group is the namespaces, by tenant label value, whose teams have one demand.
type group struct {
	demand
	values []string
}

// builder makes one phase's entries.
type builder struct {
	*policy.Snapshot
	phase       policy.Phase
	served      rules.Served
	convertible []rules.Key
}

// For returns a phase's webhook entries. Equal input gives equal ones. served
// may be nil, and the entries are then less exact about API versions.
func For(snapshot *policy.Snapshot, served rules.Served, phase policy.Phase) []Entry {
	b := &builder{snapshot, phase, served, served.Convertible()}
	var platform demand
	var teams []group
	for _, t := range b.Tenants {
		d := b.demandOf(t)
		switch {
		case t.Cluster:
			chain := platform.time + d.time
			if platform = platform.union(d); b.phase == policy.Mutating {
				platform.time = chain
			}
		case len(d.fail)+len(d.ignore) > 0 && len(t.LabelValues) > 0:
			teams = append(teams, group{d, t.LabelValues})
		}
	}
	// When the entries do not fit, the largest rule sets give way to wildcards
	// first. That widens only what their own tenants send to the gateway.
	for maxBytes := maxTeamBytes; ; maxBytes = maxBytes * 3 / 4 {
		entries := b.partition(platform, b.groupTeams(teams, maxBytes), maxBytes)
		if maxBytes == 0 || fit(entries) {
			return entries
		}
	}
}

// demandOf returns what a tenant's validators want, less what they may not see.
func (b *builder) demandOf(t *policy.Tenant) demand {
	var d demand
	for _, v := range t.Validators {
		if v.Phase != b.phase {
			continue
		}
		into := &d.ignore
		if v.Mode == v1alpha1.ModeEnforce && v.FailurePolicy == v1alpha1.FailurePolicyFail && v.Percent > 0 && b.Relaxed(v, "", b.Time) == nil {
			into = &d.fail
		}
		for _, rule := range v.Rules() {
			if !t.Cluster {
				rule.Operations &= rules.Namespaced
			}
			if rule.Operations != 0 && !rule.AlwaysExcluded() && (t.Cluster || !rule.Within(rules.PlatformOnly) && !rules.Namespaces.Covers(rule.Key)) {
				*into = append(*into, entryRule{rule, !t.Cluster})
			}
		}
		switch {
		case v.Mode == v1alpha1.ModeAudit:
		case b.phase == policy.Mutating:
			d.time += v.Timeout
		default:
			d.time = max(d.time, v.Timeout)
		}
	}
	if !t.Cluster {
		d.time = min(d.time, t.Limits.Timeout)
	}
	d.fail, d.ignore = d.fail.normal(), d.ignore.normal()
	return d
}

// groupTeams puts teams with equal rules together. If that leaves too many
// groups, it asks only for equal Fail rules and conversions: what is blocked in
// an outage stays exact, and some requests make a call that no validator wants.
func (b *builder) groupTeams(teams []group, maxBytes int) map[string]group {
	by := func(identity func(demand) string) map[string]group {
		groups := map[string]group{}
		for _, team := range teams {
			team.demand = team.within(maxBytes)
			name := fmt.Sprintf("%.5x", sha256.Sum256([]byte(team.fail.String()+"|"+identity(team.demand))))
			g := groups[name]
			g.fail, g.ignore, g.time = team.fail, append(g.ignore, team.ignore...), max(g.time, team.time)
			g.values = append(g.values, team.values...)
			groups[name] = g
		}
		return groups
	}
	groups := by(func(d demand) string { return d.ignore.String() })
	if len(groups) > maxGroups {
		groups = by(func(d demand) string { return b.conversions(slices.Concat(d.fail, d.ignore)) })
	}
	for name, g := range groups {
		g.ignore = g.ignore.normal()
		g.demand = g.within(maxBytes)
		groups[name] = g
	}
	return groups
}

// within returns a team's demand, with wildcards in place of rules that would
// take more than maxBytes. Only their own size widens the Fail rules, since
// wider ones block more during an outage.
func (d demand) within(maxBytes int) demand {
	if d.fail.size() > maxBytes {
		d.fail = d.fail.widened()
	}
	if slices.Concat(d.fail, d.ignore).size() > 2*maxBytes {
		d.ignore = d.ignore.widened()
	}
	return d
}

// partition gives entries to each group of teams, to the namespaces under a
// BreakGlass, and to all that is left. The selectors keep the three apart.
func (b *builder) partition(platform demand, groups map[string]group, maxBytes int) []Entry {
	var relaxed []string
	for _, glass := range b.BreakGlasses {
		if name := glass.Spec.Target.Namespace; glass.Active && name != "" && !b.Protects(name) {
			relaxed = append(relaxed, name)
		}
	}
	requirement := func(label string, operator metav1.LabelSelectorOperator, values []string) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: label, Operator: operator, Values: slices.Compact(slices.Sorted(slices.Values(values)))}
	}
	ordinary := requirement(corev1.LabelMetadataName, metav1.LabelSelectorOpNotIn, slices.Concat(b.Settings.ProtectedNamespaces(), relaxed))
	// Cluster-scoped objects ignore selectors, so only the last group may have them.
	shared := demand{platform.fail.selectable(), platform.ignore.selectable(), platform.time}
	with := func(team demand) demand {
		d := shared.union(team)
		if b.phase == policy.Mutating {
			d.time = shared.time + team.time
		}
		return d
	}

	var entries []Entry
	var claimed []string
	var anyTeam demand
	for _, name := range slices.Sorted(maps.Keys(groups)) {
		g := groups[name]
		entries = append(entries, b.entriesOf(name, with(g.demand), ordinary, requirement(b.Settings.TenantLabel, metav1.LabelSelectorOpIn, g.values))...)
		if claimed = append(claimed, g.values...); len(relaxed) > 0 {
			anyTeam = anyTeam.union(g.demand)
		}
	}
	if len(relaxed) > 0 {
		d := with(demand{ignore: slices.Concat(anyTeam.fail, anyTeam.ignore).normal(), time: anyTeam.time}.within(maxBytes))
		d.fail, d.ignore = nil, slices.Concat(d.fail, d.ignore)
		entries = append(entries, b.entriesOf("break-glass", d, requirement(corev1.LabelMetadataName, metav1.LabelSelectorOpIn, relaxed))...)
	}
	rest := []metav1.LabelSelectorRequirement{ordinary}
	if len(claimed) > 0 {
		rest = append(rest, requirement(b.Settings.TenantLabel, metav1.LabelSelectorOpNotIn, claimed))
	}
	return append(entries, b.entriesOf("cluster", platform, rest...)...)
}

// entriesOf writes up to four entries for one group of namespaces. Each takes
// the requests that it wants and no earlier one does. Fail comes first, so that a
// request that any fail-closed validator wants is refused during an outage.
func (b *builder) entriesOf(name string, d demand, selector ...metav1.LabelSelectorRequirement) []Entry {
	versions := b.chooseVersions(slices.Concat(d.fail, d.ignore))
	fail, ignore := versions.apply(d.fail), versions.apply(d.ignore)
	var entries []Entry
	var earlier ruleSet
	for _, layer := range []struct {
		name          string
		failurePolicy v1alpha1.FailurePolicy
		ruleSet       ruleSet
	}{
		{"fail-converted", v1alpha1.FailurePolicyFail, versions.converted(fail)},
		{"fail", v1alpha1.FailurePolicyFail, fail},
		{"ignore-converted", v1alpha1.FailurePolicyIgnore, versions.converted(ignore)},
		{"ignore", v1alpha1.FailurePolicyIgnore, ignore},
	} {
		own := layer.ruleSet.minus(earlier).reduced()
		if len(own) == 0 {
			continue
		}
		entries = append(entries, Entry{
			Name:              fmt.Sprintf("%s.%s.%s.%s", layer.name, name, b.phase, v1alpha1.Group),
			FailurePolicy:     admissionregistrationv1.FailurePolicyType(layer.failurePolicy),
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: selector},
			Rules:             own.webhookRules(),
			MatchConditions:   b.conditionsFor(own, earlier),
			TimeoutSeconds:    int32(min((cmp.Or(d.time, policy.DefaultTimeout)+timeoutSlack+time.Second-1)/time.Second, maxEntrySeconds)), //nolint:gosec // At most 30.
			Path:              b.phase.Path(layer.failurePolicy),
		})
		earlier = append(earlier, own...)
	}
	return entries
}

// fit says whether the API server can store and compile the entries.
func fit(entries []Entry) bool {
	long := func(c admissionregistrationv1.MatchCondition) bool { return len(c.Expression) > maxExpressionBytes }
	// API types always encode.
	data, _ := json.Marshal(entries)
	return len(data)+len(entries)*entryOverhead <= maxEntriesBytes &&
		!slices.ContainsFunc(entries, func(e Entry) bool { return slices.ContainsFunc(e.MatchConditions, long) })
}
