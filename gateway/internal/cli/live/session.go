package live

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	tunnelv1 "github.com/usher-gateway/usher/proto/usher/tunnel/v1"
)

const cleanupTimeout = 3 * time.Second

// refusedError is a no from RBAC or from the gateway. Asking again will not help.
type refusedError struct{ error }

func (e refusedError) Unwrap() error { return e.error }

func refused(format string, args ...any) error { return refusedError{fmt.Errorf(format, args...)} }

func isRefused(err error) bool {
	_, ok := errors.AsType[refusedError](err)
	return ok
}

// request is what a command wants of the gateway.
type request struct {
	purpose v1alpha1.Purpose
	tunnel  *v1alpha1.TunnelTarget
	// until, if set, is when the last Session must end.
	until time.Time
}

// session is an accepted Session and its secret, which exists only here.
type session struct {
	*v1alpha1.Session
	secret string
	// renewAt is by the wall clock, which goes on while a laptop sleeps.
	renewAt time.Time
}

// firstSession opens a session in the first of the namespaces that permits it.
func (c *cluster) firstSession(ctx context.Context, r request, namespaces []string) (*session, error) {
	var refusals []error
	for _, namespace := range namespaces {
		s, err := c.newSession(ctx, r, namespace)
		if !isRefused(err) {
			return s, err
		}
		refusals = append(refusals, err)
	}
	return nil, errors.Join(refusals...)
}

func (c *cluster) newSession(ctx context.Context, r request, namespace string) (_ *session, err error) {
	ctx, cancel := context.WithTimeout(ctx, c.wait)
	defer cancel()
	life := c.sessionLife
	if !r.until.IsZero() {
		// The API server rounds the time of creation down.
		life = max(0, min(life, time.Until(r.until))) + time.Second
	}
	s := &session{secret: rand.Text() + rand.Text(), renewAt: time.Now().Round(0).Add(c.sessionLife / 2)}
	s.Session = &v1alpha1.Session{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, GenerateName: strings.ToLower(string(r.purpose)) + "-"},
		Spec: v1alpha1.SessionSpec{
			Purpose: r.purpose, Tunnel: r.tunnel, SecretHash: tunnelv1.SecretHash(s.secret), Seconds: int32(math.Ceil(life.Seconds())),
		},
	}
	switch err := c.client.Create(ctx, s.Session); {
	case apierrors.IsForbidden(err) && !strings.Contains(err.Error(), "cannot create resource"):
		// Not RBAC, but a quota or a policy, whose own words say more.
		return nil, refused("%w", err)
	case apierrors.IsForbidden(err):
		return nil, refused("you may not create sessions.usher.dev in namespace %s", namespace)
	case apierrors.IsNotFound(err) && strings.Contains(err.Error(), `namespaces "`):
		return nil, refused("namespace %s does not exist", namespace)
	case apierrors.IsNotFound(err):
		return nil, errNotInstalled
	case err != nil:
		return nil, fmt.Errorf("creating a Session in namespace %s: %w", namespace, err)
	}
	defer func() {
		if err != nil {
			c.endSession(ctx, s)
		}
	}()
	if r.tunnel != nil {
		withdraw, err := c.proveEdit(ctx, s.Session)
		if err != nil {
			return nil, err
		}
		defer withdraw()
	}
	if err := c.awaitAnswer(ctx, s); err != nil {
		return nil, err
	}
	return s, nil
}

func (c *cluster) awaitAnswer(ctx context.Context, s *session) error {
	// Polling keeps the rights to create and get.
	for wait := 10 * time.Millisecond; pause(ctx, wait); wait = min(2*wait, 250*time.Millisecond) {
		var current v1alpha1.Session
		err := c.client.Get(ctx, client.ObjectKeyFromObject(s.Session), &current)
		if err != nil && ctx.Err() == nil {
			return fmt.Errorf("waiting for the gateway's answer: %w", err)
		}
		switch answer := meta.FindStatusCondition(current.Status.Conditions, v1alpha1.ConditionAccepted); {
		case answer == nil:
		case answer.Status != metav1.ConditionTrue || current.Status.Gateway == nil:
			return refused("%s", answer.Message)
		default:
			s.Session = &current
			return nil
		}
	}
	if errors.Is(ctx.Err(), context.Canceled) {
		return ctx.Err()
	}
	return fmt.Errorf("no gateway answered within %s, so none is running or it cannot reach the API server: ask the platform team to run `usher doctor`", c.wait)
}

// proveEdit names the Session on its tunnel's target, until withdraw is called.
func (c *cluster) proveEdit(ctx context.Context, s *v1alpha1.Session) (withdraw func(), err error) {
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Spec.Tunnel.Name}}
	patch := func(ctx context.Context, kind types.PatchType, format string, args ...any) error {
		target.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(s.Spec.Tunnel.Kind))
		return c.client.Patch(ctx, target, client.RawPatch(kind, fmt.Appendf(nil, format, args...)))
	}
	err = patch(ctx, types.MergePatchType, `{"metadata":{"annotations":{%q:%q}}}`, v1alpha1.TunnelAnnotation, s.UID)
	if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
		return nil, refused("a tunnel needs the right to edit its %s: %w", s.Spec.Tunnel.Kind, err)
	}
	if err != nil {
		return nil, fmt.Errorf("annotating %s %s: %w", s.Spec.Tunnel.Kind, s.Spec.Tunnel.Name, err)
	}
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
		defer cancel()
		// The test spares another command's annotation. One that stays behind opens nothing.
		path := "/metadata/annotations/" + strings.ReplaceAll(v1alpha1.TunnelAnnotation, "/", "~1")
		_ = patch(ctx, types.JSONPatchType, `[{"op":"test","path":%[1]q,"value":%[2]q},{"op":"remove","path":%[1]q}]`, path, s.UID)
	}, nil
}

// endSession is a courtesy: the gateway deletes what has expired.
func (c *cluster) endSession(ctx context.Context, s *session) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	_ = c.client.Delete(ctx, s.DeepCopy())
}
