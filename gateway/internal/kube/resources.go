package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// Kind is one of Usher's resources.
type Kind string

// The kinds that make up the policy.
const (
	Tenant     Kind = "Tenant"
	Validator  Kind = "Validator"
	Mutator    Kind = "Mutator"
	Exemption  Kind = "Exemption"
	BreakGlass Kind = "BreakGlass"
)

// Kinds lists them.
func Kinds() []Kind { return []Kind{Tenant, Validator, Mutator, Exemption, BreakGlass} }

func (k Kind) groupVersionKind() schema.GroupVersionKind {
	return v1alpha1.GroupVersion.WithKind(string(k))
}

// Resource is the kind's name in URLs and RBAC rules.
func (k Kind) Resource() string {
	plural, _ := meta.UnsafeGuessKindToResource(k.groupVersionKind())
	return plural.Resource
}

// Key names one object.
type Key struct {
	Kind            Kind
	Namespace, Name string
}

// request addresses a collection, in one namespace or with "" in all.
func (c *Client) request(verb string, kind Kind, namespace string) *rest.Request {
	return c.Discovery().RESTClient().Verb(verb).
		SetHeader("Accept", runtime.ContentTypeJSON).
		AbsPath("/apis", v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version).
		NamespaceIfScoped(namespace, namespace != "").
		Resource(kind.Resource())
}

// List returns the objects of a kind, in one namespace or with "" in all. T is
// the kind's type in Stored.Object.
func List[T any](ctx context.Context, c *Client, kind Kind, namespace string) ([]*T, error) {
	var objects []*T
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		result := c.request("GET", kind, namespace).Param("limit", "500").Param("continue", next).Do(ctx)
		body, _ := result.Raw() // Unlike its error, result.Error has the API server's own message.
		err := cmp.Or(result.Error(), json.Unmarshal(body, &page))
		for _, item := range page.Items {
			stored, undecodable := decodeStored(kind, item)
			object, _ := any(stored.Object).(*T)
			objects, err = append(objects, object), cmp.Or(err, undecodable)
		}
		if err != nil {
			return nil, fmt.Errorf("listing %s.%s: %w", kind.Resource(), v1alpha1.Group, err)
		}
		if next = page.Metadata.Continue; next == "" {
			return objects, nil
		}
	}
}

// WriteStatus replaces an object's status, or fails with a conflict if the
// object has changed since it was read.
func (c *Client) WriteStatus(ctx context.Context, kind Kind, object metav1.Object, status any) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": object.GetResourceVersion()},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return err
	}
	return c.request("PATCH", kind, object.GetNamespace()).Name(object.GetName()).SubResource("status").
		SetHeader("Content-Type", string(types.JSONPatchType)).Body(patch).Do(ctx).Error()
}

// RecordEvent creates an Event with the type, reason and message of event. One
// about a cluster-scoped object goes into the namespace default, where kubectl
// looks for it.
func (c *Client) RecordEvent(ctx context.Context, kind Kind, object metav1.Object, replica string, event corev1.Event) error {
	event.GenerateName, event.Namespace = fmt.Sprintf("%.63s-", object.GetName()), cmp.Or(object.GetNamespace(), metav1.NamespaceDefault)
	event.InvolvedObject = corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: string(kind), Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
	}
	now := metav1.Now()
	event.Source, event.FirstTimestamp, event.LastTimestamp, event.Count = corev1.EventSource{Component: "usher", Host: replica}, now, now, 1
	_, err := c.CoreV1().Events(event.Namespace).Create(ctx, &event, metav1.CreateOptions{})
	return err
}
