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
	"k8s.io/client-go/rest"
)

// requestTimeout is a little over the API server's own.
const requestTimeout = 70 * time.Second

// lister reads objects as bytes, which is how the engine takes them.
type lister struct {
	client   rest.Interface
	pageSize int
}

func (l lister) request(verb string, resource schema.GroupVersionResource, namespace string) *rest.Request {
	prefix := []string{"/apis", resource.Group, resource.Version}
	if resource.Group == "" {
		prefix = []string{"/api", resource.Version}
	}
	return l.client.Verb(verb).SetHeader("Accept", runtime.ContentTypeJSON).Timeout(requestTimeout).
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

func (l lister) list(ctx context.Context, resource schema.GroupVersionResource, namespace string, each func([]json.RawMessage) error) error {
	return l.pages(ctx, func() *rest.Request { return l.request("GET", resource, namespace) }, each)
}

func (l lister) pages(ctx context.Context, request func() *rest.Request, each func([]json.RawMessage) error) error {
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		err := decode(request().Param("limit", strconv.Itoa(l.pageSize)).Param("continue", next).Do(ctx), &page)
		// A long audit outlives the list's snapshot. The refusal then holds a token
		// that goes on from the same key in the present state.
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

// namespaces is the one thing that an audit holds all of.
type namespaces struct {
	lister lister
	mu     sync.Mutex
	known  map[string]namespace
}

func loadNamespaces(ctx context.Context, l lister, only string) (*namespaces, error) {
	n := &namespaces{lister: l, known: map[string]namespace{}}
	if only != "" {
		_, found, err := n.get(ctx, only)
		if err == nil && !found {
			err = fmt.Errorf("namespace %q does not exist", only)
		}
		return n, err
	}
	err := l.list(ctx, corev1.SchemeGroupVersion.WithResource("namespaces"), "", func(items []json.RawMessage) error {
		for _, item := range items {
			var object struct{ Metadata namespace }
			if err := json.Unmarshal(item, &object); err != nil {
				return err
			}
			n.known[object.Metadata.Name] = object.Metadata
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	return n, nil
}

func (n *namespaces) names() []string { return slices.Sorted(maps.Keys(n.known)) }

// get reads a namespace that was made after the audit began.
func (n *namespaces) get(ctx context.Context, name string) (namespace, bool, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if found, ok := n.known[name]; ok {
		return found, true, nil
	}
	var object struct{ Metadata namespace }
	err := decode(n.lister.request("GET", corev1.SchemeGroupVersion.WithResource("namespaces"), "").Name(name).Do(ctx), &object)
	if apierrors.IsNotFound(err) {
		return namespace{}, false, nil
	}
	if err != nil {
		return namespace{}, false, fmt.Errorf("reading namespace %s: %w", name, err)
	}
	n.known[name] = object.Metadata
	return object.Metadata, true, nil
}
