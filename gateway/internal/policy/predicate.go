package policy

import (
	"slices"
	"strconv"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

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
func (s *Snapshot) conditionsFor(own, earlier cover) []admissionregistrationv1.MatchCondition {
	var taken cover
	for _, cl := range earlier {
		if slices.ContainsFunc(own, cl.meets) {
			taken = append(taken, cl)
		}
	}
	var conditions []admissionregistrationv1.MatchCondition
	for _, c := range []struct{ name, expression string }{
		{"recoverable", unless(s.celExcluded(own))},
		{"wanted", celWants(own, true)},
		{"not-in-another-entry", unless(celWants(taken, false))},
	} {
		if c.expression != celTrue {
			conditions = append(conditions, admissionregistrationv1.MatchCondition{Name: c.name, Expression: c.expression})
		}
	}
	return conditions
}

// celExcluded is Snapshot.Excluded, for the requests that a cover can match.
// The namespaces are left to the selector.
func (s *Snapshot) celExcluded(c cover) string {
	clusterScoped := slices.DeleteFunc(slices.Clone(c), func(cl claim) bool { return cl.mask&clusterOps == 0 })
	terms := []string{
		celKeys(c.touching(essential)),
		and(celKeys(clusterScoped.touching([]key{definitions})), celName+".endsWith("+strconv.Quote(ownDefinitionSuffix)+")"),
		and(celKeys(clusterScoped.touching(clusterRoles)), celIn(celName, ownRoles)),
	}
	if user := s.Settings.GatewayUser; user != "" {
		terms = append(terms, and(celKeys(c.touching([]key{secrets})), celIn(celName, []string{pluginv1.TLSSecretName}), celIn(celUser, []string{user})))
	}
	return or(terms...)
}

// celWants says whether a cover wants a request. With matched, the request is
// known to match the cover's rules, which may then go unsaid.
func celWants(c cover, matched bool) string {
	type class struct{ team, anyResource bool }
	var members, limits []string
	for _, kind := range []class{{false, false}, {false, true}, {true, false}, {true, true}} {
		part := slices.DeleteFunc(slices.Clone(c), func(cl claim) bool { return class{cl.team, cl.resource == wildcard} != kind })
		if len(part) == 0 {
			continue
		}
		limit := celTrue
		if kind.anyResource {
			limit = unless(celKeys(part.touching(guarded)))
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

// celKeptFromTeams is keptFromTeams, for the requests that a cover can match.
func celKeptFromTeams(c cover) string {
	on := func(op mask, terms ...string) string {
		if !slices.ContainsFunc(c, func(cl claim) bool { return cl.mask&op != 0 }) {
			return celFalse
		}
		return and(celIn("request.operation", op.names()), and(terms...))
	}
	controller := or(celIn(celUser, []string{controllerManager}), celUser+".startsWith("+strconv.Quote(controllerPrefix)+")")
	return or(
		celKeys(c.touching(platformOnly)),
		strconv.Quote(nodesGroup)+" in request.userInfo.?groups.orValue([])",
		on(opDelete, celIn(celUser, collectors)),
		on(opUpdate, controller, "oldObject != null", "oldObject.?metadata.?deletionTimestamp.hasValue()"),
	)
}

// touching returns those of keys that some claim overlaps.
func (c cover) touching(keys []key) []key {
	return slices.DeleteFunc(slices.Clone(keys), func(k key) bool {
		return !slices.ContainsFunc(c, func(cl claim) bool { return cl.overlaps(k) })
	})
}

// celRules is the API server's rule matching, versions aside.
func celRules(c cover) string {
	var masks []mask
	keys := map[mask][]key{}
	for _, cl := range c {
		if keys[cl.mask] == nil {
			masks = append(masks, cl.mask)
		}
		keys[cl.mask] = append(keys[cl.mask], cl.key)
	}
	var terms []string
	for _, m := range masks {
		var when []string
		for scope, ops := range m.scoped {
			term := celTrue
			if ops != namespacedOps {
				term = celIn("request.operation", ops.names())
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
		terms = append(terms, and(celKeys(keys[m]), or(when...)))
	}
	return or(terms...)
}

// celKeys tests for any of keys, with one list for each placing of wildcards.
func celKeys(keys []key) string {
	var subjects []string
	lists := map[string][]string{}
	for _, k := range keys {
		var fields, values []string
		for _, part := range [][2]string{{celGroup, k.group}, {celResource, k.resource}, {celSub, k.sub}} {
			if part[1] != wildcard {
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
