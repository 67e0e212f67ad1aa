package agones

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/internal/object"
)

// resources keeps its quantities raw, so that a bad one is a violation at its
// own field rather than an unreadable object.
type resources struct {
	Requests map[string]json.RawMessage `json:"requests"`
	Limits   map[string]json.RawMessage `json:"limits"`
}

func (j *judge) resources(field string, r resources) {
	requests, limits := j.quantities(field+".requests", r.Requests), j.quantities(field+".limits", r.Limits)
	for _, name := range slices.Sorted(maps.Keys(requests)) {
		request := requests[name]
		if limit, ok := limits[name]; ok && request.Cmp(limit) > 0 {
			j.Add("resources", fieldpath.Key(field+".requests", name), request.String()+" is above the limit of "+limit.String(),
				"lower the request or raise the limit")
		}
	}
}

// Parsing or comparing 1e999999999 would compute all its digits.
var hugeQuantity = regexp.MustCompile(`[eE][-+]?\d{3}|\d{64}`)

// quantities reports the bad ones and returns the rest.
func (j *judge) quantities(field string, raw map[string]json.RawMessage) map[string]resource.Quantity {
	good := map[string]resource.Quantity{}
	for _, name := range slices.Sorted(maps.Keys(raw)) {
		var q resource.Quantity
		switch at := fieldpath.Key(field, name); {
		case hugeQuantity.Match(raw[name]) || q.UnmarshalJSON(raw[name]) != nil:
			j.Add("resources", at, object.Quote(strings.Trim(string(raw[name]), `"`))+" is not a quantity", "write it like 500m or 64Mi")
		case q.Sign() < 0:
			j.Add("resources", at, q.String()+" is negative", "use 0 or more")
		default:
			good[name] = q
		}
	}
	return good
}
