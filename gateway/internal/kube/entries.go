package kube

import (
	"cmp"
	"context"
	"encoding/json"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// ReadAdmissionConfig reads an object of the group admissionregistration.k8s.io. One
// that does not exist comes back with only its kind and name, ready for SaveAdmissionConfig.
func (c *Client) ReadAdmissionConfig(ctx context.Context, kind, name string, into client.Object) error {
	into.GetObjectKind().SetGroupVersionKind(registrationv1.SchemeGroupVersion.WithKind(kind))
	into.SetName(name)
	return client.IgnoreNotFound(Decode(c.Request("GET", resourceOf(into), "").Name(name).Do(ctx), into))
}

// SaveAdmissionConfig creates an object that has no resource version. It updates any
// other, unless someone has written it since it was read.
func (c *Client) SaveAdmissionConfig(ctx context.Context, object client.Object) error {
	request := c.Request("POST", resourceOf(object), "")
	if object.GetResourceVersion() != "" {
		request = request.Verb("PUT").Name(object.GetName())
	}
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return request.SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx).Error()
}

func resourceOf(object client.Object) schema.GroupVersionResource {
	resource, _ := meta.UnsafeGuessKindToResource(object.GetObjectKind().GroupVersionKind())
	return resource
}

// ReadEntries returns a phase's webhook configuration, as ReadAdmissionConfig does.
func (c *Client) ReadEntries(ctx context.Context, phase policy.Phase) (*entries.Configuration, error) {
	var stored entries.Configuration
	return &stored, c.ReadAdmissionConfig(ctx, entries.KindOf(phase), entries.ConfigurationName, &stored)
}

// AllEntries returns both configurations' entries, and the validating one's annotations.
func (c *Client) AllEntries(ctx context.Context) ([]registrationv1.MutatingWebhook, map[string]string, error) {
	validating, err := c.ReadEntries(ctx, policy.Validating)
	mutating, mutatingErr := c.ReadEntries(ctx, policy.Mutating)
	return append(validating.Webhooks, mutating.Webhooks...), validating.Annotations, cmp.Or(err, mutatingErr)
}
