package manifest

import (
	"errors"
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/usher-gateway/usher/gateway/internal/importer"
)

// Webhooks returns the webhooks of the configurations among docs, and fails if there is none.
func Webhooks(docs []*Document) ([]importer.Webhook, error) {
	var hooks []importer.Webhook
	var errs []error
	for _, d := range docs {
		kind := d.Object.GetKind()
		if kind != "ValidatingWebhookConfiguration" && kind != "MutatingWebhookConfiguration" {
			continue
		}
		if want := admissionregistrationv1.SchemeGroupVersion.String(); d.Object.GetAPIVersion() != want {
			errs = append(errs, d.At("apiVersion").Errorf("%s: apiVersion must be %s; read it back from the cluster with kubectl get -o yaml", d.Title(), want))
			continue
		}
		configuration := &admissionregistrationv1.MutatingWebhookConfiguration{}
		errs = append(errs, d.Decode(configuration))
		for i, w := range configuration.Webhooks {
			hooks = append(hooks, importer.Webhook{
				MutatingWebhook: w, Mutating: kind == "MutatingWebhookConfiguration",
				Configuration: configuration.ObjectMeta, Source: d.At(fmt.Sprintf("webhooks[%d]", i)).String(),
			})
		}
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(hooks) == 0 {
		return nil, errors.New("the input holds no webhook: pass a ValidatingWebhookConfiguration or a MutatingWebhookConfiguration")
	}
	return hooks, nil
}
