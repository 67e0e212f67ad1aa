package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/deploy"
	"github.com/usher-gateway/usher/gateway/internal/installation"
	"github.com/usher-gateway/usher/gateway/internal/kube"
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
	groups := append(serviceaccount.MakeGroupNames(namespace), user.AllAuthenticated)
	needs, err := shippedRights(in.Namespace)
	if err != nil {
		return nil, err
	}
	supplied, err := suppliedSecrets(ctx, in)
	if err != nil {
		return nil, err
	}
	if supplied.plugins != "" {
		needs = slices.DeleteFunc(needs, func(a kube.Right) bool { return a.Name == pluginv1.TLSSecretName })
	}
	missing, err := in.Client.Lacking(ctx, name, groups, needs...)
	if err != nil {
		return nil, err
	}
	var lacking []string
	for _, right := range missing {
		lacking = append(lacking, right.Describe(" "))
	}
	if len(lacking) > 0 {
		findings = append(findings, fault("Run helm upgrade, or: kubectl apply -f deploy/manifests/rbac.yaml", "%s may not %s", name, firstFew(lacking)))
	}
	missing, err = in.Client.Lacking(ctx, name, groups, kube.Right{Verb: "get", Resource: "secrets"})
	if len(missing) == 0 {
		findings = append(findings, warning("Bind it to no role but usher-gateway.", "%s may read every Secret, which it does not need", name))
	}
	return orElse(findings, ok("%s has all %d that it needs", name, len(needs))), err
}

// shippedRights lists what the gateway's ClusterRole and Role permit.
func shippedRights(namespace string) (rights []kube.Right, err error) {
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
			rights = append(rights, kube.Rights(rule, where)...)
		}
	}
	return rights, nil
}
