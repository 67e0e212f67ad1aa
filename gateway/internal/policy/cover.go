package policy

import (
	"cmp"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
)

// claim is an atom on its way into a webhook entry.
type claim struct {
	atom
	// team says that it leaves out what is kept from teams.
	team bool
}

// includes says whether c wants all that other does, operations aside.
func (c claim) includes(other claim) bool {
	if !c.covers(other.key) || c.team && !other.team {
		return false
	}
	_, named := other.namedGuard()
	return !named || c.resource != wildcard
}

func (c claim) meets(other claim) bool { return c.mask&other.mask != 0 && c.overlaps(other.key) }

// cover is the union of some claims. Its methods leave the receiver as it is.
type cover []claim

// normal sorts the claims, and joins those that differ only in their operations.
func (c cover) normal() cover {
	order := func(a, b claim) int {
		return cmp.Or(a.compare(b.key), cmp.Compare(a.versions, b.versions), trueFirst(a.team, b.team))
	}
	sorted := slices.Clone(c)
	slices.SortFunc(sorted, order)
	joined := sorted[:0]
	for _, next := range sorted {
		if last := len(joined) - 1; last >= 0 && order(joined[last], next) == 0 {
			joined[last].mask |= next.mask
		} else {
			joined = append(joined, next)
		}
	}
	return slices.Clip(joined)
}

// String is equal for equal normal covers of teams.
func (c cover) String() string {
	var b strings.Builder
	for _, cl := range c {
		for _, part := range [...]string{cl.group, cl.resource, cl.sub, cl.versions, string(rune(cl.mask))} {
			b.WriteString(part)
			b.WriteByte('/')
		}
	}
	return b.String()
}

// minus takes away, by resource and operation, what rules alone can take away.
// Where a wildcard or a team's limits prevent that, a condition must.
func (c cover) minus(others cover) cover {
	return c.without(others, func(int, int) bool { return true })
}

// reduced drops what the cover's other claims already include.
func (c cover) reduced() cover {
	return c.without(c, func(i, j int) bool { return i != j })
}

func (c cover) without(others cover, counts func(i, j int) bool) cover {
	var left cover
	for i, cl := range c {
		for j := range others {
			if others[j].mask&cl.mask != 0 && counts(i, j) && others[j].includes(cl) {
				cl.mask &^= others[j].mask
			}
		}
		if cl.mask != 0 {
			left = append(left, cl)
		}
	}
	return left
}

// selectable keeps what obeys a namespace selector: namespaced objects, and
// Namespaces themselves.
func (c cover) selectable() cover {
	var kept cover
	for _, cl := range c {
		if ops := cl.mask & clusterOps; ops != 0 && cl.overlaps(namespaces) {
			kept = append(kept, claim{atom{key{namespaces.group, namespaces.resource, cl.sub}, ops, cl.versions}, cl.team})
		}
		if cl.mask &= namespacedOps; cl.mask != 0 && !namespaces.covers(cl.key) {
			kept = append(kept, cl)
		}
	}
	return kept
}

// weight is about how many bytes the cover can take in an entry. A resource that
// is set apart for conversion is written once for each subresource that a
// wildcard names.
func (c cover) weight() int {
	const perClaim = 16
	size, subs := 0, map[string]bool{}
	for _, cl := range c {
		if size += len(cl.group) + len(cl.resource) + len(cl.sub) + len(cl.versions) + perClaim; cl.wild() {
			subs[cl.sub] = true
		}
	}
	return size * max(1, len(subs))
}

// widened returns a few wildcards that include a team's cover.
func (c cover) widened() cover {
	wide := make(cover, len(c))
	for i, cl := range c {
		k := key{wildcard, wildcard, wildcard}
		if guard, named := cl.namedGuard(); named {
			k = key{wildcard, guard.resource, wildcard}
		}
		wide[i] = claim{atom{k, cl.mask, wildcard}, cl.team}
	}
	return wide.normal()
}

// scoped splits a mask into the fewest pairs of scope and operations.
func (m mask) scoped(yield func(admissionregistrationv1.ScopeType, mask) bool) {
	namespaced, cluster := m&namespacedOps, m>>scopeShift
	if namespaced == cluster {
		yield(admissionregistrationv1.AllScopes, namespaced)
		return
	}
	if namespaced != 0 && !yield(admissionregistrationv1.NamespacedScope, namespaced) {
		return
	}
	if cluster != 0 {
		yield(admissionregistrationv1.ClusterScope, cluster)
	}
}

// rules writes the cover for the API server. A resource with a wildcard gets a
// rule to itself, since mixing one with others makes the configuration invalid.
func (c cover) rules() []admissionregistrationv1.RuleWithOperations {
	type shape struct {
		group, versions, alone string
		scope                  admissionregistrationv1.ScopeType
		ops                    mask
	}
	var rules []admissionregistrationv1.RuleWithOperations
	position := map[shape]int{}
	for _, cl := range c {
		resource := key{resource: cl.resource, sub: cl.sub}.String()
		for scope, ops := range cl.mask.scoped {
			s := shape{group: cl.group, versions: cl.versions, scope: scope, ops: ops}
			if strings.Contains(resource, wildcard) {
				s.alone = resource
			}
			i, seen := position[s]
			if !seen {
				i, position[s] = len(rules), len(rules)
				rule := admissionregistrationv1.RuleWithOperations{Rule: admissionregistrationv1.Rule{
					APIGroups: []string{cl.group}, APIVersions: strings.Split(cl.versions, ","), Scope: new(scope),
				}}
				for _, name := range ops.names() {
					rule.Operations = append(rule.Operations, admissionregistrationv1.OperationType(name))
				}
				rules = append(rules, rule)
			}
			if !slices.Contains(rules[i].Resources, resource) {
				rules[i].Resources = append(rules[i].Resources, resource)
			}
		}
	}
	return rules
}
