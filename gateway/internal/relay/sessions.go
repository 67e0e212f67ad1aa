package relay

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

const (
	sessionWorkers = 4

	// A refusal is final, so it waits this long for a cache that may lag behind
	// a grant that was just given.
	refusalGrace = 2 * time.Second
	// proofGrace is the time that a command has to annotate its tunnel's target.
	proofGrace = 10 * time.Second
)

type sessionQueue = workqueue.TypedRateLimitingInterface[string]

func newSessionInformer(c client.WithWatch) toolscache.SharedIndexInformer {
	informer := toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, o metav1.ListOptions) (runtime.Object, error) {
			list := &v1alpha1.SessionList{}
			return list, c.List(ctx, list, &client.ListOptions{Raw: &o, Limit: o.Limit, Continue: o.Continue})
		},
		WatchFuncWithContext: func(ctx context.Context, o metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, &v1alpha1.SessionList{}, &client.ListOptions{Raw: &o})
		},
	}, &v1alpha1.Session{}, 0, nil)
	// Users write Sessions, so keep nothing whose size they choose. It fails
	// only on an informer that has started.
	_ = informer.SetTransform(func(object any) (any, error) {
		if s, ok := object.(*v1alpha1.Session); ok {
			s.Annotations, s.Labels, s.ManagedFields, s.OwnerReferences, s.Finalizers, s.Status.Gateway = nil, nil, nil, nil, nil, nil
		}
		return object, nil
	})
	return informer
}

// session returns the Session at NAMESPACE/NAME, or nil.
func (r *Relay) session(key string) *v1alpha1.Session {
	object, _, _ := r.sessions.GetByKey(key)
	if s, ok := object.(*v1alpha1.Session); ok && s.DeletionTimestamp == nil {
		return s
	}
	return nil
}

func (r *Relay) queueSessions() (sessionQueue, error) {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.NewTypedItemExponentialFailureRateLimiter[string](20*time.Millisecond, time.Second))
	add := func(object any) {
		if key, err := toolscache.MetaNamespaceKeyFunc(object); err == nil {
			queue.Add(key)
		}
	}
	_, err := r.informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: add, UpdateFunc: func(_, object any) { add(object) }})
	if err != nil {
		queue.ShutDown()
		return nil, fmt.Errorf("watching Sessions: %w", err)
	}
	return queue, nil
}

// tendSessions runs on every replica, so that a command never waits for an
// election. The first to write a status wins.
func (r *Relay) tendSessions(ctx context.Context, queue sessionQueue) {
	for {
		key, stopped := queue.Get()
		if stopped {
			return
		}
		err := r.tend(ctx, key, queue)
		_, undecided := errors.AsType[*refusal](err)
		switch {
		case err == nil || apierrors.IsNotFound(err) || apierrors.IsConflict(err):
			// After a conflict the informer brings the newer version.
			queue.Forget(key)
		case ctx.Err() == nil:
			if !undecided && queue.NumRequeues(key) == 0 {
				r.opts.Logger.Warn("cannot answer or delete a Session", "session", key, "error", err)
			}
			queue.AddRateLimited(key)
		}
		queue.Done(key)
	}
}

func (r *Relay) tend(ctx context.Context, key string, queue sessionQueue) error {
	s := r.session(key)
	if s == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	left := s.ExpiresAt().Sub(r.now())
	if left <= 0 {
		return r.client.Delete(ctx, s.DeepCopy(), client.Preconditions{UID: &s.UID})
	}
	queue.AddAfter(key, left)
	if len(s.Status.Conditions) > 0 {
		return nil
	}

	grace := refusalGrace
	_, err := r.viewOf(ctx, s)
	if err == nil && s.Spec.Tunnel != nil {
		grace, err = proofGrace, r.checkProof(ctx, s)
	}
	answer := metav1.Condition{Type: v1alpha1.ConditionAccepted, Status: metav1.ConditionTrue, Reason: v1alpha1.ReasonAccepted}
	if err != nil {
		no, refused := errors.AsType[*refusal](err)
		if !refused || r.now().Sub(s.CreationTimestamp.Time) < grace {
			return err
		}
		answer.Status, answer.Reason, answer.Message = metav1.ConditionFalse, no.reason, no.message
	}
	s = s.DeepCopy()
	meta.SetStatusCondition(&s.Status.Conditions, answer)
	if err == nil {
		s.Status.Gateway = &v1alpha1.GatewayAddress{
			Namespace:  r.opts.Namespace,
			Service:    v1alpha1.ServiceRef{Name: r.opts.ServiceName, Port: r.opts.ServicePort},
			ServerName: r.opts.ServerName,
			CABundle:   string(r.opts.CABundle()),
		}
	}
	return r.client.Status().Update(ctx, s)
}

// checkProof makes sure that somebody who may edit the tunnel's target has
// named this very Session on it. The API server chose the UID, so an
// annotation that is left behind opens no other tunnel.
func (r *Relay) checkProof(ctx context.Context, s *v1alpha1.Session) error {
	target := &metav1.PartialObjectMetadata{}
	target.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(s.Spec.Tunnel.Kind))
	if err := r.client.Get(ctx, client.ObjectKey{Namespace: s.Namespace, Name: s.Spec.Tunnel.Name}, target); client.IgnoreNotFound(err) != nil {
		return err
	}
	if target.Annotations[v1alpha1.TunnelAnnotation] != string(s.UID) {
		return refuse(v1alpha1.ReasonNotGranted, "a tunnel needs the right to edit %s %s, shown by its annotation %s holding this Session's UID",
			s.Spec.Tunnel.Kind, s.Spec.Tunnel.Name, v1alpha1.TunnelAnnotation)
	}
	return nil
}
