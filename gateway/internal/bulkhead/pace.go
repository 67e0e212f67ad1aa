package bulkhead

import "time"

const (
	// smoothing is roughly how many of the latest calls decide the typical time.
	smoothing = 8
	// quietCalls is how many calls must go unanswered together before that says
	// something of the backend, and not only of one odd object.
	quietCalls = 5
	// slowMemory is how long a slow spell counts against a backend that has had no calls since.
	slowMemory = 10 * time.Second
	// coolDown is how long a backend that a burst overwhelmed gets no spare slots.
	// Each try costs one timeout's worth of calls.
	coolDown = 30 * time.Second
)

// pace is what is known of how fast a backend answers one validator. It reads no
// clock, and its user holds the lock.
type pace struct {
	// timeout is the validator's.
	timeout time.Duration
	// typical is a moving average of how long calls take, and answered says that
	// one has ended in a reply.
	typical  time.Duration
	answered bool
	// quietSince is when the present wait for any reply began, or zero.
	quietSince time.Time
	lastEnd    time.Time
	// overwhelmed is when calls in spare slots last proved too much for the backend.
	overwhelmed time.Time
}

// tooLong says that a call uses so much of its time that a burst would not fit in it.
func (p *pace) tooLong(took time.Duration) bool { return took > p.timeout*3/4 }

// slow says that the latest calls took too long.
func (p *pace) slow() bool { return p.tooLong(p.typical) }

// silence is how long the calls in flight have gone without any reply. The
// backend takes at least that long, whatever it did before.
func (p *pace) silence(now time.Time) time.Duration {
	if p.quietSince.IsZero() {
		return 0
	}
	return now.Sub(p.quietSince)
}

// keepsUp says that the backend answers in good time, and has not stopped.
func (p *pace) keepsUp(now time.Time) bool {
	return p.answered && !p.slow() && p.silence(now) <= 2*p.typical && now.Sub(p.overwhelmed) > coolDown
}

// need is the least time in which a call is worth starting. It has a margin, since
// under a lasting overload every call starts with just this much.
func (p *pace) need(now time.Time) time.Duration {
	if p.tooLong(p.silence(now)) {
		// This ends the queue, in which each call would hold one of the API server's connections in vain.
		return p.timeout
	}
	return max(p.typical+p.typical/8, p.silence(now), p.timeout/10)
}

// listen starts to measure the silence, unless that has begun.
func (p *pace) listen(now time.Time) {
	if p.quietSince.IsZero() {
		p.quietSince = now
	}
}

// resume is for the first call after a pause. The backend may have been mended meanwhile.
func (p *pace) resume(now time.Time) {
	if p.slow() && now.Sub(p.lastEnd) > slowMemory {
		p.typical, p.answered = 0, false
	}
}

// reply records an answer. The first, and the first after a slow spell, is believed outright.
func (p *pace) reply(took time.Duration) {
	if !p.answered || p.slow() {
		p.typical = took
	}
	p.typical += (took - p.typical) / smoothing
	p.answered, p.quietSince = true, time.Time{}
}

// timedOut records a call that would have taken longer than it did.
func (p *pace) timedOut(took time.Duration) { p.typical += max(0, took-p.typical) / smoothing }
