package policy

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/review"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// This file lists what validators never see. Matching reads these tables
// directly, and predicate.go turns them into CEL for the webhook entries.

const (
	rbacGroup  = "rbac.authorization.k8s.io"
	nodesGroup = "system:nodes"
	// Kubernetes' controllers have a service account each, or else share one user.
	controllerPrefix  = "system:serviceaccount:kube-system:"
	controllerManager = "system:kube-controller-manager"
)

var (
	secrets = key{"", "secrets", wildcard}

	// guarded resources are matched only by name, and only with a grant.
	guarded = []key{
		secrets, {"", "limitranges", wildcard}, {"", "resourcequotas", wildcard},
		{"networking.k8s.io", "networkpolicies", wildcard},
		{rbacGroup, "clusterrolebindings", wildcard}, {rbacGroup, "clusterroles", wildcard},
		{rbacGroup, "rolebindings", wildcard}, {rbacGroup, "roles", wildcard},
	}

	// essential resources are what a cluster needs to bring the gateway back.
	essential = []key{
		{"", "events", wildcard}, {"", "nodes", wildcard},
		{"authentication.k8s.io", wildcard, wildcard}, {"authorization.k8s.io", wildcard, wildcard},
		{"coordination.k8s.io", wildcard, wildcard}, {"events.k8s.io", wildcard, wildcard},
		{v1alpha1.Group, wildcard, wildcard},
	}

	// admissionConfig is never sent to a webhook by the API server itself.
	admissionConfig = key{"admissionregistration.k8s.io", wildcard, wildcard}

	// Usher's own CRDs and roles are essential too, but only by name. The role
	// names are exact: a prefix would let anyone name a binding past the policy.
	definitions  = key{"apiextensions.k8s.io", "customresourcedefinitions", wildcard}
	clusterRoles = []key{{rbacGroup, "clusterrolebindings", wildcard}, {rbacGroup, "clusterroles", wildcard}}
	ownRoles     = []string{"usher-audit", "usher-explain", "usher-gateway", "usher-tenant-editor", "usher-tenant-viewer"}

	// platformOnly is how the platform places, reports on and evicts pods.
	platformOnly = []key{{"", "bindings", ""}, {"", "pods", "binding"}, {"", "pods", "eviction"}, {"", "pods", "status"}}

	// collectors are the controllers whose deletes no team may stop.
	collectors = []string{
		controllerPrefix + "generic-garbage-collector",
		controllerPrefix + "namespace-controller",
		controllerPrefix + "pod-garbage-collector",
		controllerManager,
	}
)

const ownDefinitionSuffix = "." + v1alpha1.Group

// namedGuard returns the guarded resource that the atom names outright.
func (a atom) namedGuard() (key, bool) {
	for _, guard := range guarded {
		if a.resource == guard.resource && a.overlaps(guard) {
			return guard, true
		}
	}
	return key{}, false
}

func (k key) alwaysExcluded() bool { return k.within(essential) || admissionConfig.covers(k) }

// Excluded says why no validator at all sees a review, or is empty.
func (s *Snapshot) Excluded(r *review.Review) string {
	switch k := targetOf(r).key; {
	case s.Protects(r.Namespace):
		return "namespace " + r.Namespace + " is exempt from admission, so that the cluster can always recover"
	case k.alwaysExcluded():
		return k.String() + " are exempt from admission, so that the cluster can always recover"
	case definitions.covers(k) && strings.HasSuffix(r.Name, ownDefinitionSuffix),
		k.within(clusterRoles) && slices.Contains(ownRoles, r.Name),
		secrets.covers(k) && r.Name == pluginv1.TLSSecretName && s.Settings.GatewayUser != "" && r.UserInfo.Username == s.Settings.GatewayUser:
		return "Usher's own objects are exempt from admission, so that it can always recover"
	}
	return ""
}

// keptFromTeams says why no team's validator sees a review, or is empty.
func keptFromTeams(r *review.Review, k key) string {
	switch {
	case k.within(platformOnly):
		return k.String() + " never reaches a team's validator"
	case slices.Contains(r.UserInfo.Groups, nodesGroup):
		return "a node's request never reaches a team's validator"
	case r.Operation == admissionv1.Delete && slices.Contains(collectors, r.UserInfo.Username):
		return "a delete by the namespace controller or a garbage collector never reaches a team's validator"
	case r.Operation == admissionv1.Update && isController(r.UserInfo.Username) && r.OldMeta() != nil && r.OldMeta().DeletionTimestamp != "":
		// They must lift their finalizers, from a Job's pods or a volume claim,
		// even while the gateway is down and cannot tell that this is all they do.
		return "a system controller's update of an object that is being deleted never reaches a team's validator"
	}
	return ""
}

func isController(user string) bool {
	return user == controllerManager || strings.HasPrefix(user, controllerPrefix)
}
