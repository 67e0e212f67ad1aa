package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// stores are the informers' own. Reading them copies nothing.
type stores struct {
	tenants, validators, mutators, exemptions, breakGlasses toolscache.Indexer
	namespaces, services, slices                            toolscache.Indexer
}

func get[T any](store toolscache.Indexer, namespace, name string) *T {
	// An informer's store never fails.
	item, _, _ := store.GetByKey(toolscache.NewObjectName(namespace, name).String())
	object, _ := item.(*T)
	return object
}

func typed[T any](items []any) []*T {
	objects := make([]*T, 0, len(items))
	for _, item := range items {
		if object, ok := item.(*T); ok {
			objects = append(objects, object)
		}
	}
	return objects
}

// onChange calls changed with nil for the side that does not exist.
func onChange[T any](changed func(before, after *T)) toolscache.ResourceEventHandler {
	as := func(item any) *T {
		if missed, ok := item.(toolscache.DeletedFinalStateUnknown); ok {
			item = missed.Obj
		}
		object, _ := item.(*T)
		return object
	}
	return toolscache.ResourceEventHandlerFuncs{
		AddFunc:    func(item any) { changed(nil, as(item)) },
		UpdateFunc: func(before, after any) { changed(as(before), as(after)) },
		DeleteFunc: func(item any) { changed(as(item), nil) },
	}
}

type watched struct {
	kind       schema.GroupVersionKind
	object     client.Object // nil for metadata only
	namespaced bool
	only       string // a name, for a single object
	store      *toolscache.Indexer
	indexers   toolscache.Indexers
	handler    toolscache.ResourceEventHandler
}

func (s *Source) watched() []watched {
	own := func(kind Kind) schema.GroupVersionKind { return v1alpha1.GroupVersion.WithKind(string(kind)) }
	written := func(kind, name string) watched {
		return watched{
			kind: admissionregistrationv1.SchemeGroupVersion.WithKind(kind), only: name,
			handler: onChange(func(_, _ *metav1.PartialObjectMetadata) { s.opts.EntriesChanged() }),
		}
	}
	all := []watched{
		{kind: own(Tenant), object: &Stored[v1alpha1.Tenant]{}, store: &s.stores.tenants, handler: onStored[v1alpha1.Tenant](s, Tenant)},
		{kind: own(Validator), object: &Stored[v1alpha1.Validator]{}, namespaced: true, store: &s.stores.validators, handler: onStored[v1alpha1.Validator](s, Validator)},
		{kind: own(Mutator), object: &Stored[v1alpha1.Mutator]{}, namespaced: true, store: &s.stores.mutators, handler: onStored[v1alpha1.Mutator](s, Mutator)},
		{kind: own(Exemption), object: &Stored[v1alpha1.Exemption]{}, namespaced: true, store: &s.stores.exemptions, handler: onStored[v1alpha1.Exemption](s, Exemption)},
		{kind: own(BreakGlass), object: &Stored[v1alpha1.BreakGlass]{}, store: &s.stores.breakGlasses, handler: onStored[v1alpha1.BreakGlass](s, BreakGlass)},
		{
			kind: corev1.SchemeGroupVersion.WithKind("Namespace"), store: &s.stores.namespaces,
			indexers: toolscache.Indexers{byTenantLabel: s.indexNamespace}, handler: onChange(s.namespaceChanged),
		},
		{kind: corev1.SchemeGroupVersion.WithKind("Service"), object: &corev1.Service{}, namespaced: true, store: &s.stores.services, handler: onChange(s.serviceChanged)},
		{
			kind: discoveryv1.SchemeGroupVersion.WithKind("EndpointSlice"), object: &discoveryv1.EndpointSlice{}, namespaced: true, store: &s.stores.slices,
			indexers: toolscache.Indexers{byService: indexSlice}, handler: onChange(s.sliceChanged),
		},
		written("ValidatingWebhookConfiguration", ConfigurationName),
		written("MutatingWebhookConfiguration", ConfigurationName),
	}
	if s.opts.Guard {
		all = append(all, written("ValidatingAdmissionPolicy", GuardName), written("ValidatingAdmissionPolicyBinding", GuardName))
	}
	return all
}

// watch sets up the informers, which start with the returned cache.
func (s *Source) watch(ctx context.Context) (cache.Cache, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), discoveryv1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	metav1.AddToGroupVersion(scheme, v1alpha1.GroupVersion)
	addStored[v1alpha1.Tenant](scheme, Tenant)
	addStored[v1alpha1.Validator](scheme, Validator)
	addStored[v1alpha1.Mutator](scheme, Mutator)
	addStored[v1alpha1.Exemption](scheme, Exemption)
	addStored[v1alpha1.BreakGlass](scheme, BreakGlass)

	// A fixed mapper, so that starting does not depend on every aggregated API.
	mapper := meta.NewDefaultRESTMapper(nil)
	byObject := map[client.Object]cache.ByObject{}
	all := s.watched()
	for i := range all {
		w := &all[i]
		if w.object == nil {
			w.object = &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: w.kind.GroupVersion().String(), Kind: w.kind.Kind}}
		}
		if w.namespaced {
			mapper.Add(w.kind, meta.RESTScopeNamespace)
		} else {
			mapper.Add(w.kind, meta.RESTScopeRoot)
		}
		if w.only != "" {
			byObject[w.object] = cache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", w.only)}
		}
	}

	var err error
	if s.contact.next, err = rest.TransportFor(s.client.config); err != nil {
		return nil, err
	}
	informers, err := cache.New(s.client.config, cache.Options{
		HTTPClient: &http.Client{Transport: &s.contact}, Scheme: scheme, Mapper: mapper,
		ByObject: byObject, DefaultTransform: slim, SyncPeriod: new(time.Duration(0)), NewInformer: pagedInformer,
	})
	if err != nil {
		return nil, err
	}
	for _, w := range all {
		if err := w.register(ctx, informers); err != nil {
			return nil, fmt.Errorf("watching %s: %w", w.kind.Kind, err)
		}
	}
	return informers, nil
}

// pagedInformer lists the latest state, a page at a time. By default the first
// list comes whole from the API server's cache: it may be stale, and its body
// would set the gateway's peak of memory.
func pagedInformer(source toolscache.ListerWatcher, object runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	inner := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if options.ResourceVersion == "0" {
				options.ResourceVersion = ""
			}
			return inner.ListWithContext(ctx, options)
		},
		WatchFuncWithContext: inner.WatchWithContext,
	}, object, resync, indexers)
}

func (w watched) register(ctx context.Context, informers cache.Cache) error {
	informer, err := informers.GetInformer(ctx, w.object, cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	shared, ok := informer.(toolscache.SharedIndexInformer)
	if !ok {
		return fmt.Errorf("an informer of type %T has no store", informer)
	}
	if w.store != nil {
		*w.store = shared.GetIndexer()
	}
	_, err = shared.AddEventHandler(w.handler)
	return errors.Join(err, shared.AddIndexers(w.indexers))
}
