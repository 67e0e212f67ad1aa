package pki

import (
	"crypto/x509"
	"slices"
	"time"
)

// An authority is the CAs of one purpose, at one moment of their rotation. It
// is a value: a change makes a new one.
type authority struct {
	signer *pair
	// next is trusted and does not sign yet.
	next      *pair
	published time.Time
	// retired are trusted until they expire. Their keys are gone.
	retired []*x509.Certificate
}

func (a authority) trusted() []*x509.Certificate {
	// Oldest first, so that a promotion leaves the bundle as it was.
	all := append(slices.Clone(a.retired), a.signer.Leaf)
	if a.next != nil {
		all = append(all, a.next.Leaf)
	}
	return all
}

func (a authority) bundle() []byte { return encodeCertificates(a.trusted()) }

func (a authority) progress() progress {
	p := progress{signer: a.signer.validity(), published: a.published}
	if a.next != nil {
		p.next = new(a.next.validity())
	}
	return p
}

// advance takes the step that is due, and says whether anything changed.
// everywhere says whether all who must trust a CA have been given it.
func (a authority) advance(purpose string, s schedule, now time.Time, everywhere func(*pair) bool) (authority, bool, error) {
	before := len(a.retired)
	a.retired = slices.DeleteFunc(slices.Clone(a.retired), func(c *x509.Certificate) bool { return now.After(c.NotAfter) })
	switch s.step(a.progress(), now) {
	case stepIntroduce:
		next, err := newCA(purpose, now, s.lifetime)
		if err != nil {
			return a, false, err
		}
		a.next, a.published = next, time.Time{}
		return a, true, nil
	case stepConfirm:
		if everywhere(a.next) {
			a.published = now
			return a, true, nil
		}
	case stepPromote:
		return authority{signer: a.next, retired: append(a.retired, a.signer.Leaf)}, true, nil
	case stepNone:
	}
	return a, len(a.retired) != before, nil
}

// revive replaces a signer that expired while no gateway ran. Nothing that it
// signed still works, so there is no overlap to keep.
func (a authority) revive(purpose string, s schedule, now time.Time) (authority, bool, error) {
	if a.signer != nil && now.Before(a.signer.Leaf.NotAfter) {
		return a, false, nil
	}
	if a.next != nil && now.Before(a.next.Leaf.NotAfter) {
		return authority{signer: a.next}, true, nil
	}
	signer, err := newCA(purpose, now, s.lifetime)
	return authority{signer: signer}, true, err
}
