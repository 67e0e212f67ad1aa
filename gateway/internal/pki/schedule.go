package pki

import "time"

const (
	// DefaultLifetime is how long a CA lives unless told otherwise.
	DefaultLifetime = 365 * 24 * time.Hour
	// MinLifetime is the shortest lifetime that leaves each stage of a rotation
	// more than the one second that certificates can tell apart.
	MinLifetime = 10 * time.Second

	// maxSettle is far above the minute or two that a kubelet takes to refresh
	// a mounted Secret, and also covers a node that is cut off for a while.
	maxSettle = 24 * time.Hour
)

type validity struct{ from, until time.Time }

// A schedule says when certificates change, all as shares of a CA's lifetime:
//
//	0            1/2          1/2 + settle          3/4                1
//	CA signs     next CA is   next CA signs, if     next CA signs      CA expires and
//	             trusted      trusted everywhere    in any case        is dropped
//
// A leaf lives for half of the lifetime and is renewed half way.
type schedule struct{ lifetime time.Duration }

// A step is what a rotation needs next.
type step int

const (
	stepNone step = iota
	// stepIntroduce adds a CA that is trusted and signs nothing yet.
	stepIntroduce
	// stepConfirm asks whether everyone has been given the next CA.
	stepConfirm
	// stepPromote makes the next CA the signer.
	stepPromote
)

// progress is how far a rotation has come.
type progress struct {
	signer validity
	next   *validity
	// published is when the next CA was first seen everywhere, or zero.
	published time.Time
}

func (s schedule) step(p progress, now time.Time) step {
	// After a change of the setting, the shorter of the two lifetimes rules.
	life := min(s.lifetime, p.signer.until.Sub(p.signer.from))
	if p.next == nil || !now.Before(p.next.until) {
		if now.Before(p.signer.from.Add(life / 2)) {
			return stepNone
		}
		return stepIntroduce
	}
	// A team can refuse its Secret for ever, so the wait for it has an end: half
	// of the time that was left, which keeps a margin even after a late start.
	left := min(p.signer.until.Sub(p.next.from), life/2)
	switch {
	case !now.Before(p.next.from.Add(left / 2)):
		return stepPromote
	case p.published.IsZero():
		return stepConfirm
	case !now.Before(p.published.Add(min(life/6, maxSettle))):
		return stepPromote
	default:
		return stepNone
	}
}

func (s schedule) leafExpiry(ca validity, now time.Time) time.Time {
	if until := now.Add(s.lifetime / 2); until.Before(ca.until) {
		return until
	}
	return ca.until
}

// leafDue is false for a leaf that ends with its CA, which a new one would too.
func (s schedule) leafDue(leaf, ca validity, now time.Time) bool {
	return leaf.until.Before(ca.until) && leaf.until.Sub(now) < s.lifetime/4
}

// tick is how often the schedule is consulted.
func (s schedule) tick() time.Duration { return min(s.lifetime/80, time.Minute) }
