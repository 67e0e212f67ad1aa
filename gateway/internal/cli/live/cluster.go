package live

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/cli/command"
	"github.com/usher-gateway/usher/gateway/internal/relay"
)

// requestTimeout bounds a request to the API server. A dry run can wait for
// two phases of admission.
const requestTimeout = time.Minute

// clusterFlags say how to reach the cluster and its gateway.
type clusterFlags struct {
	kube             *command.Kube
	gatewayURLs      []string
	gatewayNamespace string
	wait             time.Duration
	// sessionLife is how long a command outlasts the loss of its user's rights.
	sessionLife time.Duration
}

func bindCluster(cmd *cobra.Command, namespaceUsage string) *clusterFlags {
	f := &clusterFlags{kube: command.BindKube(cmd).WithNamespace(cmd, namespaceUsage)}
	cmd.Flags().StringSliceVar(&f.gatewayURLs, "gateway-url", nil, "https URL of the gateway, or of each replica (default: through the API server's service proxy)")
	cmd.Flags().DurationVar(&f.wait, "connect-timeout", 20*time.Second, "how long to wait for the gateway")
	cmd.Flags().DurationVar(&f.sessionLife, "session-lifetime", 2*time.Minute, "how long each Session lasts")
	// Only a test of renewal needs it. It fails only for a flag that does not exist.
	_ = cmd.Flags().MarkHidden("session-lifetime")
	return f
}

// withGatewayNamespace is for commands in which the platform team sees everything.
func (f *clusterFlags) withGatewayNamespace(cmd *cobra.Command) *clusterFlags {
	cmd.Flags().StringVar(&f.gatewayNamespace, "gateway-namespace", "usher-system", "the gateway's namespace, whose viewers see every tenant")
	return f
}

// cluster is a connection to the API server as the user.
type cluster struct {
	*clusterFlags
	config *rest.Config
	client client.WithWatch
	urls   []*url.URL
	// namespace is -n if explicit, and otherwise the context's.
	namespace string
	explicit  bool
}

func (f *clusterFlags) open() (*cluster, error) {
	c := &cluster{clusterFlags: f}
	for _, text := range f.gatewayURLs {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
			return nil, errors.New("--gateway-url must be like https://usher.example.com:8443, with no user name")
		}
		c.urls = append(c.urls, u)
	}
	if f.wait <= 0 {
		return nil, errors.New("--connect-timeout must be above zero")
	}
	var err error
	if c.config, err = f.kube.Config(); err != nil {
		return nil, err
	}
	c.config.Timeout, c.config.QPS = requestTimeout, -1
	if c.namespace, c.explicit, err = f.kube.Namespace(); err != nil {
		return nil, err
	}
	c.client, err = relay.NewClient(c.config)
	return c, err
}

// platformNamespaces are those in which a Session sees everything, as far as
// the user can tell. A team's user cannot list Tenants, and gets none.
func (c *cluster) platformNamespaces(ctx context.Context) []string {
	var tenants v1alpha1.TenantList
	if c.client.List(ctx, &tenants) != nil {
		return nil
	}
	var names []string
	for i := range tenants.Items {
		if spec := &tenants.Items[i].Spec; spec.Scope.Cluster {
			names = append(names, spec.RegistrationNamespaces...)
		}
	}
	return append(names, c.gatewayNamespace)
}

// registration is what Validators and Mutators have in common.
type registration struct {
	kind   string
	object client.Object
	spec   *v1alpha1.ValidatorSpec
	status *v1alpha1.RegistrationStatus
	// accepted is the spec in force while spec is not accepted, if there is one.
	accepted *v1alpha1.ValidatorSpec
}

func fromValidator(v *v1alpha1.Validator) registration {
	return registration{"Validator", v, &v.Spec, &v.Status.RegistrationStatus, v.Status.AcceptedSpec}
}

func fromMutator(m *v1alpha1.Mutator) registration {
	r := registration{"Mutator", m, &m.Spec.ValidatorSpec, &m.Status.RegistrationStatus, nil}
	if m.Status.AcceptedSpec != nil {
		r.accepted = &m.Status.AcceptedSpec.ValidatorSpec
	}
	return r
}

// registrations lists one namespace, or all for "".
func (c *cluster) registrations(ctx context.Context, namespace string) ([]registration, error) {
	var validators v1alpha1.ValidatorList
	var mutators v1alpha1.MutatorList
	for _, list := range []client.ObjectList{&validators, &mutators} {
		if err := c.client.List(ctx, list, client.InNamespace(namespace)); apierrors.IsNotFound(err) {
			return nil, errNotInstalled
		} else if err != nil {
			return nil, fmt.Errorf("listing validators: %w", err)
		}
	}
	var all []registration
	for i := range validators.Items {
		all = append(all, fromValidator(&validators.Items[i]))
	}
	for i := range mutators.Items {
		all = append(all, fromMutator(&mutators.Items[i]))
	}
	return all, nil
}

var errNotInstalled = errors.New("this cluster does not have Usher's CRDs: check --context, or install Usher")

// distinct drops empty and repeated names, and keeps the order.
func distinct(names ...string) (kept []string) {
	for _, name := range names {
		if name != "" && !slices.Contains(kept, name) {
			kept = append(kept, name)
		}
	}
	return kept
}

// pause waits for d, and says whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
