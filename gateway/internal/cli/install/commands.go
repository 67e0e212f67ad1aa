// Package install checks and removes an installation: usher doctor, uninstall
// and version. It may import any package of the gateway.
package install

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const (
	deploymentName   = "usher"
	defaultNamespace = "usher-system"
	namespaceUsage   = "the gateway's namespace (default: the one that it recorded, or else " + defaultNamespace + ")"
)

// Commands returns this package's commands.
func Commands() []*cobra.Command {
	return []*cobra.Command{doctorCommand(), uninstallCommand(), versionCommand()}
}

// An installation is Usher in one cluster, whole or not.
type installation struct {
	config    *rest.Config
	client    kubernetes.Interface
	namespace string
	// settings are zero when no gateway has recorded any.
	settings policy.Settings
}

// find ignores the context's namespace, which is rarely the gateway's.
func find(ctx context.Context, kube *command.Kube) (*installation, error) {
	config, err := kube.Config()
	if err != nil {
		return nil, err
	}
	config.QPS, config.Burst, config.Timeout = 200, 400, 30*time.Second
	in := &installation{config: config}
	if in.client, err = kubernetes.NewForConfig(config); err != nil {
		return nil, err
	}
	configuration, err := in.client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Get(ctx, entries.ConfigurationName, metav1.GetOptions{})
	if err != nil && !apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("looking for Usher, which takes a cluster administrator's rights: %w", err)
	}
	// Damaged settings must not stop the commands that are there to deal with damage.
	_ = json.Unmarshal([]byte(configuration.Annotations[policy.SettingsAnnotation]), &in.settings)

	given, explicit, err := kube.Namespace()
	if err != nil {
		return nil, err
	}
	in.namespace = cmp.Or(in.settings.Namespace, defaultNamespace)
	if explicit {
		if in.settings.Namespace != "" && given != in.settings.Namespace {
			return nil, fmt.Errorf("the gateway runs in %s, not %s: leave -n out", in.settings.Namespace, given)
		}
		in.namespace = given
	}
	return in, nil
}

// leader returns the replica that holds the Lease now, or "".
func (in *installation) leader(ctx context.Context) (string, error) {
	lease, err := in.client.CoordinationV1().Leases(in.namespace).Get(ctx, kube.LeaseName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return holder(lease.Spec, time.Now()), nil
}

func holder(lease coordinationv1.LeaseSpec, now time.Time) string {
	// Twice the duration allows for this machine's clock.
	life := 2 * time.Duration(ptr.Deref(lease.LeaseDurationSeconds, 0)) * time.Second
	if lease.RenewTime == nil || now.After(lease.RenewTime.Add(life)) {
		return ""
	}
	return ptr.Deref(lease.HolderIdentity, "")
}
