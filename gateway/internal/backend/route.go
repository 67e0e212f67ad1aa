package backend

// route is one tenant's use of a connection.
type route struct {
	*connection
	tenant  string
	breaker *breaker
}

// refusal returns the error for a call while the breaker is open, or nil.
func (r route) refusal() error {
	if refusal := r.breaker.refusal.Load(); refusal != nil {
		return new(*refusal) // A copy, since the caller may reword it.
	}
	return nil
}

// record tells the breaker how a call ended. A nil failure is a success.
func (r route) record(f *callFailure) {
	var changed bool
	switch {
	case r.target.standIn:
		// It has no probes, so nothing would close its breaker again.
	case f == nil, f.progress == answered:
		changed = r.breaker.reset()
	case f.progress == unreached:
		changed = r.breaker.callFailed(f.failure.Message)
		r.probeSoon.Raise()
	case f.progress == inconclusive:
		if health := r.health.Load(); health.State == Unavailable {
			changed = r.breaker.callFailed(health.Message)
		} else {
			r.breaker.callInconclusive()
		}
		r.probeSoon.Raise()
	}
	if changed {
		r.reportBreaker(r.tenant, r.breaker)
	}
}

func (r route) release() { r.inflight.Add(-1) }
