package policy

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

var (
	pods                = key{"", "pods", ""}
	ephemeralContainers = key{"", "pods", "ephemeralcontainers"}
	namespaces          = key{"", "namespaces", wildcard}

	// workloads are the built-in resources that hold a pod template.
	workloads = []key{
		{"", "podtemplates", ""}, {"", "replicationcontrollers", ""},
		{"apps", "daemonsets", ""}, {"apps", "deployments", ""}, {"apps", "replicasets", ""}, {"apps", "statefulsets", ""},
		{"batch", "cronjobs", ""}, {"batch", "jobs", ""},
	}
)

// maxAtoms bounds the memory that one spec can take before any limit is checked.
const maxAtoms = 2048

// compileRules checks again what the CRD checks, since these names go into the
// one webhook configuration that all tenants share.
func compileRules(f *faults, m *v1alpha1.Match) []atom {
	if len(m.Rules) == 0 {
		f.add("spec.match.rules", "give at least one rule")
	}
	var atoms []atom
	for i, rule := range m.Rules {
		field := fmt.Sprintf("spec.match.rules[%d]", i)
		checkRule(f, field, &rule)
		var ops mask
		for _, operation := range rule.Operations {
			ops |= operationMask(string(operation))
		}
		ops &= scopeMask(rule.Scope)
		versions := wildcard
		if !slices.Contains(rule.APIVersions, wildcard) {
			versions = strings.Join(slices.Compact(slices.Sorted(slices.Values(rule.APIVersions))), ",")
		}
		for _, group := range rule.APIGroups {
			for _, name := range rule.Resources {
				resource, sub, _ := strings.Cut(name, "/")
				a := atom{key{group, resource, sub}, ops, versions}
				if atoms = append(atoms, a); m.Workloads && a.covers(pods) {
					atoms = appendWorkloads(atoms, ops&namespacedOps)
				}
			}
		}
		if len(atoms) > maxAtoms {
			f.add("spec.match.rules", "the rules name more than %d resources; use a wildcard", maxAtoms)
			return nil
		}
	}
	if m.Workloads && !slices.ContainsFunc(atoms, func(a atom) bool { return a.covers(pods) }) {
		f.add("spec.match.workloads", "extends a rule for pods, and no rule names them; add one, or leave this out")
	}
	return slices.Clip(atoms)
}

func appendWorkloads(atoms []atom, ops mask) []atom {
	if written := ops &^ opConnect; written != 0 {
		for _, k := range workloads {
			atoms = append(atoms, atom{k, written.inBothScopes(), "v1"})
		}
	}
	// A container is added to a running pod by an update, even where the rule
	// asks only about new pods.
	if ops&(opCreate|opUpdate) != 0 {
		atoms = append(atoms, atom{ephemeralContainers, opUpdate.inBothScopes(), "v1"})
	}
	return atoms
}

func checkRule(f *faults, field string, rule *v1alpha1.Rule) {
	label := func(name string) bool { return name == wildcard || len(validation.IsDNS1123Label(name)) == 0 }
	each := func(list string, names []string, valid func(string) bool, hint string) {
		if len(names) == 0 {
			f.add(field+"."+list, "is empty; %s", hint)
		}
		for i, name := range names {
			if !valid(name) {
				f.add(fmt.Sprintf("%s.%s[%d]", field, list, i), "%q is not valid; %s", name, hint)
			}
		}
	}
	each("apiGroups", rule.APIGroups, func(name string) bool {
		return name == "" || name == wildcard || len(validation.IsDNS1123Subdomain(name)) == 0
	}, `give a group such as apps, "" for the core group, or *`)
	each("apiVersions", rule.APIVersions, func(name string) bool {
		return name == wildcard || len(validation.IsDNS1035Label(name)) == 0
	}, "give a version such as v1, or *")
	each("resources", rule.Resources, func(name string) bool {
		resource, sub, hasSub := strings.Cut(name, "/")
		return label(resource) && (!hasSub || label(sub))
	}, "give a lower-case plural such as pods or pods/exec, or *")
	names := make([]string, len(rule.Operations))
	for i, operation := range rule.Operations {
		names[i] = string(operation)
	}
	each("operations", names, func(name string) bool { return operationMask(name) != 0 }, "give CREATE, UPDATE, DELETE, CONNECT or *")
}

// Resource is one resource that a validator's rules name. Each part may be *.
type Resource struct {
	Group, Resource, SubResource string
	Versions, Operations         []string
}

// Rules lists what the validator's rules name, with match.workloads spelled out.
func (v *Validator) Rules() []Resource {
	all := make([]Resource, len(v.match.atoms))
	for i, a := range v.match.atoms {
		all[i] = Resource{a.group, a.resource, a.sub, strings.Split(a.versions, ","), a.mask.names()}
	}
	return all
}

// Names says whether the validator's rules name a resource, for any operation.
func (v *Validator) Names(group, resource, subResource string) bool {
	k := key{group, resource, subResource}
	return slices.ContainsFunc(v.match.atoms, func(a atom) bool { return a.names(k) })
}
