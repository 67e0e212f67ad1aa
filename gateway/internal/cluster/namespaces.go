package cluster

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
func (s *Source) Lookup(ctx context.Context, name string) (labels, annotations map[string]string, err error) {
	if ns := s.namespace(name); ns != nil {
		return ns.Labels, ns.Annotations, nil
	}
	ns, err := s.client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, fmt.Errorf("reading namespace %q: %w", name, err)
	}
	slimMeta(&ns.ObjectMeta)
	return ns.Labels, ns.Annotations, nil
}

func (s *Source) namespace(name string) *metav1.PartialObjectMetadata {
	return get[metav1.PartialObjectMetadata](s.stores.namespaces, "", name)
}

// HasNamespace says whether a namespace exists and is not being deleted.
func (s *Source) HasNamespace(name string) bool {
	ns := s.namespace(name)
	return ns != nil && ns.DeletionTimestamp == nil
}

// AnyNamespace says whether the selector picks a namespace in the tenant's scope.
func (s *Source) AnyNamespace(t *policy.Tenant, selector labels.Selector) bool {
	picked := func(item any) bool {
		ns, ok := item.(*metav1.PartialObjectMetadata)
		return ok && selector.Matches(labels.Set(ns.Labels))
	}
	if t.Cluster {
		return selector.Empty() || slices.ContainsFunc(s.stores.namespaces.List(), picked)
	}
	return slices.ContainsFunc(t.LabelValues, func(value string) bool {
		items, err := s.stores.namespaces.ByIndex(byTenantLabel, value)
		return err == nil && slices.ContainsFunc(items, picked)
	})
}

func (s *Source) indexNamespace(item any) ([]string, error) {
	if ns, ok := item.(*metav1.PartialObjectMetadata); ok {
		if value, ok := ns.Labels[s.settings.TenantLabel]; ok {
			return []string{value}, nil
		}
	}
	return nil, nil
}

func (s *Source) namespaceChanged(before, after *metav1.PartialObjectMetadata) {
	if before == nil || after == nil || !maps.Equal(before.Labels, after.Labels) || !before.DeletionTimestamp.Equal(after.DeletionTimestamp) {
		s.namespacesDirty.Raise()
	}
}

// reportNamespaces names the registration namespaces that can hold a Secret.
func (s *Source) reportNamespaces(view *View) {
	var names []string
	for _, t := range view.Snapshot.Tenants {
		for _, name := range t.RegistrationNamespaces {
			if s.HasNamespace(name) {
				names = append(names, name)
			}
		}
	}
	s.opts.RegistrationNamespaces(names)
}
