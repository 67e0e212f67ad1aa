package kube

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Right is one verb on one resource.
type Right authorizationv1.ResourceAttributes

// Rights lists all that a rule permits in a namespace, or with "" everywhere.
func Rights(rule rbacv1.PolicyRule, namespace string) (rights []Right) {
	if len(rule.ResourceNames) == 0 {
		rule.ResourceNames = []string{""}
	}
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			for _, name := range rule.ResourceNames {
				for _, verb := range rule.Verbs {
					rights = append(rights, Right{Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource, Name: name})
				}
			}
		}
	}
	return rights
}

// Describe spells the right out, with beforeName between the resource and its name.
func (r Right) Describe(beforeName string) string {
	text := []string{r.Verb, " ", r.Resource}
	for _, part := range [][2]string{{".", r.Group}, {"/", r.Subresource}, {beforeName, r.Name}, {" in ", r.Namespace}} {
		if part[1] != "" {
			text = append(text, part[:]...)
		}
	}
	return strings.Join(text, "")
}

// Lacking returns the rights that a user in some groups does not have. The user
// "" is this client's own, which needs no right to ask.
func (c *Client) Lacking(ctx context.Context, user string, groups []string, rights ...Right) ([]Right, error) {
	lacking, api := slices.Clone(rights), c.AuthorizationV1()
	var asking errgroup.Group
	asking.SetLimit(8)
	for i, right := range rights {
		asking.Go(func() (err error) {
			own := &authorizationv1.SelfSubjectAccessReview{}
			others := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: user, Groups: groups}}
			if attributes := authorizationv1.ResourceAttributes(right); user == "" {
				own.Spec.ResourceAttributes = &attributes
				own, err = api.SelfSubjectAccessReviews().Create(ctx, own, metav1.CreateOptions{})
			} else {
				others.Spec.ResourceAttributes = &attributes
				others, err = api.SubjectAccessReviews().Create(ctx, others, metav1.CreateOptions{})
			}
			if err == nil && (own.Status.Allowed || others.Status.Allowed) {
				lacking[i] = Right{}
			}
			return err
		})
	}
	err := asking.Wait()
	return slices.DeleteFunc(lacking, func(r Right) bool { return r.Verb == "" }), err
}
