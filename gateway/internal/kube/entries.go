package kube

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// ReadEntries returns a phase's configuration. One that does not exist comes back
// empty, with no resource version.
func (c *Client) ReadEntries(ctx context.Context, phase policy.Phase) (*entries.Configuration, error) {
	api := c.AdmissionregistrationV1()
	if phase == policy.Mutating {
		m, err := api.MutatingWebhookConfigurations().Get(ctx, entries.ConfigurationName, metav1.GetOptions{})
		if err != nil {
			return orEmpty(err)
		}
		return &entries.Configuration{ObjectMeta: m.ObjectMeta, Webhooks: m.Webhooks}, nil
	}
	v, err := api.ValidatingWebhookConfigurations().Get(ctx, entries.ConfigurationName, metav1.GetOptions{})
	if err != nil {
		return orEmpty(err)
	}
	return entries.FromValidating(v), nil
}

func orEmpty(err error) (*entries.Configuration, error) {
	if apierrors.IsNotFound(err) {
		return &entries.Configuration{ObjectMeta: metav1.ObjectMeta{Name: entries.ConfigurationName}}, nil
	}
	return nil, err
}

// WriteEntries stores what ReadEntries returned, as Save does.
func (c *Client) WriteEntries(ctx context.Context, phase policy.Phase, configuration *entries.Configuration) error {
	if phase == policy.Mutating {
		return Save(ctx, c.AdmissionregistrationV1().MutatingWebhookConfigurations(), configuration.Mutating())
	}
	return Save(ctx, c.AdmissionregistrationV1().ValidatingWebhookConfigurations(), configuration.Validating())
}

type resource[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

// Save creates an object that has no resource version. It updates any other,
// unless someone has written it since it was read.
func Save[T metav1.Object](ctx context.Context, api resource[T], object T) (err error) {
	if object.GetResourceVersion() == "" {
		_, err = api.Create(ctx, object, metav1.CreateOptions{})
	} else {
		_, err = api.Update(ctx, object, metav1.UpdateOptions{})
	}
	return err
}
