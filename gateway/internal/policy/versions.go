package policy

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// discovery is what is known of the API server's resources.
type discovery struct {
	served      func(group, resource string) []string
	convertible []schema.GroupResource
}

// reached returns the convertible resources that a cover wants, also through a wildcard.
func (d discovery) reached(c cover) []key {
	var keys []key
	for _, resource := range d.convertible {
		keys = append(keys, key{resource.Group, resource.Resource, wildcard})
	}
	return c.touching(keys)
}

// conversions is equal for teams that can share an entry without one's
// versions keeping another's objects from being converted.
func (d discovery) conversions(c cover) string {
	var b strings.Builder
	for _, k := range d.reached(c) {
		if version := chooseVersion(k, c, d.served); version != wildcard {
			b.WriteString(k.String() + "@" + version + ";")
		}
	}
	return b.String()
}

// versions says which API versions a group's entries name for each resource.
// Naming one makes the API server convert to it; the wildcard takes whatever
// the client sent.
type versions struct {
	chosen map[key]string
	// apart holds the resources whose conversion a wildcard rule would defeat,
	// since the API server prefers any rule that matches without one. They get
	// entries of their own.
	apart []key
}

func chooseVersions(all cover, d discovery) versions {
	v := versions{chosen: map[key]string{}}
	all = all.normal()
	var wild, named []key
	keys := d.reached(all)
	for _, cl := range all {
		keys = append(keys, cl.whole())
	}
	for _, k := range keys {
		if _, done := v.chosen[k]; done {
			continue
		}
		if v.chosen[k] = chooseVersion(k, all, d.served); k.wild() {
			wild = append(wild, k)
		} else if v.chosen[k] != wildcard {
			named = append(named, k)
		}
	}
	for _, k := range named {
		if slices.ContainsFunc(wild, func(w key) bool { return w.overlaps(k) && v.chosen[w] != v.chosen[k] }) {
			v.apart = append(v.apart, k)
		}
	}
	return v
}

// chooseVersion names a version when all validators of a resource pin it, and
// also when all of the platform's do. Otherwise a team could switch off a
// fail-open platform validator, by pinning another version and writing in it.
func chooseVersion(k key, all cover, served func(group, resource string) []string) string {
	var everyone, platform string
	agree := func(sofar *string, versions string) {
		if *sofar != "" && *sofar != versions {
			versions = wildcard
		}
		*sofar = versions
	}
	for i := range all {
		if cl := &all[i]; cl.overlaps(k) {
			if agree(&everyone, cl.versions); !cl.team {
				agree(&platform, cl.versions)
			}
		}
	}
	if everyone != wildcard || platform == "" || k.wild() {
		return everyone
	}
	if served != nil {
		// With one version there is nothing to convert, and a version that is not
		// served would keep the resource from the teams' validators too.
		if known := served(k.group, k.resource); len(known) == 1 || len(known) > 1 && !slices.ContainsFunc(known, atom{versions: platform}.accepts) {
			return wildcard
		}
	}
	return platform
}

func (v versions) apply(c cover) cover {
	c = slices.Clone(c)
	for i := range c {
		c[i].versions = v.chosen[c[i].whole()]
	}
	return c.normal()
}

// converted returns the part of a cover that lies in the resources set apart.
func (v versions) converted(c cover) cover {
	var part cover
	for _, k := range v.apart {
		for _, cl := range c {
			if narrow := (key{k.group, k.resource, cl.sub}); cl.names(narrow) {
				part = append(part, claim{atom{narrow, cl.mask, v.chosen[k]}, cl.team})
			}
		}
	}
	return part.normal()
}
