package harness

import (
	"context"
	"fmt"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

// Team is a Tenant with its namespaces. It acts as the user NAME-dev, who has
// only the role usher-tenant-editor, and only in PolicyNamespace.
type Team struct {
	*User

	// Name is the Tenant's name.
	Name string
	// Namespace, also named NAME, carries the tenant label.
	Namespace string
	// PolicyNamespace, named NAME-policy, is its registration namespace.
	PolicyNamespace string
}

// ClusterWide is an edit for Env.Team that makes a platform's tenant.
func ClusterWide(spec *v1alpha1.TenantSpec) { spec.Scope.Cluster = true }

// NoGrants is an edit for Env.Team that takes away every grant.
func NoGrants(spec *v1alpha1.TenantSpec) { spec.Allow = v1alpha1.Grants{} }

// Team sets up a Tenant, which is deleted when the test ends. Before the edits
// it may fail closed, mutate, use plaintext and any port of 127.0.0.1, and
// have timeouts of up to 25s.
func (e *Env) Team(t testing.TB, name string, edits ...func(*v1alpha1.TenantSpec)) *Team {
	t.Helper()
	team := &Team{User: e.As(t, name+"-dev"), Name: name, Namespace: name, PolicyNamespace: name + "-policy"}
	e.Apply(t, fmt.Sprintf(`
		{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s, labels: {%[2]s: %[1]s}}}
		---
		{apiVersion: v1, kind: Namespace, metadata: {name: %[1]s-policy}}
		---
		apiVersion: rbac.authorization.k8s.io/v1
		kind: RoleBinding
		metadata: {name: usher-tenant-editor, namespace: %[1]s-policy}
		roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: usher-tenant-editor}
		subjects: [{kind: User, name: %[1]s-dev}]`, name, v1alpha1.DefaultTenantLabel))

	object := Object(t, fmt.Sprintf(`
		apiVersion: usher.dev/v1alpha1
		kind: Tenant
		metadata: {name: %[1]s}
		spec:
		  registrationNamespaces: [%[1]s-policy]
		  allow: {failClosed: true, mutation: true, plaintext: true, addresses: ["127.0.0.1:*"]}
		  limits: {timeout: 25s}`, name))
	var tenant v1alpha1.Tenant
	Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &tenant))
	for _, edit := range edits {
		edit(&tenant.Spec)
	}
	var err error
	object.Object["spec"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&tenant.Spec)
	Must(t, err)
	text, err := object.MarshalJSON()
	Must(t, err)
	e.Apply(t, string(text))
	t.Cleanup(func() {
		// The API server may be down by now, and the cluster is then about to end.
		_ = e.Client.Delete(context.Background(), &tenant)
	})

	Eventually(t, func() error {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{
				Namespace: team.PolicyNamespace, Verb: "create", Group: v1alpha1.Group, Resource: "validators",
			},
		}}
		if err := team.Client.Create(t.Context(), review); err != nil || review.Status.Allowed {
			return err
		}
		return fmt.Errorf("%s-dev may not create Validators", name)
	})
	return team
}

// Manifest returns the YAML of a Validator, Mutator or Exemption of the team.
func (m *Team) Manifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: usher.dev/v1alpha1\nkind: %s\nmetadata: {name: %q, namespace: %q}\nspec:\n  %s",
		kind, name, m.PolicyNamespace, strings.ReplaceAll(Dedent(spec), "\n", "\n  "))
}

// Validator applies a Validator with the given spec, and waits until it is Ready.
func (m *Team) Validator(t testing.TB, name, spec string) {
	t.Helper()
	m.ApplyReady(t, m.Manifest("Validator", name, spec))
}

// Mutator applies a Mutator with the given spec, and waits until it is Ready.
func (m *Team) Mutator(t testing.TB, name, spec string) {
	t.Helper()
	m.ApplyReady(t, m.Manifest("Mutator", name, spec))
}

// ApplyReady is Apply, and then waits until Usher's resources among the
// documents are Ready.
func (u *User) ApplyReady(t testing.TB, yaml string) {
	t.Helper()
	u.Apply(t, yaml)
	for _, object := range Objects(t, yaml) {
		if object.GroupVersionKind().Group == v1alpha1.Group {
			u.WaitCondition(t, object.GetKind(), object.GetNamespace(), object.GetName(), "Ready=True")
		}
	}
}

// WaitCondition waits until the status of one of Usher's resources describes
// its current spec and has a condition such as "Accepted=False".
func (u *User) WaitCondition(t testing.TB, kind, namespace, name, want string) (found metav1.Condition) {
	t.Helper()
	conditionType, status, _ := strings.Cut(want, "=")
	Eventually(t, func() error {
		object := &unstructured.Unstructured{}
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(kind))
		if err := u.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object); err != nil {
			return err
		}
		var view struct {
			Status v1alpha1.RegistrationStatus `json:"status"`
		}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &view); err != nil {
			return err
		}
		condition := meta.FindStatusCondition(view.Status.Conditions, conditionType)
		if condition == nil || string(condition.Status) != status || view.Status.ObservedGeneration != object.GetGeneration() {
			return fmt.Errorf("%s %s at generation %d is not %s: %v", kind, name, object.GetGeneration(), want, object.Object["status"])
		}
		found = *condition
		return nil
	})
	return found
}
