package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
)

// requestTimeout is a little over the API server's own.
const requestTimeout = 70 * time.Second

// rawClient reads objects of any kind as bytes, which is how the engine takes
// them. It throttles its requests, since an audit must not crowd out other clients.
type rawClient struct {
	discovery.DiscoveryInterfaces
	throttle flowcontrol.RateLimiter
}

func (c rawClient) request(verb string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	prefix := []string{"/apis", resource.Group, resource.Version}
	if resource.Group == "" {
		prefix = []string{"/api", resource.Version}
	}
	return c.RESTClient().Verb(verb).Throttle(c.throttle).WarningHandler(rest.NoWarnings{}).
		SetHeader("Accept", runtime.ContentTypeJSON).Timeout(requestTimeout).
		AbsPath(prefix...).NamespaceIfScoped(namespace, namespace != "").Resource(resource.Resource)
}

func decode(result rest.Result, into any) error {
	// Unlike Raw, Error has the API server's own status.
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}

// list calls each with every page of the objects that the label selector picks.
func list[T any](ctx context.Context, c rawClient, resource schema.GroupVersionResource, namespace, selector string, pageSize int, each func([]T) error) error {
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []T             `json:"items"`
		}
		request := c.request("GET", resource, namespace).Param("labelSelector", selector)
		err := decode(request.Param("limit", strconv.Itoa(pageSize)).Param("continue", next).Do(ctx), &page)
		// In a long audit the continue token expires. The error then holds a new one,
		// which goes on from the same object in the cluster's present state.
		if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsResourceExpired(err) {
			if token := status.ErrStatus.Continue; token != "" && token != next {
				next = token
				continue
			}
		}
		if err != nil {
			return err
		}
		if err := each(page.Items); err != nil {
			return err
		}
		if next = page.Metadata.Continue; next == "" {
			return nil
		}
	}
}

type namespace struct {
	Name                string
	Labels, Annotations map[string]string
}

// namespaces holds the metadata of every namespace, which any review may need.
type namespaces struct {
	api   rawClient
	mu    sync.Mutex
	known map[string]namespace
}

func loadNamespaces(ctx context.Context, api rawClient, only string, pageSize int) (*namespaces, error) {
	n := &namespaces{api: api, known: map[string]namespace{}}
	if only != "" {
		_, found, err := n.get(ctx, only)
		if err == nil && !found {
			err = fmt.Errorf("namespace %q does not exist", only)
		}
		return n, err
	}
	err := list(ctx, api, corev1.SchemeGroupVersion.WithResource("namespaces"), "", "", pageSize, func(items []struct{ Metadata namespace }) error {
		for _, item := range items {
			n.known[item.Metadata.Name] = item.Metadata
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	return n, nil
}

func (n *namespaces) names() []string { return slices.Sorted(maps.Keys(n.known)) }

// get returns a namespace, and whether it exists. It asks the API server about
// one that was made after the audit began.
func (n *namespaces) get(ctx context.Context, name string) (namespace, bool, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if found, ok := n.known[name]; ok {
		return found, true, nil
	}
	var object struct{ Metadata namespace }
	err := decode(n.api.request("GET", corev1.SchemeGroupVersion.WithResource("namespaces"), "").Name(name).Do(ctx), &object)
	if apierrors.IsNotFound(err) {
		return namespace{}, false, nil
	}
	if err != nil {
		return namespace{}, false, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	n.known[name] = object.Metadata
	return object.Metadata, true, nil
}
