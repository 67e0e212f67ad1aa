package rules

import (
	"slices"
	"strings"

	"github.com/usher-gateway/usher/gateway/internal/review"
)

// Rule is one resource of one of a validator's rules. It is comparable.
type Rule struct {
	Key
	Operations Operations
	// Versions is Any, or a sorted list with commas between.
	Versions string
}

// Names says whether the rule names a resource, whatever the operation. A
// wildcard never names a guarded resource.
func (r Rule) Names(k Key) bool {
	return r.Covers(k) && (r.Resource != Any || !k.Within(Guarded))
}

// Matches says whether the rule wants a request, in some version.
func (r Rule) Matches(t Target) bool { return r.Operations&t.Operation != 0 && r.Names(t.Key) }

// Accepts says whether the rule names an API version.
func (r Rule) Accepts(version string) bool {
	return r.Versions == Any || r.Versions == version || slices.Contains(strings.Split(r.Versions, ","), version)
}

// Target is what a request does: one operation, in one scope, on one resource.
type Target struct {
	Key
	Operation Operations
}

// TargetOf returns what a review does.
func TargetOf(r *review.Review) Target {
	scope := ClusterScoped
	if r.Namespaced() {
		scope = Namespaced
	}
	return Target{Key{r.Resource.Group, r.Resource.Resource, r.SubResource}, ParseOperation(string(r.Operation)) & scope}
}
