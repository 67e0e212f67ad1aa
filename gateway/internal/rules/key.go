// Package rules is the vocabulary for "which requests": resources, operations
// and versions, and the resources that validators never see. Package policy
// matches requests in it and package entries routes them in it, which is why
// the two agree. It is pure.
package rules

import (
	"cmp"
	"slices"
)

// Any is the wildcard.
const Any = "*"

// Key names a resource or subresource. Each part may be Any. As in the API
// server, the subresource Any includes the resource itself.
type Key struct{ Group, Resource, SubResource string }

// String spells the key as kubectl does, such as deployments.apps/scale.
func (k Key) String() string {
	name := k.Resource
	if k.Group != "" {
		name += "." + k.Group
	}
	if k.SubResource != "" {
		name += "/" + k.SubResource
	}
	return name
}

// Covers says whether k names everything that other names.
func (k Key) Covers(other Key) bool {
	return (k.Resource == Any || k.Resource == other.Resource) &&
		(k.Group == Any || k.Group == other.Group) &&
		(k.SubResource == Any || k.SubResource == other.SubResource)
}

// Overlaps says whether some request is named by both.
func (k Key) Overlaps(other Key) bool {
	meet := func(a, b string) bool { return a == b || a == Any || b == Any }
	return meet(k.Resource, other.Resource) && meet(k.Group, other.Group) && meet(k.SubResource, other.SubResource)
}

// Within says whether one of keys covers k.
func (k Key) Within(keys []Key) bool {
	return slices.ContainsFunc(keys, func(other Key) bool { return other.Covers(k) })
}

// IsWildcard says whether the key can name more than one resource.
func (k Key) IsWildcard() bool { return k.Group == Any || k.Resource == Any }

// WithSubResources widens the key to its resource and all subresources.
func (k Key) WithSubResources() Key { return Key{k.Group, k.Resource, Any} }

// Compare orders keys by group, resource and subresource.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Group, other.Group), cmp.Compare(k.Resource, other.Resource), cmp.Compare(k.SubResource, other.SubResource))
}
