package command

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/usher-gateway/usher/gateway/internal/kube"
)

// Kube holds the flags that pick a cluster, as kubectl reads them.
type Kube struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

// BindKube adds --kubeconfig and --context to cmd.
func BindKube(cmd *cobra.Command) *Kube {
	k := &Kube{rules: clientcmd.NewDefaultClientConfigLoadingRules()}
	cmd.Flags().StringVar(&k.rules.ExplicitPath, "kubeconfig", "", "kubeconfig file (default: $KUBECONFIG, ~/.kube/config, or the pod's service account)")
	cmd.Flags().StringVar(&k.overrides.CurrentContext, "context", "", "kubeconfig context to use")
	return k
}

// WithNamespace adds -n to cmd as well.
func (k *Kube) WithNamespace(cmd *cobra.Command, usage string) *Kube {
	cmd.Flags().StringVarP(&k.overrides.Context.Namespace, "namespace", "n", "", usage)
	return k
}

func (k *Kube) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(k.rules, &k.overrides)
}

// Config returns the connection to the chosen cluster.
func (k *Kube) Config() (*rest.Config, error) {
	config, err := k.loader().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: pass --kubeconfig or set KUBECONFIG")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return config, nil
}

// Client returns a client for the chosen cluster.
func (k *Kube) Client() (*kube.Client, error) {
	config, err := k.Config()
	if err != nil {
		return nil, err
	}
	return kube.New(config)
}

// Namespace returns -n, or else the context's namespace, and whether -n was given.
func (k *Kube) Namespace() (name string, explicit bool, err error) {
	name, explicit, err = k.loader().Namespace()
	if err != nil {
		return "", false, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return name, explicit, nil
}
