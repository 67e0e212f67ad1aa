package verdict

import (
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// maxAnnotationsPerTenant bounds what a tenant's plugins add to one audit event.
const maxAnnotationsPerTenant = 32

// annotations records in the audit log all that was not a plain pass. The API
// server puts the webhook's name before each key.
func annotations(id string, notable []*Outcome) map[string]string {
	all := map[string]string{"id": id}
	lists := map[string][]string{}
	left := 0
	for tenant := range byTenant(notable) {
		room := maxAnnotationsPerTenant
		for _, o := range tenant {
			for key, detail := range o.facts {
				lists[key] = append(lists[key], o.ID()+detail)
			}
			for _, key := range slices.Sorted(maps.Keys(o.AuditAnnotations)) {
				if room--; room < 0 {
					left++
				} else {
					all[annotationKey(o, key)] = o.AuditAnnotations[key]
				}
			}
		}
	}
	for key, list := range lists {
		all[key] = strings.Join(list, ", ")
	}
	if left > 0 {
		all["annotations-left-out"] = strconv.Itoa(left)
	}
	return all
}

// facts yields the key of each annotation that must list the validator, such as
// "denied", with the detail that follows the validator's name in that list.
func (o *Outcome) facts(yield func(key, detail string) bool) {
	var kind string
	if o.Failure != nil {
		kind = " (" + string(o.Failure.Kind) + ")"
	}
	for _, fact := range []struct {
		holds       bool
		key, detail string
	}{
		{o.Denies(), "denied", ""},
		{o.WouldDeny(), "would-deny", ""},
		{o.FailsClosed(), "failed-closed", kind},
		{o.Verdict == Error && !o.FailsClosed(), "failed-open", kind},
		{o.Patched && o.Mode == v1alpha1.ModeEnforce, "patched", ""},
		{o.Patched && o.Mode != v1alpha1.ModeEnforce, "would-patch", ""},
		{o.Excused > 0, "excused", " (" + strconv.Itoa(o.Excused) + ")"},
		{o.Exemption != "", "exempted", " (" + o.Exemption + ": " + Clean(o.ExemptionReason, MaxTextLength) + ")"},
		{o.BreakGlass != "", "break-glass", " (" + o.BreakGlass + ")"},
	} {
		if fact.holds && !yield(fact.key, fact.detail) {
			return
		}
	}
}

// annotationKey is tenant_validator_key; neither name can hold an underscore,
// so no plugin can write another's key. The API server drops a key that is not
// a plain name of at most 63 characters. Such a key has its other characters
// replaced and is cut short, and a digest at its end keeps it unique.
func annotationKey(o *Outcome, key string) string {
	full := o.Tenant + "_" + o.Name + "_" + key
	if !strings.Contains(full, "/") && len(validation.IsQualifiedName(full)) == 0 {
		return full
	}
	plain := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '.' {
			return r
		}
		return '-'
	}, full)
	sum := sha256.Sum256([]byte(full))
	return plain[:min(len(plain), maxNameLength-9)] + "-" + hex.EncodeToString(sum[:4])
}
