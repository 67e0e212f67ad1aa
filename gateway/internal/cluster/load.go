package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// ErrNotInstalled means that no gateway has written its settings to the cluster.
var ErrNotInstalled = errors.New("no webhook configuration named " + ConfigurationName + " holds the gateway's settings; install Usher, or check that the gateway has started")

// Loaded is a cluster's configuration at one moment.
type Loaded struct {
	Config   policy.Config
	Snapshot *policy.Snapshot
}

// Load lists a cluster's configuration once and compiles it as a gateway would,
// without asking plugins: a spec whose parameters no gateway has accepted stays
// out of force.
func Load(ctx context.Context, config *rest.Config) (*Loaded, error) {
	client, err := NewClient(config)
	if err != nil {
		return nil, err
	}
	return client.Load(ctx)
}

// Load is the function Load on this client.
func (c *Client) Load(ctx context.Context) (*Loaded, error) {
	settings, err := c.Settings(ctx)
	if err != nil {
		return nil, err
	}
	config := policy.Config{Settings: settings}
	lists, ctx := errgroup.WithContext(ctx)
	lists.Go(listInto(ctx, c, Tenant, &config.Tenants))
	lists.Go(listInto(ctx, c, Validator, &config.Validators))
	lists.Go(listInto(ctx, c, Mutator, &config.Mutators))
	lists.Go(listInto(ctx, c, Exemption, &config.Exemptions))
	lists.Go(listInto(ctx, c, BreakGlass, &config.BreakGlasses))
	lists.Go(func() error {
		// Without it the entries are less exact about versions, which is no
		// reason for a break-glass to fail.
		served, _ := readCatalogue(ctx, c.Discovery(), nil)
		config.Served, config.Convertible = served.versions, served.convertible()
		return nil
	})
	if err := lists.Wait(); err != nil {
		return nil, err
	}

	recorded := map[Key]Registered{}
	for _, v := range config.Validators {
		recorded[Key{Validator, v.Namespace, v.Name}], _ = registered(v)
	}
	for _, m := range config.Mutators {
		recorded[Key{Mutator, m.Namespace, m.Name}], _ = registered(m)
	}
	config.Now = time.Now()
	config.Params = func(v *policy.Validator) policy.ParamCheck {
		if r, ok := recorded[KeyOf(v.Phase, v.Namespace, v.Name)]; ok {
			if check, ok := r.paramCheck(); ok {
				return check
			}
		}
		return policy.ParamCheck{State: policy.ParamsPending}
	}
	return &Loaded{Config: config, Snapshot: policy.NewCompiler().Compile(config)}, nil
}

func listInto[T any](ctx context.Context, c *Client, kind Kind, into *[]*T) func() error {
	return func() (err error) {
		*into, err = list[T](ctx, c, kind)
		return err
	}
}

// Settings reads how the gateway was started, or fails with ErrNotInstalled.
func (c *Client) Settings(ctx context.Context) (policy.Settings, error) {
	api := c.AdmissionregistrationV1()
	var (
		settings policy.Settings
		holder   metav1.Object
		err      error
	)
	holder, err = api.ValidatingWebhookConfigurations().Get(ctx, ConfigurationName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || (err == nil && holder.GetAnnotations()[policy.SettingsAnnotation] == "") {
		holder, err = api.MutatingWebhookConfigurations().Get(ctx, ConfigurationName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || (err == nil && holder.GetAnnotations()[policy.SettingsAnnotation] == "") {
			return settings, ErrNotInstalled
		}
	}
	if err != nil {
		return settings, fmt.Errorf("reading the gateway's settings: %w", err)
	}
	if err := json.Unmarshal([]byte(holder.GetAnnotations()[policy.SettingsAnnotation]), &settings); err != nil {
		return settings, fmt.Errorf("the annotation %s of the webhook configuration %s is damaged, and a running gateway repairs it: %w", policy.SettingsAnnotation, ConfigurationName, err)
	}
	return settings, nil
}
