package telemetry

import (
	"runtime"
	"strconv"

	"go.opentelemetry.io/otel/attribute"
)

// Every metric is named in this file, in OpenTelemetry's spelling. Prometheus's is derived
// from the name, the unit and the type. No label holds a user, an object or a namespace.

func (c *collection) reviews(counts *counts) {
	reviews := c.counter("usher.reviews", "{review}", "Reviews answered, by decision.")
	failedClosed := c.counter("usher.reviews.failed_closed", "{review}", "Reviews refused because of a failure, by whose it was.")
	failedOpen := c.counter("usher.reviews.failed_open", "{review}", "Reviews let through by a failure, by whose it was.")
	duration := c.histogram("usher.review.duration", "Time to decide a review.")
	overhead := c.histogram("usher.review.overhead", "Time of a review that was not spent waiting for backends.")
	platform := c.histogram("usher.review.platform.duration", "Time of a review that the platform answers for: overhead, and cluster-wide tenants' validators.")
	for i := range counts.phases {
		labels := []attribute.KeyValue{attribute.String("phase", phases[i].String())}
		phase := attribute.NewSet(labels...)
		p := &counts.phases[i]
		p.mu.Lock()
		for j, n := range p.decisions {
			reviews.count(c.start, float64(n), with(labels, "decision", decisionLabels[j]))
		}
		for j, cause := range causeLabels {
			failedClosed.count(c.start, float64(p.failedClosed[j]), with(labels, "cause", cause))
			failedOpen.count(c.start, float64(p.failedOpen[j]), with(labels, "cause", cause))
		}
		duration.distribute(c.start, p.duration.point(), phase)
		overhead.distribute(c.start, p.overhead.point(), phase)
		platform.distribute(c.start, p.platform.point(), phase)
		p.mu.Unlock()
	}
	rejected := c.counter("usher.requests.rejected", "{request}", "Requests refused at the edge, before they became reviews.")
	for reason, n := range counts.rejections() {
		rejected.count(c.start, float64(n), with(nil, "reason", reason))
	}
}

func (c *collection) validators(counts *counts) {
	results := c.counter("usher.validator.results", "{result}", "What a validator answered, in any mode.")
	errs := c.counter("usher.validator.errors", "{result}", "A validator's errors, by kind.")
	wouldDeny := c.counter("usher.validator.would_deny", "{result}", "Denials that did not block, because of the mode in effect.")
	failedOpen := c.counter("usher.validator.failed_open", "{result}", "Errors of an enforcing validator that its failure policy ignored.")
	failedClosed := c.counter("usher.validator.failed_closed", "{result}", "Errors of an enforcing validator that refused the request.")
	breakGlass := c.counter("usher.validator.break_glass", "{review}", "Reviews in which a BreakGlass relaxed the validator.")
	waited := c.counter("usher.validator.wait", "s", "Time that requests waited for a validator. Audit mode adds none.")
	duration := c.histogram("usher.validator.duration", "Time of the call that carried a validator.")

	list, primed := counts.inForce(c.snapshot)
	for _, v := range list {
		v.mu.Lock()
		t, latency := v.tally, v.duration.point()
		v.mu.Unlock()

		labels := []attribute.KeyValue{attribute.String("tenant", v.tenant), attribute.String("validator", v.name)}
		own := attribute.NewSet(labels...)
		plain := func(f *family, value float64) {
			if value > 0 || primed {
				f.count(v.start, value, own)
			}
		}
		split := func(f *family, n uint64, key, value string) {
			if n > 0 || primed {
				f.count(v.start, float64(n), with(labels, key, value))
			}
		}
		for i, n := range t.results {
			split(results, n, "result", resultLabels[i])
		}
		for i, n := range t.errors {
			split(errs, n, "kind", string(failureKinds[i]))
		}
		for i, n := range t.wouldDeny {
			split(wouldDeny, n, "mode", string(wouldDenyModes[i]))
		}
		plain(failedOpen, float64(t.failedOpen))
		plain(failedClosed, float64(t.failedClosed))
		plain(breakGlass, float64(t.breakGlass))
		plain(waited, t.waited.Seconds())
		if latency.Count > 0 || primed {
			duration.distribute(v.start, latency, own)
		}
	}
}

func (c *collection) configuration() {
	info := c.gauge("usher.tenant.info", "", "Always 1. Carries a tenant's contact, for routing its alerts.")
	registrations := c.gauge("usher.registrations", "{registration}", "A tenant's Validators and Mutators, by whether their spec is accepted.")
	exemptions := c.gauge("usher.exemptions.active", "{exemption}", "Exemptions that apply now.")
	breakGlasses := c.gauge("usher.break_glass.active", "{break_glass}", "BreakGlasses that apply now.")
	if c.snapshot == nil {
		return
	}
	for _, t := range c.snapshot.Tenants {
		info.set(1, attribute.String("tenant", t.Name), attribute.String("contact", t.Contact), attribute.String("cluster_wide", strconv.FormatBool(t.Cluster)))
	}
	type state struct {
		tenant   string
		accepted bool
	}
	states := map[state]float64{}
	for _, r := range c.snapshot.Registrations {
		s := state{accepted: r.Accepted}
		if r.Tenant != nil {
			s.tenant = r.Tenant.Name
		}
		states[s]++
	}
	for s, n := range states {
		registrations.set(n, attribute.String("tenant", s.tenant), attribute.String("accepted", strconv.FormatBool(s.accepted)))
	}
	// By the clock, since one may have expired after the Snapshot was compiled.
	var exempting, broken float64
	for _, e := range c.snapshot.Exemptions {
		exempting += oneIf(e.Active && !e.Expired(c.now))
	}
	for _, b := range c.snapshot.BreakGlasses {
		broken += oneIf(!b.Expired(c.now))
	}
	exemptions.set(exempting)
	breakGlasses.set(broken)
}

func (c *collection) containment(s *Sources) {
	open := c.gauge("usher.breaker.open", "", "1 while the circuit breaker of a tenant's backend is open.")
	if s.Breakers != nil {
		for _, b := range s.Breakers() {
			open.set(oneIf(b.Open), attribute.String("tenant", b.Tenant), attribute.String("backend", b.Backend))
		}
	}
	calls := c.gauge("usher.bulkhead.calls", "{call}", "A tenant's calls in flight.")
	maxCalls := c.gauge("usher.bulkhead.calls.limit", "{call}", "The most calls that a tenant may have in flight.")
	held := c.gauge("usher.bulkhead.held", "By", "Bytes that a tenant's calls in flight hold.")
	maxHeld := c.gauge("usher.bulkhead.held.limit", "By", "The most bytes that a tenant's calls may hold.")
	if s.Bulkheads != nil {
		for _, b := range s.Bulkheads() {
			tenant := attribute.String("tenant", b.Tenant)
			calls.set(float64(b.Calls), tenant)
			maxCalls.set(float64(b.MaxCalls), tenant)
			held.set(float64(b.Bytes), tenant)
			maxHeld.set(float64(b.MaxBytes), tenant)
		}
	}
	inflight := c.gauge("usher.inflight", "By", "Bytes of all reviews in flight.")
	maxInflight := c.gauge("usher.inflight.limit", "By", "The most bytes that reviews in flight may hold.")
	if s.Inflight != nil {
		bytes, limit := s.Inflight()
		inflight.set(float64(bytes))
		maxInflight.set(float64(limit))
	}
}

func (c *collection) replica(t *Telemetry) {
	s := &t.sources
	c.gauge("usher.build.info", "", "Always 1. Carries the replica's version.").
		set(1, attribute.String("version", t.version), attribute.String("go_version", runtime.Version()))
	c.gauge("usher.snapshot.loaded", "", "1 once the replica has loaded every registration.").set(oneIf(c.snapshot != nil))
	age := c.gauge("usher.snapshot.age", "s", "Time since the Snapshot was last known to agree with the API server.")
	if s.Synced != nil {
		if at := s.Synced(); !at.IsZero() {
			age.set(max(c.now.Sub(at), 0).Seconds())
		}
	}
	leader := c.gauge("usher.leader", "", "1 on the replica that writes status, certificates and webhook entries.")
	if s.Leader != nil {
		leader.set(oneIf(s.Leader()))
	}
	expiry := c.gauge("usher.certificate.expiry.timestamp", "s", "When a certificate expires, in Unix time.")
	if s.Certificates != nil {
		for name, at := range s.Certificates() {
			if !at.IsZero() {
				expiry.set(float64(at.Unix()), attribute.String("certificate", name))
			}
		}
	}

	dropped := c.counter("usher.telemetry.dropped", "{item}", "Spans, log lines, recordings and metric exports lost to a slow or failing sink.")
	lost := map[string]uint64{"spans": t.tracing.Dropped(), "log": t.log.dropped.Load(), "metrics": t.failedExports.Load()}
	if t.decisions != nil {
		lost["decisions"] = t.decisions.sink.dropped.Load()
	}
	if s.DroppedRecordings != nil {
		lost["recordings"] = s.DroppedRecordings()
	}
	for signal, n := range lost {
		dropped.count(c.start, float64(n), with(nil, "signal", signal))
	}
}
