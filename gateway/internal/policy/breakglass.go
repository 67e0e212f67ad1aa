package policy

import (
	"cmp"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
)

// BreakGlass is a compiled BreakGlass.
type BreakGlass struct {
	Name string
	acceptance.Version
	Spec *v1alpha1.BreakGlassSpec
	// Active says that it had not expired when it was compiled.
	Active bool
}

// Expired says whether the break-glass has ended.
func (b *BreakGlass) Expired(now time.Time) bool { return !now.Before(b.Spec.ExpiresAt.Time) }

func (s *Snapshot) addBreakGlasses(objects []*v1alpha1.BreakGlass) {
	for _, object := range objects {
		b := &BreakGlass{Name: object.Name, Version: acceptance.VersionOf(object), Spec: &object.Spec}
		b.Active = !b.Expired(s.Time)
		s.BreakGlasses = append(s.BreakGlasses, b)
		s.expiresAt(b.Spec.ExpiresAt.Time)
	}
	slices.SortFunc(s.BreakGlasses, func(a, b *BreakGlass) int { return cmp.Compare(a.Name, b.Name) })
}

// Relaxed returns the BreakGlass that relaxes a validator in a namespace, or
// with "" everywhere. It is nil if there is none.
func (s *Snapshot) Relaxed(v *Validator, namespace string, now time.Time) *BreakGlass {
	for _, b := range s.BreakGlasses {
		t := &b.Spec.Target
		if !b.Expired(now) && (t.All || t.Validator == v.ID || t.Tenant == v.Tenant.Name || namespace != "" && t.Namespace == namespace) {
			return b
		}
	}
	return nil
}
