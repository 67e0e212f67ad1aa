package audit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/rules"
)

// Target is one version of a resource that some validators want.
type Target struct {
	schema.GroupVersionResource
	Kind       string
	validators []*policy.Validator
}

// Name is the resource as kubectl spells it.
func (t *Target) Name() string { return t.GroupResource().String() }

type served struct {
	schema.GroupResource
	kind       string
	namespaced bool
	// versions has the preferred one first.
	versions []string
}

// findTargets gives each validator one version of each resource that it would
// see created.
func findTargets(client discovery.DiscoveryInterface, s *policy.Snapshot, namespacedOnly bool) ([]*Target, []Gap, error) {
	resources, broken, err := discover(client)
	if err != nil {
		return nil, nil, err
	}
	var targets []*Target
	var gaps []Gap
	for _, r := range s.Registrations {
		if r.Phase == policy.Validating && r.InForce == nil {
			gaps = append(gaps, Gap{Subject: r.ID(), Reason: "it is not in force: " + r.Message})
		}
	}
	for _, v := range s.Validators() {
		if v.Phase != policy.Validating {
			continue
		}
		var covered bool
		for _, resource := range resources {
			version := versionFor(v, resource)
			t := &Target{GroupVersionResource: resource.WithVersion(version), Kind: resource.kind}
			if version == "" || s.Excluded(review.New(t.request("", "", nil))) != "" {
				continue
			}
			if covered = true; !resource.namespaced && (namespacedOnly || !v.Tenant.Cluster) {
				continue
			}
			if i := slices.IndexFunc(targets, func(other *Target) bool { return other.GroupVersionResource == t.GroupVersionResource }); i >= 0 {
				t = targets[i]
			} else {
				targets = append(targets, t)
			}
			t.validators = append(t.validators, v)
		}
		for gv, cause := range broken {
			if slices.ContainsFunc(v.Rules(), func(r rules.Rule) bool { return r.Group == gv.Group || r.Group == "*" }) {
				gaps = append(gaps, Gap{Subject: gv.String(), Reason: fmt.Sprintf("its resources are unknown: %v", cause), Failed: true})
				delete(broken, gv)
			}
		}
		if !covered {
			gaps = append(gaps, Gap{Subject: v.ID, Reason: "no rule of it covers CREATE of a resource that can be listed"})
		}
	}
	slices.SortFunc(targets, func(a, b *Target) int {
		return cmp.Or(cmp.Compare(a.Name(), b.Name()), cmp.Compare(a.Version, b.Version))
	})
	return targets, gaps, nil
}

// versionFor returns the most preferred version that v's rules take, or "".
func versionFor(v *policy.Validator, resource *served) string {
	// Names knows that a wildcard includes neither Secrets nor guarded resources.
	if !v.Names(resource.Group, resource.Resource, "") {
		return ""
	}
	key := rules.Key{Group: resource.Group, Resource: resource.Resource}
	for _, version := range resource.versions {
		for _, r := range v.Rules() {
			if r.Covers(key) && (r.Resource != rules.Any || !rules.Secrets.Covers(key)) && r.Operations&rules.Create.InBothScopes() != 0 && r.Accepts(version) {
				return version
			}
		}
	}
	return ""
}

// discover returns what can be both created and listed, and the groups that did
// not answer.
func discover(client discovery.DiscoveryInterface) ([]*served, map[schema.GroupVersion]error, error) {
	groups, lists, err := client.ServerGroupsAndResources()
	var broken map[schema.GroupVersion]error
	if partial, ok := errors.AsType[*discovery.ErrGroupDiscoveryFailed](err); ok {
		broken = partial.Groups
	} else if err != nil {
		return nil, nil, fmt.Errorf("asking the cluster for its resources: %w", err)
	}
	byVersion := map[string][]metav1.APIResource{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list.APIResources
	}
	var all []*served
	for _, group := range groups {
		if group.Name == reportGroup {
			continue // An audit does not report on its own reports.
		}
		found := map[string]*served{}
		for _, version := range slices.Concat([]metav1.GroupVersionForDiscovery{group.PreferredVersion}, group.Versions) {
			for _, r := range byVersion[version.GroupVersion] {
				if strings.Contains(r.Name, "/") || !slices.Contains(r.Verbs, "list") || !slices.Contains(r.Verbs, "create") {
					continue
				}
				if found[r.Name] == nil {
					found[r.Name] = &served{GroupResource: schema.GroupResource{Group: group.Name, Resource: r.Name}, kind: r.Kind, namespaced: r.Namespaced}
					all = append(all, found[r.Name])
				}
				found[r.Name].versions = append(found[r.Name].versions, version.Version)
			}
		}
	}
	return all, broken, nil
}
