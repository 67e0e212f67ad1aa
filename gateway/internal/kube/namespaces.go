package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const byTenantLabel = "tenantLabel"

// Lookup returns a namespace's labels and annotations, which the caller must
// not change. A namespace that the watch has not brought yet is read live.
func (k *Cache) Lookup(ctx context.Context, name string) (labels, annotations map[string]string, err error) {
	if ns := k.namespace(name); ns != nil {
		return ns.Labels, ns.Annotations, nil
	}
	ns, err := k.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("reading namespace %q: %w", name, err)
	}
	dropBookkeeping(ns)
	return ns.Labels, ns.Annotations, nil
}

func (k *Cache) namespace(name string) *metav1.PartialObjectMetadata {
	return get[metav1.PartialObjectMetadata](k.namespaces, "", name)
}

// HasNamespace says whether a namespace exists and is not being deleted.
func (k *Cache) HasNamespace(name string) bool {
	ns := k.namespace(name)
	return ns != nil && ns.DeletionTimestamp == nil
}

// AnyNamespace says whether the selector picks a namespace in the tenant's scope.
func (k *Cache) AnyNamespace(t *policy.Tenant, selector labels.Selector) bool {
	picked := func(item any) bool {
		ns, ok := item.(*metav1.PartialObjectMetadata)
		return ok && selector.Matches(labels.Set(ns.Labels))
	}
	if t.Cluster {
		return selector.Empty() || slices.ContainsFunc(k.namespaces.List(), picked)
	}
	return slices.ContainsFunc(t.LabelValues, func(value string) bool {
		items, err := k.namespaces.ByIndex(byTenantLabel, value)
		return err == nil && slices.ContainsFunc(items, picked)
	})
}

func (k *Cache) indexNamespace(item any) ([]string, error) {
	if ns, ok := item.(*metav1.PartialObjectMetadata); ok {
		if value, ok := ns.Labels[k.options.TenantLabel]; ok {
			return []string{value}, nil
		}
	}
	return nil, nil
}

func (k *Cache) namespaceChanged(before, after *metav1.PartialObjectMetadata) {
	if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) || !before.DeletionTimestamp.Equal(after.DeletionTimestamp) {
		k.NamespacesChanged.Notify()
	}
}
