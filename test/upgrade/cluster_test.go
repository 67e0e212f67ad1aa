package upgrade

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

const (
	teamNamespace = "games-policy"
	// With a lifetime of 200 years, no stored certificate is due for renewal.
	certLifetime = "--cert-lifetime=1752000h"
)

// cluster is a control plane with the addresses that the fixtures name.
type cluster struct {
	*harness.Env
	release *release
	// addresses are by placeholder, such as ${PLUGIN}. Nothing listens at
	// ${SILENT} unless a test starts the plugin there.
	addresses  map[string]string
	kubeconfig string
}

// newCluster installs the CRDs of a folder and the current roles.
func newCluster(t *testing.T, r *release, crds string) *cluster {
	env := harness.StartCluster(t, harness.Options{Cluster: localcluster.Options{NoCRDs: true}, Env: harness.NewCollector(t).Env()})
	for _, path := range glob(t, filepath.Join(crds, "*.yaml")) {
		env.Apply(t, read(t, path))
	}
	must(t, localcluster.ApplyRoles(t.Context(), env.Client))
	return &cluster{
		Env: env, release: r,
		kubeconfig: env.AsServiceAccount(t, harness.Namespace, localcluster.ServiceAccount).Kubeconfig,
		addresses: map[string]string{
			"${GATEWAY}": env.Balancer.Address, "${STOCK}": env.StockAddress,
			"${PLUGIN}": harness.FreeAddress(t), "${SILENT}": harness.FreeAddress(t),
		},
	}
}

func currentCRDs(t *testing.T) string { return filepath.Join(harness.Root(t), "deploy", "crds") }

func glob(t *testing.T, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Fatalf("nothing matches %s: %v", pattern, err)
	}
	return paths
}

func (c *cluster) startGateway(t *testing.T, args ...string) *harness.Gateway {
	t.Helper()
	return c.StartGateway(t, append(args, "--kubeconfig", c.kubeconfig, certLifetime)...)
}

// withAddresses fills the placeholders in, and withPlaceholders undoes that.
func (c *cluster) withAddresses(text string) string {
	for placeholder, address := range c.addresses {
		text = strings.ReplaceAll(text, placeholder, address)
	}
	return text
}

func (c *cluster) withPlaceholders(text string) string {
	for placeholder, address := range c.addresses {
		text = strings.ReplaceAll(text, address, placeholder)
	}
	return text
}

// get returns the live form of an object.
func (c *cluster) get(t *testing.T, object *unstructured.Unstructured) *unstructured.Unstructured {
	t.Helper()
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(object.GroupVersionKind())
	must(t, c.Client.Get(t.Context(), client.ObjectKeyFromObject(object), live))
	return live
}

// waitRollout waits until a field of the rollout of a team's validator has a value.
func (c *cluster) waitRollout(t *testing.T, name, field string, want any) {
	t.Helper()
	validator := harness.Object(t, fmt.Sprintf("{apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {namespace: %s, name: %s}}", teamNamespace, name))
	harness.Eventually(t, func() error {
		rollout, _, _ := unstructured.NestedMap(c.get(t, validator).Object, "status", "rollout")
		if rollout == nil || rollout[field] != want {
			return fmt.Errorf("want %s=%v in the rollout of %s, which is %v", field, want, name, rollout)
		}
		return nil
	})
}

// waitQuiet waits until statuses are written no more. It counts requests and
// not versions, because the API server stores nothing for a write that differs
// only in fields which its CRD lacks.
func (c *cluster) waitQuiet(t *testing.T) {
	t.Helper()
	const quiet = 4 * time.Second
	writes := func() float64 {
		return c.APIServerMetrics(t).Sum("apiserver_request_total", `group="usher.dev"`, `subresource="status"`)
	}
	latest := writes()
	harness.Eventually(t, func() error {
		before := latest
		time.Sleep(quiet) // Only time can show that nothing happens.
		if latest = writes(); latest != before || latest == 0 {
			return fmt.Errorf("statuses were written %v times in the last %s, and %v times in all", latest-before, quiet, latest)
		}
		return nil
	})
}

// restore creates an object as the release left it, with its generation and status.
func (c *cluster) restore(t *testing.T, stored *unstructured.Unstructured) {
	t.Helper()
	api := client.WithFieldValidation(c.Client, metav1.FieldValidationStrict)
	object := stored.DeepCopy()
	owners := object.GetOwnerReferences()
	for i, reference := range owners {
		owner := &unstructured.Unstructured{Object: map[string]any{"apiVersion": reference.APIVersion, "kind": reference.Kind}}
		owner.SetName(reference.Name)
		owners[i].UID = c.get(t, owner).GetUID()
	}
	object.SetOwnerReferences(owners)
	if !isResource(stored) {
		must(t, api.Create(t.Context(), object))
		return
	}

	// Only an edit raises the generation, so the earlier ones get another timeout.
	for generation := int64(1); generation <= stored.GetGeneration(); generation++ {
		object.Object["spec"] = stored.DeepCopy().Object["spec"]
		if generation < stored.GetGeneration() {
			must(t, unstructured.SetNestedField(object.Object, fmt.Sprintf("%dms", 100+generation), "spec", "timeout"))
		}
		if generation == 1 {
			must(t, api.Create(t.Context(), object))
		} else {
			must(t, api.Update(t.Context(), object))
		}
	}
	object.Object["status"] = stored.Object["status"]
	must(t, api.Status().Update(t.Context(), object))
}

// isResource says whether an object is of one of Usher's own kinds.
func isResource(object *unstructured.Unstructured) bool {
	return object.GroupVersionKind().Group == "usher.dev"
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}

// configMap returns one that the fixtures' validators of that case select.
func configMap(name, selected string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: games, name: %s, labels: {case: %s}}}", name, selected)
}
