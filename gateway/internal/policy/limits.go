package policy

import (
	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
)

// resourcesPerRule times limits.rules bounds the resources that a tenant's rules
// name, since one rule can name hundreds.
const resourcesPerRule = 10

// usage is how much of its limits a tenant has taken.
type usage struct{ validators, rules, resources int }

func (u usage) with(v *Validator) usage    { return u.plus(v, 1) }
func (u usage) without(v *Validator) usage { return u.plus(v, -1) }

func (u usage) plus(v *Validator, sign int) usage {
	if v == nil {
		return u
	}
	return usage{u.validators + sign, u.rules + sign*len(v.Spec.Match.Rules), u.resources + sign*len(v.match.rules)}
}

func (u usage) exceeds(t *Tenant) *acceptance.Objection {
	const nextStep = "remove some, or ask the platform team to raise the limit"
	switch {
	case u.validators > t.Limits.Validators:
		return objection(v1alpha1.ReasonLimitExceeded, "Tenant %q has no room under limits.validators, which is %d; %s", t.Name, t.Limits.Validators, nextStep)
	case u.rules > t.Limits.Rules:
		return objection(v1alpha1.ReasonLimitExceeded, "spec.match.rules: Tenant %q would have %d rules, and limits.rules is %d; %s", t.Name, u.rules, t.Limits.Rules, nextStep)
	case u.resources > t.Limits.Rules*resourcesPerRule:
		return objection(v1alpha1.ReasonLimitExceeded, "spec.match.rules: the rules of Tenant %q would name %d resources, and limits.rules permits %d; %s", t.Name, u.resources, t.Limits.Rules*resourcesPerRule, nextStep)
	}
	return nil
}
