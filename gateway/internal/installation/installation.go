// Package installation finds Usher in a cluster from the outside, and removes
// it. Both work with every replica dead. It may import any package of the
// gateway but the commands.
package installation

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// DefaultNamespace is where the gateway is looked for when nothing says otherwise.
const DefaultNamespace = "usher-system"

// Installation is Usher in one cluster, whole or not.
type Installation struct {
	Client    *kube.Client
	Namespace string
	// Settings are zero when no gateway has recorded any.
	Settings policy.Settings
}

// Find looks for Usher. An empty namespace means the one that the gateway recorded.
func Find(ctx context.Context, client *kube.Client, namespace string) (*Installation, error) {
	configuration, err := client.ReadEntries(ctx, policy.Validating)
	if err != nil {
		return nil, fmt.Errorf("looking for Usher, which takes a cluster administrator's rights: %w", err)
	}
	// Damaged settings must not stop the commands that are there to deal with damage.
	var settings policy.Settings
	_ = json.Unmarshal([]byte(configuration.Annotations[policy.SettingsAnnotation]), &settings)
	if namespace != "" && settings.Namespace != "" && namespace != settings.Namespace {
		return nil, fmt.Errorf("the gateway runs in %s, not %s: leave -n out", settings.Namespace, namespace)
	}
	return &Installation{client, cmp.Or(namespace, settings.Namespace, DefaultNamespace), settings}, nil
}

// Leader returns the replica that holds the Lease now, or "".
func (in *Installation) Leader(ctx context.Context) (string, error) {
	lease, err := in.Client.CoordinationV1().Leases(in.Namespace).Get(ctx, kube.LeaseName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return "", err
	}
	// Twice the duration allows for a difference between this machine's clock and the leader's.
	life := 2 * time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
	if lease.Spec.RenewTime == nil || time.Since(lease.Spec.RenewTime.Time) > life {
		return "", nil
	}
	return ptr.Deref(lease.Spec.HolderIdentity, ""), nil
}
