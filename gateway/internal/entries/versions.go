package entries

import (
	"slices"
	"strings"

	"github.com/usher-gateway/usher/gateway/internal/rules"
)

// conversions is equal for teams that can share an entry without one's
// versions keeping another's objects from being converted.
func (b *builder) conversions(set ruleSet) string {
	var identity strings.Builder
	for _, k := range set.touching(b.convertible) {
		if version := b.chooseVersion(k, set); version != rules.Any {
			identity.WriteString(k.String() + "@" + version + ";")
		}
	}
	return identity.String()
}

// versions says which API versions a group's entries name for each resource.
// Naming one makes the API server convert to it; the wildcard takes whatever
// the client sent.
type versions struct {
	chosen map[rules.Key]string
	// apart holds the resources whose conversion a wildcard rule would defeat,
	// since the API server prefers any rule that matches without one. They get
	// entries of their own.
	apart []rules.Key
}

func (b *builder) chooseVersions(all ruleSet) versions {
	v := versions{chosen: map[rules.Key]string{}}
	all = all.normal()
	var wild, named []rules.Key
	keys := all.touching(b.convertible)
	for _, r := range all {
		keys = append(keys, r.WithSubResources())
	}
	for _, k := range keys {
		if _, done := v.chosen[k]; done {
			continue
		}
		if v.chosen[k] = b.chooseVersion(k, all); k.IsWildcard() {
			wild = append(wild, k)
		} else if v.chosen[k] != rules.Any {
			named = append(named, k)
		}
	}
	for _, k := range named {
		if slices.ContainsFunc(wild, func(w rules.Key) bool { return w.Overlaps(k) && v.chosen[w] != v.chosen[k] }) {
			v.apart = append(v.apart, k)
		}
	}
	return v
}

// chooseVersion names a version when all validators of a resource pin it, and
// also when all of the platform's do. Otherwise a team could switch off a
// fail-open platform validator, by pinning another version and writing in it.
func (b *builder) chooseVersion(k rules.Key, all ruleSet) string {
	var everyone, platform string
	agree := func(sofar *string, versions string) {
		if *sofar != "" && *sofar != versions {
			versions = rules.Any
		}
		*sofar = versions
	}
	for i := range all {
		if r := &all[i]; r.Overlaps(k) {
			if agree(&everyone, r.Versions); !r.team {
				agree(&platform, r.Versions)
			}
		}
	}
	if everyone != rules.Any || platform == "" || k.IsWildcard() {
		return everyone
	}
	// With one version there is nothing to convert, and a version that is not
	// served would keep the resource from the teams' validators too.
	if known := b.served.Versions(k.Group, k.Resource); len(known) == 1 || len(known) > 1 && !slices.ContainsFunc(known, rules.Rule{Versions: platform}.Accepts) {
		return rules.Any
	}
	return platform
}

func (v versions) apply(set ruleSet) ruleSet {
	set = slices.Clone(set)
	for i := range set {
		set[i].Versions = v.chosen[set[i].WithSubResources()]
	}
	return set.normal()
}

// converted returns the part of a set that lies in the resources set apart.
func (v versions) converted(set ruleSet) ruleSet {
	var part ruleSet
	for _, k := range v.apart {
		for _, r := range set {
			if narrow := r.narrowed(k.Group, k.Resource); r.Names(narrow.Key) {
				narrow.Versions = v.chosen[k]
				part = append(part, narrow)
			}
		}
	}
	return part.normal()
}
