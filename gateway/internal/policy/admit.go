package policy

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

const (
	defaultTimeout = time.Second
	// resourcesPerRule times limits.rules bounds the resources that a tenant's
	// rules name, since one rule can name hundreds.
	resourcesPerRule = 10
)

// refusal is why a spec is not accepted.
type refusal struct{ reason, message string }

func refuse(reason, format string, args ...any) *refusal {
	return &refusal{reason, fmt.Sprintf(format, args...)}
}

// admit decides which spec of each of a tenant's sources, oldest first, is in
// force. What was accepted before takes its room first, so that neither a new
// object nor an edit can push another out.
func (c *Compiler) admit(t *Tenant, sources []*source, params func(*Validator) ParamCheck) {
	named := make(map[string]*source, len(sources))
	var contenders []*source
	for _, src := range sources {
		if older := named[src.Name]; older != nil {
			src.Reason = v1alpha1.ReasonNameConflict
			src.Message = fmt.Sprintf("metadata.name: %s is taken by the older %s in namespace %q; choose another name", src.ID(), older.Phase.Kind(), older.Namespace)
			continue
		}
		named[src.Name], contenders = src, append(contenders, src)
	}

	var used usage
	for _, src := range contenders {
		if src.accepted == nil {
			continue
		}
		if reflect.DeepEqual(src.accepted, src.spec) {
			src.accepted = src.spec
		}
		if v := c.standing(src); v != nil && used.with(v).exceeds(t) == nil {
			src.InForce, used = v, used.with(v)
		}
	}
	for _, src := range contenders {
		others := used.without(src.InForce)
		v, refused := c.candidate(src, others, params)
		if v != nil {
			if src.InForce, used = v, others.with(v); !src.OnTrial {
				src.Accept = src.spec
			}
		}
		src.conclude(refused)
		if src.InForce != nil {
			t.Validators = append(t.Validators, src.InForce)
		}
	}
	warnOfLongChain(t, contenders)
}

// standing returns the last accepted spec, cut down to what the tenant still
// permits, or nil if nothing of it can run.
func (c *Compiler) standing(src *source) *Validator {
	compiled := c.compiled(src, src.accepted)
	if compiled.fault != "" {
		return nil
	}
	v := newValidator(src, src.accepted, compiled)
	if len(v.missingToRun()) > 0 {
		return nil
	}
	if len(v.missingGrants()) == 0 {
		src.whole = v
		return v
	}
	if !src.Tenant.Allow.FailClosed {
		v.FailurePolicy = v1alpha1.FailurePolicyIgnore
	}
	ungranted := func(a atom) bool { return src.Tenant.missingFor(a) != "" }
	if v.match.atoms = slices.DeleteFunc(slices.Clone(v.match.atoms), ungranted); len(v.match.atoms) == 0 {
		return nil
	}
	return v
}

// candidate returns the current spec if it may be in force. It returns a
// refusal as well when parameters that are already in force turn out bad.
func (c *Compiler) candidate(src *source, others usage, params func(*Validator) ParamCheck) (*Validator, *refusal) {
	compiled := c.compiled(src, src.spec)
	if compiled.fault != "" {
		return nil, refuse(v1alpha1.ReasonInvalid, "%s", compiled.fault)
	}
	v := src.whole
	if v == nil || src.accepted != src.spec {
		v = newValidator(src, src.spec, compiled)
	}
	if missing := v.missingGrants(); len(missing) > 0 {
		return nil, refuse(v1alpha1.ReasonNotGranted, "%s; ask the platform team to grant it in Tenant %q", summarise(missing), v.Tenant.Name)
	}
	// A timeout that was accepted under a higher limit is clamped, not refused.
	if asked := askedTimeout(src.spec); asked > v.Tenant.Limits.Timeout && asked > askedTimeout(src.accepted) {
		return nil, refuse(v1alpha1.ReasonLimitExceeded, "spec.timeout: %s is above limits.timeout of Tenant %q, which is %s", asked, v.Tenant.Name, v.Tenant.Limits.Timeout)
	}
	if refused := others.with(v).exceeds(v.Tenant); refused != nil {
		return nil, refused
	}
	if params == nil {
		return v, nil
	}
	old := src.InForce
	unchanged := old != nil && old.Backend == v.Backend && old.Check == v.Check && old.ParamsDigest == v.ParamsDigest
	switch check := params(v); {
	case check.State == ParamsBad && unchanged:
		// The rest of the edit still applies: it may be the switch to Warn.
		return v, refuse(v1alpha1.ReasonInvalidParams, "%s", check.Message)
	case check.State == ParamsBad:
		return nil, refuse(v1alpha1.ReasonInvalidParams, "%s", check.Message)
	case check.State == ParamsPending && !unchanged:
		return nil, refuse(v1alpha1.ReasonPending, "waiting for the backend to check the parameters")
	case check.State == ParamsUnchecked:
		src.OnTrial = old != nil && !unchanged
	}
	return v, nil
}

// conclude fills in what status says.
func (src *source) conclude(refused *refusal) {
	v := src.InForce
	if v != nil {
		src.Warnings = v.traps()
	}
	if refused == nil {
		src.Accepted, src.Reason, src.Message = true, v1alpha1.ReasonAccepted, "the spec is in force"
		return
	}
	src.Reason, src.Message = refused.reason, refused.message
	if v == nil {
		return
	}
	src.Message += "; the last accepted spec (status.acceptedSpec) stays in force"
	if refused.reason == v1alpha1.ReasonNotGranted {
		src.Message += ", as far as the Tenant permits it"
	}
	if v.Spec.FailurePolicy == v1alpha1.FailurePolicyFail && v.FailurePolicy != v1alpha1.FailurePolicyFail {
		src.Message += ", and now fails open"
	}
}

func newValidator(src *source, spec *v1alpha1.MutatorSpec, compiled *compiledSpec) *Validator {
	return &Validator{
		Phase: src.Phase, Tenant: src.Tenant, Name: src.Name, Namespace: src.Namespace, ID: src.ID(),
		Backend: compiled.backend, Check: spec.Check, Params: compiled.params, ParamsDigest: compiled.paramsDigest,
		Mode:          cmp.Or(spec.Mode, v1alpha1.ModeEnforce),
		FailurePolicy: cmp.Or(spec.FailurePolicy, v1alpha1.FailurePolicyIgnore),
		Timeout:       min(cmp.Or(askedTimeout(spec), defaultTimeout), src.Tenant.Limits.Timeout),
		Order:         spec.Order,
		Percent:       RolloutPercent(spec.Rollout, src.rollout),
		Spec:          spec,
		match:         compiled.match,
	}
}

func askedTimeout(spec *v1alpha1.MutatorSpec) time.Duration {
	if spec == nil || spec.Timeout == nil {
		return 0
	}
	return spec.Timeout.Duration
}

// usage is how much of its limits a tenant has taken.
type usage struct{ validators, rules, resources int }

func (u usage) with(v *Validator) usage    { return u.plus(v, 1) }
func (u usage) without(v *Validator) usage { return u.plus(v, -1) }

func (u usage) plus(v *Validator, sign int) usage {
	if v == nil {
		return u
	}
	return usage{u.validators + sign, u.rules + sign*len(v.Spec.Match.Rules), u.resources + sign*len(v.match.atoms)}
}

func (u usage) exceeds(t *Tenant) *refusal {
	const advice = "remove some, or ask the platform team to raise the limit"
	switch {
	case u.validators > t.Limits.Validators:
		return refuse(v1alpha1.ReasonLimitExceeded, "Tenant %q has no room under limits.validators, which is %d; %s", t.Name, t.Limits.Validators, advice)
	case u.rules > t.Limits.Rules:
		return refuse(v1alpha1.ReasonLimitExceeded, "spec.match.rules: Tenant %q would have %d rules, and limits.rules is %d; %s", t.Name, u.rules, t.Limits.Rules, advice)
	case u.resources > t.Limits.Rules*resourcesPerRule:
		return refuse(v1alpha1.ReasonLimitExceeded, "spec.match.rules: the rules of Tenant %q would name %d resources, and limits.rules permits %d; %s", t.Name, u.resources, t.Limits.Rules*resourcesPerRule, advice)
	}
	return nil
}
