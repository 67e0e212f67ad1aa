// Package audit runs a policy over the objects that a cluster already holds. It
// keeps one page of them in memory at a time. It imports the engine and
// Kubernetes' client, and never runs in a serving replica.
package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/time/rate"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/discovery"

	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// User is the requester that validators see.
const User = "usher:audit"

// workers is how many objects are under review at once. Backends also serve
// admission, so it is small.
const workers = 4

// Options configure a Run.
type Options struct {
	// Client sets the rate of requests to the API server.
	Client   discovery.DiscoveryInterface
	Snapshot *policy.Snapshot
	Caller   engine.Caller
	// Namespace, if set, is the only one audited.
	Namespace string
	PageSize  int
	// Rate bounds the objects reviewed each second.
	Rate rate.Limit
	// Page gets the results, a page of objects at a time, in the order listed.
	Page func(ctx context.Context, target *Target, objects []Object) error
}

// Object is an object with what its validators said.
type Object struct {
	metav1.TypeMeta
	Namespace, Name, UID string
	Outcomes             []verdict.Outcome
}

// Gap is something that the audit did not cover.
type Gap struct {
	// Subject is a resource or a validator.
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	// Failed is false when it was left out by design.
	Failed bool `json:"failed"`
}

// Run reviews each object as a create. What it cannot list is a Gap and does not
// stop it.
func Run(ctx context.Context, o Options) ([]Gap, error) {
	targets, gaps, err := findTargets(o.Client, o.Snapshot, o.Namespace != "")
	if err != nil {
		return nil, err
	}
	a := &auditor{
		Options: o, lister: lister{o.Client.RESTClient(), o.PageSize}, limiter: rate.NewLimiter(o.Rate, workers),
		engine: engine.New(engine.Options{Caller: o.Caller, WaitForAudit: true}),
	}
	defer a.engine.Close()
	if a.namespaces, err = loadNamespaces(ctx, a.lister, o.Namespace); err != nil {
		return nil, err
	}
	for _, t := range targets {
		for _, namespace := range a.scopesOf(t) {
			var stop error
			err := a.lister.list(ctx, t.GroupVersionResource, namespace, func(items []json.RawMessage) error {
				objects, err := a.review(ctx, t, items)
				if err != nil {
					return err
				}
				stop = o.Page(ctx, t, objects)
				return stop
			})
			if stop = errors.Join(stop, ctx.Err()); stop != nil {
				return gaps, stop
			}
			if err != nil {
				gaps = append(gaps, Gap{Subject: t.Name(), Reason: err.Error(), Failed: true})
				break
			}
		}
	}
	return gaps, nil
}

type auditor struct {
	Options
	lister     lister
	limiter    *rate.Limiter
	engine     *engine.Engine
	namespaces *namespaces
}

// scopesOf returns the namespaces to list, where "" is all at once. Secrets are
// read only from those in which a validator that was granted them applies.
func (a *auditor) scopesOf(t *Target) []string {
	if t.Group != "" || t.Resource != "secrets" {
		return []string{a.Namespace}
	}
	return slices.DeleteFunc(a.namespaces.names(), func(name string) bool {
		owner := a.Snapshot.Owner(a.namespaces.known[name].Labels)
		return a.Snapshot.Protects(name) || !slices.ContainsFunc(t.validators, func(v *policy.Validator) bool {
			return v.Tenant.Cluster || v.Tenant == owner
		})
	})
}

func (a *auditor) review(ctx context.Context, t *Target, items []json.RawMessage) ([]Object, error) {
	objects := make([]Object, len(items))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, item := range items {
		group.Go(func() (err error) {
			if err = a.limiter.Wait(ctx); err == nil {
				objects[i], err = a.reviewOne(ctx, t, item)
			}
			return err
		})
	}
	return objects, group.Wait()
}

func (a *auditor) reviewOne(ctx context.Context, t *Target, raw []byte) (Object, error) {
	var head struct {
		Kind     string                                `json:"kind"`
		Metadata struct{ Namespace, Name, UID string } `json:"metadata"`
	}
	if err := json.Unmarshal(raw, &head); err != nil || head.Metadata.Name == "" {
		return Object{}, errors.New("the API server listed an item that is not an object with a name")
	}
	meta := head.Metadata
	object := Object{TypeMeta: metav1.TypeMeta{APIVersion: t.GroupVersion().String(), Kind: t.Kind}, Namespace: meta.Namespace, Name: meta.Name, UID: meta.UID}
	if head.Kind == "" {
		// The items of a built-in list do not repeat their kind.
		raw = append(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,`, object.APIVersion, t.Kind), raw[1:]...)
	}
	r := review.New(t.request(meta.Namespace, meta.Name, raw))
	if r.Namespaced() {
		namespace, found, err := a.namespaces.get(ctx, r.Namespace)
		if err != nil || !found {
			return object, err // Without its namespace the object is gone too.
		}
		r.SetNamespace(namespace.Labels, namespace.Annotations)
	}
	for _, o := range a.engine.Review(ctx, a.Snapshot, policy.Validating, r).Outcomes {
		// The others read this resource in another version.
		if !slices.Contains(t.validators, a.Snapshot.Validator(o.ID())) {
			continue
		}
		if r.IsSecret() {
			withhold(&o)
		}
		object.Outcomes = append(object.Outcomes, o)
	}
	return object, ctx.Err()
}

func (t *Target) request(namespace, name string, object []byte) admissionv1.AdmissionRequest {
	kind := metav1.GroupVersionKind(t.GroupVersion().WithKind(t.Kind))
	resource := metav1.GroupVersionResource(t.GroupVersionResource)
	r := admissionv1.AdmissionRequest{
		UID: uuid.NewUUID(), Operation: admissionv1.Create, Namespace: namespace, Name: name, DryRun: new(false),
		Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
		UserInfo: authenticationv1.UserInfo{Username: User, Groups: []string{"system:authenticated"}},
	}
	r.Object.Raw, r.Options.Raw = object, []byte(`{"apiVersion":"meta.k8s.io/v1","kind":"CreateOptions"}`)
	return r
}

// withhold drops a plugin's words about a Secret, which may quote it. The
// results go to a job's log and to reports that others can read.
func withhold(o *verdict.Outcome) {
	const message = "the details are withheld, since the object is a Secret"
	result := verdict.Result{Verdict: o.Verdict}
	if o.Verdict == verdict.Deny {
		result.Violations = []verdict.Violation{{Message: message}}
	}
	if o.Failure != nil {
		result.Failure = &verdict.Failure{Kind: o.Failure.Kind, Message: message}
	}
	o.Result = result
}
