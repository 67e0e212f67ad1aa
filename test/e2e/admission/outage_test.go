package admission

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

func (s suite) outage(t *testing.T) {
	plugin := harness.NewPlugin(t)
	validator := func(team *harness.Team, name, check, policy, resource string) string {
		return team.Manifest("Validator", name, fmt.Sprintf("{backend: %s, check: %s, failurePolicy: %s, timeout: 20s, match: %s}",
			plugin.Backend(), check, policy, harness.Match(resource)))
	}
	strict, lenient := s.Team(t, "strict"), s.Team(t, "lenient")
	platform := s.Team(t, "everything", harness.ClusterWide)
	s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: cni}}")
	strict.ApplyReady(t, validator(strict, "closed", "deny", "Fail", "configmaps")+"\n---\n"+validator(strict, "open", "deny", "Ignore", "pods"))
	lenient.ApplyReady(t, validator(lenient, "open", "deny", "Ignore", "configmaps"))
	s.WaitDenied(t, harness.ConfigMap(lenient.Namespace, "x"), "lenient/open")
	denyAll := validator(platform, "all", "deny", "Fail", "*/*.*")
	platform.ApplyReady(t, denyAll)
	s.WaitDenied(t, harness.ConfigMap("default", "x"), "everything/all")

	vital := func(t *testing.T) {
		for _, object := range vitalObjects() {
			if answer := s.Create(t, object); answer.String() != "allowed" {
				t.Errorf("%s\n%s", object, answer)
			}
		}
	}
	t.Run("what a cluster lives on passes a validator that denies everything", func(t *testing.T) {
		plugin.Forget()
		vital(t)
		for _, call := range plugin.Calls() {
			if strings.HasPrefix(call.Review.GetName(), "vital") || strings.HasSuffix(call.Review.GetKind().GetKind(), "Review") {
				t.Errorf("the plugin was asked about a %s", call.Review.GetKind().GetKind())
			}
		}
	})

	// While the gateway is out of reach, whatever still passes never went to it.
	t.Run("the cluster can recover while the gateway is down", func(t *testing.T) {
		s.Balancer.Cut()
		defer s.Balancer.Restore()
		s.WaitDenied(t, harness.ConfigMap("default", "x"), "failed calling webhook")
		vital(t)
		platform.Delete(t, denyAll)
	})
	s.WaitAllowed(t, harness.ConfigMap("default", "x"))

	t.Run("a dead gateway blocks only what is fail-closed, and only for its tenant", func(t *testing.T) {
		harness.Eventually(t, func() error {
			if entries := fmt.Sprint(s.Entries(t)); strings.Contains(entries, "*/*") {
				return errors.New("the deleted validator is still in the webhook entries")
			}
			return nil
		})
		s.Gateways[0].Kill()
		s.WaitAllowed(t, harness.ConfigMap(lenient.Namespace, "x"))
		s.WaitAllowed(t, harness.ConfigMap("default", "x"))
		s.WaitAllowed(t, harness.Pod(strict.Namespace, "x", "nginx"))
		s.WaitDenied(t, harness.ConfigMap(strict.Namespace, "x"), "failed calling webhook")
	})
	s.Gateways[0].Kill()

	api := s.AsServiceAccount(t, harness.Namespace, localcluster.ServiceAccount).LaggingAPI(t)
	release := api.Hold(t, harness.About("validators"))
	replica := s.LaunchGateway(t, "--kubeconfig", api.Kubeconfig)
	t.Run("a replica allows nothing until it has every registration", func(t *testing.T) {
		edge := s.edge(t, replica, false)
		review := func() string {
			return edge.send(http.MethodPost, "/validate", "application/json", reviewBody(strict.Namespace))
		}
		harness.Eventually(t, func() error {
			if api.Answered(harness.About("validators")) == 0 {
				return errors.New("the replica has not asked for the Validators")
			}
			return localcluster.CheckOK(t.Context(), http.DefaultClient, replica.OpsURL+"/healthz")
		})
		for range 20 {
			if localcluster.CheckOK(t.Context(), http.DefaultClient, replica.OpsURL+"/readyz") == nil {
				t.Fatal("it is ready without the Validators")
			}
			if answer := review(); strings.Contains(answer, `"allowed":true`) {
				t.Fatalf("it allowed a request: %s", answer)
			}
		}
		release()
		replica.WaitReady(t)
		harness.Contains(t, review(), `"allowed":false`, "strict/closed")
	})
	release()

	t.Run("a namespace that the gateway has not heard of yet has its tenant", func(t *testing.T) {
		s.WaitDenied(t, harness.ConfigMap(lenient.Namespace, "x"), "scripted denial")
		api.Hold(t, harness.About("namespaces"))
		s.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: brand-new, labels: {usher.dev/tenant: lenient}}}")
		harness.Contains(t, s.Try(t, harness.ConfigMap("brand-new", "x")).String(), "scripted denial", "lenient/open")
		if api.Answered(harness.About("brand-new")) == 0 {
			t.Error("the gateway did not read the namespace, so its cache was not behind")
		}
	})
}

// vitalObjects are writes that must never depend on the gateway.
func vitalObjects() []string {
	const named = "metadata: {generateName: vital-, namespace: default}"
	pod := func(namespace string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {generateName: vital-, namespace: " + namespace + "}, spec: {containers: [{name: a, image: a}]}}"
	}
	return []string{
		pod(harness.Namespace), pod("kube-system"), pod("cni"),
		"{apiVersion: v1, kind: Node, metadata: {generateName: vital-}}",
		"{apiVersion: coordination.k8s.io/v1, kind: Lease, " + named + "}",
		"{apiVersion: v1, kind: Event, " + named + ", involvedObject: {namespace: default}}",
		"{apiVersion: events.k8s.io/v1, kind: Event, " + named + `, eventTime: "2030-01-01T00:00:00.000000Z", type: Normal,
			reportingController: example.com/a, reportingInstance: a, action: a, reason: a, regarding: {namespace: default}}`,
		"{apiVersion: authentication.k8s.io/v1, kind: TokenReview, spec: {token: a}}",
		"{apiVersion: authentication.k8s.io/v1, kind: SelfSubjectReview}",
		"{apiVersion: authorization.k8s.io/v1, kind: SubjectAccessReview, spec: {user: a, resourceAttributes: {verb: get}}}",
		"{apiVersion: authorization.k8s.io/v1, kind: SelfSubjectAccessReview, spec: {resourceAttributes: {verb: get}}}",
	}
}
