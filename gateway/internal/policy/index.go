package policy

import "slices"

// index finds the validators that may want a resource, so that the others cost
// a request nothing.
type index struct {
	// byResource is keyed by whole resources.
	byResource map[key][]*Validator
	// wild holds the validators with a wildcard rule, which are in no other list.
	wild []*Validator
}

func (x *index) add(v *Validator) {
	if slices.ContainsFunc(v.match.atoms, atom.wild) {
		x.wild = append(x.wild, v)
		return
	}
	if x.byResource == nil {
		x.byResource = map[key][]*Validator{}
	}
	for _, a := range v.match.atoms {
		if list := x.byResource[a.whole()]; len(list) == 0 || list[len(list)-1] != v {
			x.byResource[a.whole()] = append(list, v)
		}
	}
}

// appendCovering adds the validators whose rules cover the target.
func (x *index) appendCovering(list []*Validator, t target) []*Validator {
	named := x.byResource[t.whole()]
	list = slices.Grow(list, len(named))
	for _, group := range [...][]*Validator{named, x.wild} {
		for _, v := range group {
			if v.covers(t) {
				list = append(list, v)
			}
		}
	}
	return list
}

// covers says whether a rule covers the target, in any version.
func (v *Validator) covers(t target) bool {
	for i := range v.match.atoms {
		if a := &v.match.atoms[i]; a.mask&t.bit != 0 && a.names(t.key) {
			return true
		}
	}
	return false
}

// accepts says whether a rule that covers the target names the version.
func (v *Validator) accepts(t target, version string) bool {
	for i := range v.match.atoms {
		if a := &v.match.atoms[i]; a.mask&t.bit != 0 && a.names(t.key) && a.accepts(version) {
			return true
		}
	}
	return false
}
