package entries

import (
	"slices"
	"strconv"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/usher-gateway/usher/gateway/internal/rules"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// The request's fields in a matchCondition. An empty one is absent there, and
// reading it would be an error that skips an Ignore entry without a word.
const (
	celGroup      = "request.resource.group"
	celResource   = "request.resource.resource"
	celSub        = "request.?subResource.orValue('')"
	celName       = "request.?name.orValue('')"
	celUser       = "request.userInfo.?username.orValue('')"
	celNamespaced = "(request.?namespace.orValue('') != '' && !(" + celGroup + " == '' && " + celResource + " == 'namespaces'))"
)

// conditionsFor says in CEL what an entry's rules cannot: which of the requests
// that they match belong to it. A condition costs the API server a conversion
// of the object on each request, so most entries of the platform's have none.
func (b *builder) conditionsFor(own, earlier ruleSet) []admissionregistrationv1.MatchCondition {
	var taken ruleSet
	for _, r := range earlier {
		if slices.ContainsFunc(own, r.meets) {
			taken = append(taken, r)
		}
	}
	var conditions []admissionregistrationv1.MatchCondition
	for _, c := range []struct{ name, expression string }{
		{"recoverable", unless(b.celExcluded(own))},
		{"wanted", celWants(own, true)},
		{"not-in-another-entry", unless(celWants(taken, false))},
	} {
		if c.expression != celTrue {
			conditions = append(conditions, admissionregistrationv1.MatchCondition{Name: c.name, Expression: c.expression})
		}
	}
	return conditions
}

// celExcluded is policy.Snapshot.Excluded, for the requests that a set can match.
// The namespaces are left to the selector.
func (b *builder) celExcluded(set ruleSet) string {
	clusterScoped := slices.DeleteFunc(slices.Clone(set), func(r entryRule) bool { return r.Operations&rules.ClusterScoped == 0 })
	terms := []string{
		celKeys(set.touching(rules.Essential)),
		and(celKeys(clusterScoped.touching([]rules.Key{rules.Definitions})), celName+".endsWith("+strconv.Quote(rules.OwnDefinitionSuffix)+")"),
		and(celKeys(clusterScoped.touching(rules.ClusterRoles)), celIn(celName, rules.OwnRoles)),
	}
	if user := b.Settings.GatewayUser; user != "" {
		terms = append(terms, and(celKeys(set.touching([]rules.Key{rules.Secrets})), celIn(celName, []string{pluginv1.TLSSecretName}), celIn(celUser, []string{user})))
	}
	return or(terms...)
}

// celWants is CEL for "the set wants this request". A wildcard does not want
// guarded resources, and a team's rule does not want what is kept from teams.
// matched says that the API server has matched the set's rules already, so that
// the expression need not repeat them.
func celWants(set ruleSet, matched bool) string {
	type class struct{ team, anyResource bool }
	var members, limits []string
	for _, kind := range []class{{false, false}, {false, true}, {true, false}, {true, true}} {
		part := slices.DeleteFunc(slices.Clone(set), func(r entryRule) bool { return class{r.team, r.Resource == rules.Any} != kind })
		if len(part) == 0 {
			continue
		}
		limit := celTrue
		if kind.anyResource {
			limit = unless(celKeys(part.touching(rules.Guarded)))
		}
		if kind.team {
			limit = and(limit, unless(celKeptFromTeams(part)))
		}
		members, limits = append(members, celRules(part)), append(limits, limit)
	}
	if matched && len(slices.Compact(slices.Clone(limits))) == 1 {
		return limits[0]
	}
	for i := range members {
		members[i] = and(members[i], limits[i])
	}
	return or(members...)
}

// celKeptFromTeams is package policy's keptFromTeams, for the requests that a set can match.
func celKeptFromTeams(set ruleSet) string {
	on := func(op rules.Operations, terms ...string) string {
		if !slices.ContainsFunc(set, func(r entryRule) bool { return r.Operations&op != 0 }) {
			return celFalse
		}
		return and(celIn("request.operation", op.Names()), and(terms...))
	}
	controller := or(celIn(celUser, []string{rules.ControllerManager}), celUser+".startsWith("+strconv.Quote(rules.ControllerPrefix)+")")
	return or(
		celKeys(set.touching(rules.PlatformOnly)),
		strconv.Quote(rules.NodesGroup)+" in request.userInfo.?groups.orValue([])",
		on(rules.Delete, celIn(celUser, rules.Collectors)),
		on(rules.Update, controller, "oldObject != null", "oldObject.?metadata.?deletionTimestamp.hasValue()"),
	)
}

// touching returns those of keys that some rule overlaps.
func (set ruleSet) touching(keys []rules.Key) []rules.Key {
	return slices.DeleteFunc(slices.Clone(keys), func(k rules.Key) bool {
		return !slices.ContainsFunc(set, func(r entryRule) bool { return r.Overlaps(k) })
	})
}

// celRules is the API server's rule matching, versions aside.
func celRules(set ruleSet) string {
	var operations []rules.Operations
	keys := map[rules.Operations][]rules.Key{}
	for _, r := range set {
		if keys[r.Operations] == nil {
			operations = append(operations, r.Operations)
		}
		keys[r.Operations] = append(keys[r.Operations], r.Key)
	}
	var terms []string
	for _, same := range operations {
		var when []string
		for scope, ops := range same.ByScope {
			term := celTrue
			if ops != rules.Namespaced {
				term = celIn("request.operation", ops.Names())
			}
			switch scope {
			case admissionregistrationv1.NamespacedScope:
				term = and(term, celNamespaced)
			case admissionregistrationv1.ClusterScope:
				term = and(term, unless(celNamespaced))
			default:
			}
			when = append(when, term)
		}
		terms = append(terms, and(celKeys(keys[same]), or(when...)))
	}
	return or(terms...)
}

// celKeys tests for any of keys, with one list for each placing of wildcards.
func celKeys(keys []rules.Key) string {
	var subjects []string
	lists := map[string][]string{}
	for _, k := range keys {
		var fields, values []string
		for _, part := range [][2]string{{celGroup, k.Group}, {celResource, k.Resource}, {celSub, k.SubResource}} {
			if part[1] != rules.Any {
				fields, values = append(fields, part[0]), append(values, part[1])
			}
		}
		if len(fields) == 0 {
			return celTrue
		}
		subject := strings.Join(fields, " + '/' + ")
		if lists[subject] == nil {
			subjects = append(subjects, subject)
		}
		lists[subject] = append(lists[subject], strings.Join(values, "/"))
	}
	terms := make([]string, len(subjects))
	for i, subject := range subjects {
		terms[i] = celIn(subject, lists[subject])
	}
	return or(terms...)
}

// celIn quotes each value, so that a name stays text.
func celIn(subject string, values []string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return subject + " in [" + strings.Join(quoted, ", ") + "]"
}

const (
	celTrue  = "true"
	celFalse = "false"
)

func and(terms ...string) string { return join(terms, " && ", celTrue, celFalse) }
func or(terms ...string) string  { return join(terms, " || ", celFalse, celTrue) }

func join(terms []string, operator, neutral, absorbing string) string {
	if slices.Contains(terms, absorbing) {
		return absorbing
	}
	terms = slices.DeleteFunc(slices.Clone(terms), func(term string) bool { return term == neutral })
	switch len(terms) {
	case 0:
		return neutral
	case 1:
		return terms[0]
	}
	return "(" + strings.Join(terms, operator) + ")"
}

func unless(term string) string {
	switch term {
	case celTrue:
		return celFalse
	case celFalse:
		return celTrue
	}
	return "!(" + term + ")"
}
