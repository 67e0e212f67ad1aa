package relay

import (
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

var (
	// One error for every cause, so that a stranger learns nothing of which Sessions exist.
	errUnauthenticated = errors.New("no accepted, unexpired Session has that name and secret")
	errNotLoaded       = errors.New("this replica has not loaded its policy yet")
)

// refusal is why a Session may not do what it asks.
type refusal struct{ reason, message string }

func (r *refusal) Error() string { return r.message }

func refuse(reason, format string, args ...any) error {
	return &refusal{reason: reason, message: fmt.Sprintf(format, args...)}
}

// view is what a session may see. It follows from the namespace that its
// holder could write it in, and from nothing that the holder says.
type view struct {
	// all is for the platform team.
	all bool
	// tenant is the session's tenant. It is empty in the gateway's own namespace.
	tenant string
	// namespace, if set, is the only one whose requests it sees.
	namespace string
	// platform names the cluster-wide tenants.
	platform []string
}

// covers says whether a request in the owner's namespace is the session's business.
func (v view) covers(owner, namespace string) bool {
	return v.all || owner != "" && owner == v.tenant && (v.namespace == "" || v.namespace == namespace)
}

// shows says whether the session may see what a tenant's validator made of a request.
func (v view) shows(tenant, owner, namespace string) bool {
	switch {
	case v.all:
		return true
	case tenant == v.tenant:
		return v.namespace == "" || v.covers(owner, namespace)
	default:
		return v.covers(owner, namespace) && slices.Contains(v.platform, tenant)
	}
}

// grant is a Session whose secret was shown, and what it may see just now.
type grant struct {
	session *v1alpha1.Session
	view    view
}

func (r *Relay) authenticate(ctx context.Context, key, secret string) (*grant, error) {
	hash := tunnelv1.SecretHash(secret)
	s := r.session(key)
	if s == nil || subtle.ConstantTimeCompare([]byte(hash), []byte(s.Spec.SecretHash)) != 1 ||
		!meta.IsStatusConditionTrue(s.Status.Conditions, v1alpha1.ConditionAccepted) || !r.now().Before(s.ExpiresAt()) {
		return nil, errUnauthenticated
	}
	v, err := r.viewOf(ctx, s)
	if err != nil {
		return nil, err
	}
	return &grant{session: s, view: v}, nil
}

// viewOf judges a Session by the policy in force. An error that is a *refusal
// means no; any other, that it cannot tell yet.
func (r *Relay) viewOf(ctx context.Context, s *v1alpha1.Session) (view, error) {
	snapshot := r.opts.Snapshot()
	if snapshot == nil {
		return view{}, errNotLoaded
	}
	var v view
	tenant := snapshot.Registrar(s.Namespace)
	switch {
	case tenant != nil:
		v = view{all: tenant.Cluster, tenant: tenant.Name}
	case s.Namespace == r.opts.Namespace && s.Spec.Tunnel == nil:
		v = view{all: true}
	case s.Spec.Purpose == v1alpha1.PurposeExplain:
		labels, _, err := r.opts.Namespaces.Lookup(ctx, s.Namespace)
		if err != nil {
			return view{}, fmt.Errorf("reading namespace %s: %w", s.Namespace, err)
		}
		owner := snapshot.Owner(labels)
		if owner == nil {
			return view{}, refuse(v1alpha1.ReasonNoTenant, "namespace %s is in no tenant's scope: check its label %s", s.Namespace, snapshot.Settings.TenantLabel)
		}
		v = view{tenant: owner.Name, namespace: s.Namespace}
	default:
		return view{}, refuse(v1alpha1.ReasonNoTenant, "no Tenant lists namespace %s in registrationNamespaces", s.Namespace)
	}
	for _, t := range snapshot.Tenants {
		if t.Cluster {
			v.platform = append(v.platform, t.Name)
		}
	}
	if target := s.Spec.Tunnel; target != nil {
		if !tenant.Allow.Tunnel {
			return view{}, refuse(v1alpha1.ReasonNotGranted, "tenant %s may not open tunnels: ask the platform team for allow.tunnel", tenant.Name)
		}
		if !slices.ContainsFunc(snapshot.Registrations, func(g *policy.Compiled) bool {
			return targetOf(s) == registrationKey{g.Phase, g.Namespace, g.Name}
		}) {
			return view{}, refuse(v1alpha1.ReasonNoValidator, "namespace %s has no %s %s", s.Namespace, target.Kind, target.Name)
		}
	}
	return v, nil
}
