package configuration

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

func validatingConfiguration() *admissionv1.ValidatingWebhookConfiguration {
	return &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "usher"}}
}

// writtenObjects returns all that the gateway keeps for the API server.
func writtenObjects() []client.Object {
	guard := metav1.ObjectMeta{Name: "usher-label-guard"}
	return []client.Object{
		validatingConfiguration(), &admissionv1.MutatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "usher"}},
		&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: guard}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: guard},
	}
}

func (s suite) waitWritten(t *testing.T) {
	t.Helper()
	for _, object := range writtenObjects() {
		harness.Eventually(t, func() error { return s.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object) })
	}
}

func (s suite) otherControllers(t *testing.T) {
	team, plugin := s.Team(t, "managed"), harness.NewPlugin(t)
	team.Validator(t, "no", configMapSpec(plugin, "deny", "failurePolicy: Fail"))
	// Templates leave empty lists behind, which status.acceptedSpec does not keep.
	team.Mutator(t, "same", plugin.Spec("pass", `{conditions: [], rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]}`))
	patch := func(object client.Object, operations string) {
		t.Helper()
		harness.Must(t, s.Client.Patch(t.Context(), object, client.RawPatch(types.JSONPatchType, []byte("["+operations+"]"))))
	}
	s.only(t, team, "no", "same")
	before := len(s.quiet(t))
	for _, configuration := range writtenObjects()[:2] {
		patch(configuration, `
			{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/0", "value": {"key": "control-plane", "operator": "NotIn", "values": ["true"]}},
			{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": {"key": "kubernetes.azure.com/managedby", "operator": "NotIn", "values": ["aks"]}},
			{"op": "add", "path": "/metadata/labels/argocd", "value": "usher"},
			{"op": "add", "path": "/metadata/annotations/note", "value": "kept"}`)
	}
	s.Try(t, harness.ConfigMap(team.Namespace, "a"))
	if writes := s.quiet(t)[before:]; len(writes) > 0 {
		t.Errorf("with nothing to change the gateway wrote %v", writes)
	}

	// A longer timeout is in the entries, so this edit needs every kind of write.
	team.Validator(t, "no", "backend: "+plugin.Backend()+"\ncheck: deny\nfailurePolicy: Fail\ntimeout: 24s\nmatch: "+harness.Match("configmaps", "CREATE"))
	if writes, want := s.quiet(t)[before:], []string{"update validatingwebhookconfigurations", "patch validators"}; !slices.Equal(writes, want) {
		t.Errorf("one edit caused the writes %v, want %v", writes, want)
	}
	kept := validatingConfiguration()
	harness.Must(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(kept), kept))
	harness.Contains(t, fmt.Sprint(kept.Labels, kept.Annotations, kept.Webhooks[0].NamespaceSelector), "argocd:usher", "note:kept", "control-plane", "managedby")

	for _, damage := range []string{
		`{"op": "replace", "path": "/webhooks/0/failurePolicy", "value": "Ignore"}`,
		`{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": {"key": "never", "operator": "Exists"}}`,
		`{"op": "remove", "path": "/webhooks"}`,
	} {
		patch(validatingConfiguration(), damage)
		harness.Eventually(t, func() error {
			entries := s.Entries(t)
			if len(entries) != 1 || *entries[0].FailurePolicy != admissionv1.Fail || harness.Lacks(entries[0].NamespaceSelector.String(), "never") == nil {
				return fmt.Errorf("after %s the entries are %v", damage, entries)
			}
			return nil
		})
	}
	for _, object := range writtenObjects() {
		harness.Must(t, s.Client.Delete(t.Context(), object))
	}
	s.waitWritten(t)
	s.WaitDenied(t, harness.ConfigMap(team.Namespace, "a"), "[managed/no]")
}

func (s suite) failover(t *testing.T) {
	team, plugin := s.Team(t, "steady"), harness.NewPlugin(t)
	team.Validator(t, "first", configMapSpec(plugin, "deny"))
	s.only(t, team, "first")
	first, second := s.roles(t)
	before := len(s.quiet(t))

	first.Terminate(t)
	if holder := ptr.Deref(s.lease(t).HolderIdentity, ""); holder == first.Name {
		t.Errorf("%s stopped without giving up the Lease", holder)
	}
	if writes := s.quiet(t)[before:]; len(writes) > 0 {
		t.Errorf("a new leader with nothing to change wrote %v", writes)
	}

	first.Restart(t)
	second.Kill()
	team.Validator(t, "second", configMapSpec(plugin, "deny"))
	s.WaitDenied(t, harness.ConfigMap(team.Namespace, "a"), "[steady/first]", "[steady/second]")
	second.Restart(t)
}

func (s suite) apiServerAway(t *testing.T) {
	team, plugin := s.Team(t, "cutoff"), harness.NewPlugin(t)
	team.Validator(t, "before", configMapSpec(plugin, "deny"))
	review := s.reviewer(t)
	age := func(g *harness.Gateway) float64 { return g.Metrics(t).Sum("usher_snapshot_age_seconds") }

	s.Cluster.StopAPIServer()
	for _, g := range s.Gateways {
		harness.Eventually(t, func() error {
			if leads := g.Metrics(t).Sum("usher_leader"); age(g) < 5 || leads != 0 {
				return fmt.Errorf("%s has the snapshot age %v, and leads: %v", g.Name, age(g), leads)
			}
			return nil
		})
		harness.Must(t, localcluster.CheckOK(t.Context(), http.DefaultClient, g.OpsURL+"/readyz"))
		harness.Contains(t, review(g, team.Namespace), `"allowed":false`, "cutoff/before")
	}

	harness.Must(t, s.Cluster.StartAPIServer(t.Context()))
	team.Validator(t, "after", configMapSpec(plugin, "deny"))
	for _, g := range s.Gateways {
		harness.Eventually(t, func() error {
			if age(g) >= 5 {
				return fmt.Errorf("%s has the snapshot age %v", g.Name, age(g))
			}
			return harness.Lacks(review(g, team.Namespace), "cutoff/after")
		})
	}
}

func (s suite) uninstalling(t *testing.T) {
	signal := func(arg string) {
		s.Kubectl(t, "annotate", "serviceaccount", localcluster.ServiceAccount, "-n", harness.Namespace, arg).OK(t)
	}
	signal("usher.dev/uninstalling=now")
	for _, object := range writtenObjects() {
		harness.Must(t, s.Client.Delete(t.Context(), object))
	}
	team := s.Team(t, "unrouted")
	team.Apply(t, team.Manifest("Validator", "no", configMapSpec(harness.NewPlugin(t), "deny")))
	leader, _ := s.roles(t)
	harness.Eventually(t, func() error { return harness.Lacks(leader.Log(t), "an uninstall has begun") })
	s.renewals(t, 2)
	for _, object := range writtenObjects() {
		if err := s.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
			t.Error(errors.Join(fmt.Errorf("the %T is back", object), err))
		}
	}
	if conditions := s.status(t, team, "no").Conditions; meta.IsStatusConditionTrue(conditions, "Programmed") {
		t.Errorf("with no entry the conditions are %v", conditions)
	}
	signal("usher.dev/uninstalling-")
	s.waitWritten(t)
	team.WaitCondition(t, "Validator", team.PolicyNamespace, "no", "Programmed=True")
}
