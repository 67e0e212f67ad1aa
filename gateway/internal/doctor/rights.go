package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/deploy"
	"github.com/usher-gateway/usher/gateway/internal/installation"
	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// checkRights asks the API server about each right that the shipped roles grant.
func checkRights(ctx context.Context, in *installation.Installation) (findings []Finding, err error) {
	name := cmp.Or(in.Settings.GatewayUser, serviceaccount.MakeUsername(in.Namespace, uninstall.ServiceAccount))
	namespace, _, err := serviceaccount.SplitUsername(name)
	if err != nil {
		//nolint:nilerr // It only says that the user is not a service account.
		return []Finding{warning("Run the gateway as the ServiceAccount usher.", "the gateway runs as %s, whose groups and so whose rights are unknown", name)}, nil
	}
	allowed := func(a authorizationv1.ResourceAttributes) (bool, error) {
		review, err := in.Client.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: name, Groups: append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated), ResourceAttributes: &a,
			},
		}, metav1.CreateOptions{})
		return review.Status.Allowed, err
	}
	needs, err := shippedRights(in.Namespace)
	if err != nil {
		return nil, err
	}
	supplied, err := suppliedSecrets(ctx, in)
	if err != nil {
		return nil, err
	}
	if supplied.plugins != "" {
		needs = slices.DeleteFunc(needs, func(a authorizationv1.ResourceAttributes) bool { return a.Name == pluginv1.TLSSecretName })
	}
	var lacking []string
	for _, need := range needs {
		if has, err := allowed(need); err != nil {
			return nil, err
		} else if !has {
			lacking = append(lacking, describeRight(need))
		}
	}
	if len(lacking) > 0 {
		findings = append(findings, fault("Run helm upgrade, or: kubectl apply -f deploy/manifests/rbac.yaml", "%s may not %s", name, firstFew(lacking)))
	}
	excess, err := allowed(authorizationv1.ResourceAttributes{Verb: "get", Resource: "secrets"})
	if excess {
		findings = append(findings, warning("Bind it to no role but usher-gateway.", "%s may read every Secret, which it does not need", name))
	}
	return orElse(findings, ok("%s has all %d that it needs", name, len(needs))), err
}

// shippedRights lists what the gateway's ClusterRole and Role permit.
func shippedRights(namespace string) (rights []authorizationv1.ResourceAttributes, err error) {
	text, err := deploy.Roles.ReadFile("manifests/rbac.yaml")
	if err != nil {
		return nil, err
	}
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		var role rbacv1.Role
		if err := yaml.Unmarshal([]byte(document), &role); err != nil {
			return nil, err
		}
		where := map[string]string{"Role": namespace}[role.Kind]
		for _, rule := range role.Rules {
			rights = append(rights, expandRule(rule, where)...)
		}
	}
	return rights, nil
}

func expandRule(rule rbacv1.PolicyRule, namespace string) (rights []authorizationv1.ResourceAttributes) {
	if len(rule.ResourceNames) == 0 {
		rule.ResourceNames = []string{""}
	}
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			resource, subresource, _ := strings.Cut(resource, "/")
			for _, name := range rule.ResourceNames {
				for _, verb := range rule.Verbs {
					rights = append(rights, authorizationv1.ResourceAttributes{
						Namespace: namespace, Verb: verb, Group: group, Resource: resource, Subresource: subresource, Name: name,
					})
				}
			}
		}
	}
	return rights
}

func describeRight(a authorizationv1.ResourceAttributes) string {
	text := []string{a.Verb, " ", a.Resource}
	for _, part := range [][2]string{{".", a.Group}, {"/", a.Subresource}, {" ", a.Name}, {" in ", a.Namespace}} {
		if part[1] != "" {
			text = append(text, part[0], part[1])
		}
	}
	return strings.Join(text, "")
}
