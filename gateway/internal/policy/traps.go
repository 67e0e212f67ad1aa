package policy

import (
	"fmt"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// maxTraps leaves room in status for the traps that only a cluster can show.
const maxTraps = 8

// traps lists what the validator's owner is likely to expect and not get.
func (v *Validator) traps() []string {
	var traps []string
	add := func(format string, args ...any) {
		if trap := fmt.Sprintf(format, args...); len(traps) < maxTraps && !slices.Contains(traps, trap) {
			traps = append(traps, trap)
		}
	}
	if asked := askedTimeout(v.Spec); asked > v.Timeout {
		add("spec.timeout: %s is clamped to %s, the Tenant's limits.timeout", asked, v.Timeout)
	}
	if v.Spec.Rollout != nil && v.Mode != v1alpha1.ModeEnforce {
		add("spec.rollout has no effect in mode %s", v.Mode)
	}
	for _, a := range v.match.atoms {
		switch {
		case a.alwaysExcluded():
			add("spec.match.rules: %s never reaches a validator, so that the cluster can always recover", a.key)
		case !v.Tenant.Cluster && a.within(platformOnly):
			add("spec.match.rules: %s never reaches a team's validator, so that the platform can always move pods", a.key)
		case !v.Tenant.Cluster && namespaces.covers(a.key):
			add("spec.match.rules: namespaces are cluster-scoped, and never reach a team's validator")
		}
	}
	return traps
}

// warnOfLongChain tells a team when its mutators' timeouts add up to more than
// the chain is given.
func warnOfLongChain(t *Tenant, sources []*source) {
	if t.Cluster {
		return
	}
	var chain []*source
	var total time.Duration
	for _, src := range sources {
		if v := src.InForce; v != nil && v.Phase == Mutating && v.Mode != v1alpha1.ModeAudit {
			chain, total = append(chain, src), total+v.Timeout
		}
	}
	if total <= t.Limits.Timeout {
		return
	}
	for _, src := range chain {
		src.Warnings = append(src.Warnings, fmt.Sprintf(
			"the timeouts of the tenant's mutators add up to more than %s, its limits.timeout; one that runs past that takes its failure policy", t.Limits.Timeout))
	}
}
