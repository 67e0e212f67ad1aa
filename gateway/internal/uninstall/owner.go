package uninstall

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacv1client "k8s.io/client-go/kubernetes/typed/rbac/v1"
)

// OwnerRole is the ClusterRole that owns what the gateway creates. It is part
// of every install, and as a cluster-scoped object it may own in any namespace.
const OwnerRole = "usher-gateway"

// Owners returns the owner references that make the garbage collector remove
// an object along with Usher. A gateway that runs under another role has none.
func Owners(ctx context.Context, client rbacv1client.ClusterRolesGetter) ([]metav1.OwnerReference, error) {
	role, err := client.ClusterRoles().Get(ctx, OwnerRole, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("reading the ClusterRole %s: %w", OwnerRole, err)
	}
	return []metav1.OwnerReference{{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: "ClusterRole", Name: role.Name, UID: role.UID}}, nil
}
