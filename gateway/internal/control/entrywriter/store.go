package entrywriter

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

func phases() []policy.Phase { return []policy.Phase{policy.Validating, policy.Mutating} }

func kindOf(phase policy.Phase) string {
	if phase == policy.Mutating {
		return "MutatingWebhookConfiguration"
	}
	return "ValidatingWebhookConfiguration"
}

// read returns a phase's configuration. One that does not exist comes back
// empty, with no resource version.
func read(ctx context.Context, client *kube.Client, phase policy.Phase) (*entries.Configuration, error) {
	api := client.AdmissionregistrationV1()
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

func write(ctx context.Context, client *kube.Client, phase policy.Phase, c *entries.Configuration) error {
	if phase == policy.Mutating {
		return save(ctx, client.AdmissionregistrationV1().MutatingWebhookConfigurations(), c.Mutating())
	}
	return save(ctx, client.AdmissionregistrationV1().ValidatingWebhookConfigurations(), c.Validating())
}

type resource[T any] interface {
	Create(context.Context, T, metav1.CreateOptions) (T, error)
	Update(context.Context, T, metav1.UpdateOptions) (T, error)
}

// save creates an object that has no resource version. It updates any other,
// unless someone has written it since it was read.
func save[T metav1.Object](ctx context.Context, api resource[T], object T) (err error) {
	if object.GetResourceVersion() == "" {
		_, err = api.Create(ctx, object, metav1.CreateOptions{})
	} else {
		_, err = api.Update(ctx, object, metav1.UpdateOptions{})
	}
	return err
}

// raced says that someone else wrote first, so that reading again will do.
func raced(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
}
