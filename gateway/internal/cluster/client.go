package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// Client reads and writes the API server directly, past any cache.
type Client struct {
	kubernetes.Interface
	config *rest.Config
}

// NewClient returns a Client with no rate limit of its own: the API server's
// priority and fairness does that job with better knowledge.
func NewClient(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil
	config.UserAgent = "usher"
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return shallow{next} })
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to the cluster: %w", err)
	}
	return &Client{Interface: clientset, config: config}, nil
}

// request addresses an object, or a collection if the key has no name.
func (c *Client) request(verb string, key Key) *rest.Request {
	r := c.Discovery().RESTClient().Verb(verb).
		SetHeader("Accept", runtime.ContentTypeJSON).
		AbsPath("/apis", v1alpha1.GroupVersion.Group, v1alpha1.GroupVersion.Version).
		NamespaceIfScoped(key.Namespace, key.Namespace != "").
		Resource(key.Kind.Resource())
	if key.Name != "" {
		r = r.Name(key.Name)
	}
	return r
}

func list[T any](ctx context.Context, c *Client, kind Kind) ([]*T, error) {
	var objects []*T
	for next := ""; ; {
		result := c.request("GET", Key{Kind: kind}).Param("limit", "500").Param("continue", next).Do(ctx)
		var page storedList[T]
		if err := decode(result, &page); err != nil {
			return nil, fmt.Errorf("listing %s.%s: %w", kind.Resource(), v1alpha1.Group, err)
		}
		for i := range page.Items {
			objects = append(objects, page.Items[i].Object)
		}
		if next = page.Continue; next == "" {
			return objects, nil
		}
	}
}

func decode(result rest.Result, into any) error {
	// Unlike Raw, Error has the API server's own message.
	if err := result.Error(); err != nil {
		return err
	}
	body, err := result.Raw()
	if err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

// BreakGlasses lists every BreakGlass, expired ones too.
func (c *Client) BreakGlasses(ctx context.Context) ([]*v1alpha1.BreakGlass, error) {
	return list[v1alpha1.BreakGlass](ctx, c, BreakGlass)
}

// CreateBreakGlass stores b, and updates it from the answer.
func (c *Client) CreateBreakGlass(ctx context.Context, b *v1alpha1.BreakGlass) error {
	b.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(string(BreakGlass)))
	body, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return decode(c.request("POST", Key{Kind: BreakGlass}).SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(ctx), b)
}

// Delete removes an object.
func (c *Client) Delete(ctx context.Context, key Key) error {
	return c.request("DELETE", key).Do(ctx).Error()
}

// WriteStatus replaces an object's status, or fails with a conflict if the
// object is no longer at resourceVersion.
func (c *Client) WriteStatus(ctx context.Context, key Key, resourceVersion string, status any) error {
	patch, err := json.Marshal([]map[string]any{
		{"op": "replace", "path": "/metadata/resourceVersion", "value": resourceVersion},
		{"op": "add", "path": "/status", "value": status},
	})
	if err != nil {
		return err
	}
	return c.request("PATCH", key).SubResource("status").SetHeader("Content-Type", string(types.JSONPatchType)).Body(patch).Do(ctx).Error()
}
