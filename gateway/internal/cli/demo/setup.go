package demo

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/usher-gateway/usher/deploy/crds"
	"github.com/usher-gateway/usher/deploy/examples"
	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/internal/localcluster"
)

// The backends as the example files spell them.
const exampleGames, exampleFlaky = "127.0.0.1:9001", "127.0.0.1:9002"

func setupCommand() *cobra.Command {
	var kubeconfig, games, flaky string
	cmd := &cobra.Command{
		Use:   "setup --kubeconfig FILE",
		Short: "Apply the demo's tenants to a throwaway cluster of your own",
		Long: `Apply Usher's CRDs and roles, a GameServer CRD, and the demo's tenants and
validators. It starts nothing, and can be run again.

Use a throwaway cluster: the platform's validator refuses every image that is
not from registry.example.com.`,
		Example: `  usher demo setup --kubeconfig throwaway.yaml
  usher demo setup --kubeconfig throwaway.yaml --games-backend 127.0.0.1:7001 --flaky-backend 127.0.0.1:7002`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctrllog.SetLogger(logr.Discard())
			if err := errors.Join(checkAddress("--games-backend", games), checkAddress("--flaky-backend", flaky)); err != nil {
				return err
			}
			config, err := loadKubeconfig(kubeconfig)
			if err != nil {
				return err
			}
			if err := setup(cmd.Context(), config, games, flaky); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Applied the tenants platform, games and payments.")
			return nil
		},
	}
	bindKubeconfig(cmd, &kubeconfig)
	cmd.Flags().StringVar(&games, "games-backend", exampleGames, "`address` of the games team's usher demo plugin")
	cmd.Flags().StringVar(&flaky, "flaky-backend", exampleFlaky, "`address` of the payments team's usher demo plugin")
	return cmd
}

func bindKubeconfig(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "kubeconfig", "", "kubeconfig `file` of a throwaway cluster (required)")
}

// loadKubeconfig has no default, so that no demo command reaches the user's
// own cluster by accident.
func loadKubeconfig(path string) (*rest.Config, error) {
	if path == "" {
		return nil, errors.New("pass --kubeconfig: the demo never uses your current context")
	}
	return localcluster.LoadConfig(path)
}

var hostPort = regexp.MustCompile(`^([A-Za-z0-9._-]*|\[[0-9A-Fa-f:.]+\]):[0-9]{1,5}$`)

func checkAddress(flag, address string) error {
	if !hostPort.MatchString(address) {
		return fmt.Errorf("%s: %q is not HOST:PORT", flag, address)
	}
	return nil
}

func newClient(config *rest.Config) (client.Client, error) {
	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), v1alpha1.AddToScheme(types)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: types})
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	return c, nil
}

func setup(ctx context.Context, config *rest.Config, games, flaky string) error {
	c, err := newClient(config)
	if err != nil {
		return err
	}
	if err := localcluster.ApplyFiles(ctx, c, crds.Files); err != nil {
		return err
	}
	if err := localcluster.ApplyRoles(ctx, c); err != nil {
		return err
	}
	return applyExamples(ctx, c, games, flaky)
}

func applyExamples(ctx context.Context, c client.Client, games, flaky string) error {
	crd, err := localcluster.Decode([]byte(examples.GameServerCRD))
	if err != nil {
		return err
	}
	text := strings.NewReplacer(exampleGames, games, exampleFlaky, flaky).Replace(examples.DemoTenants + "---\n" + examples.DemoPolicies)
	objects, err := localcluster.Decode([]byte(text))
	if err != nil {
		return err
	}
	// The stand-in must not replace Agones' own CRD.
	if err := c.Get(ctx, client.ObjectKeyFromObject(crd[0]), crd[0].DeepCopy()); apierrors.IsNotFound(err) {
		objects = append(crd, objects...)
	} else if err != nil {
		return fmt.Errorf("looking for the GameServer CRD: %w", err)
	}
	return localcluster.Apply(ctx, c, objects...)
}

// waitReady waits until every Validator and Mutator is Ready as it now stands.
func waitReady(ctx context.Context, c client.Client) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		var validators v1alpha1.ValidatorList
		var mutators v1alpha1.MutatorList
		if err := errors.Join(c.List(ctx, &validators), c.List(ctx, &mutators)); err != nil {
			return false, err
		}
		last = nil
		for _, v := range validators.Items {
			last = errors.Join(last, checkReady(&v, v.Status.RegistrationStatus))
		}
		for _, m := range mutators.Items {
			last = errors.Join(last, checkReady(&m, m.Status.RegistrationStatus))
		}
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the example validators: %w", errors.Join(err, last))
	}
	return nil
}

func checkReady(object client.Object, status v1alpha1.RegistrationStatus) error {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionReady)
	switch {
	case ready == nil || status.ObservedGeneration != object.GetGeneration():
		return fmt.Errorf("%s has no current status", client.ObjectKeyFromObject(object))
	case !meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ConditionReady):
		return fmt.Errorf("%s is not ready: %s", client.ObjectKeyFromObject(object), ready.Message)
	}
	return nil
}
