package golden

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/internal/localcluster"
	"github.com/usher-gateway/usher/test/harness"
)

// cluster is one case's use of the shared API server, which it leaves as it found it.
type cluster struct {
	*harness.Env

	gateway       *harness.Gateway
	plugin        *harness.Process
	pluginAddress string

	began, lastApplied time.Time
	// applied holds each of the input's objects once, in the input's order.
	applied []*unstructured.Unstructured
}

func newCluster(t *testing.T, env *harness.Env) *cluster {
	c := &cluster{Env: env, pluginAddress: harness.FreeAddress(t), began: time.Now().Truncate(time.Second)}
	// Cleanups run last to first, so the gateway is gone by then.
	t.Cleanup(func() { c.clear(t) })
	return c
}

func serveStockChecks(t *testing.T, name, address string) *harness.Process {
	t.Helper()
	p := harness.StartProcess(t, name, nil, harness.Binary(t, "usher-plugins"), "serve", "--listen", address, "--plaintext")
	p.WaitListening(t, address)
	return p
}

// play applies a round, and leaves a gateway running.
func (c *cluster) play(t *testing.T, r round) {
	t.Helper()
	if r.restart {
		c.gateway.Terminate(t)
	}
	if r.pluginDown {
		c.plugin.Kill()
	}
	if r.pluginUp {
		c.plugin = serveStockChecks(t, "plugin", c.pluginAddress)
	}
	// A round's objects are younger than those of the round before.
	time.Sleep(time.Until(c.lastApplied.Truncate(time.Second).Add(time.Second)))
	for _, object := range harness.Objects(t, strings.ReplaceAll(r.yaml, "PLUGIN_ADDRESS", c.pluginAddress)) {
		if name := object.GetNamespace(); name != "" {
			if namespace := harness.Object(t, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", name)); !c.has(namespace) {
				c.apply(t, namespace)
			}
		}
		c.apply(t, object)
	}
	switch {
	case c.gateway == nil:
		c.gateway = c.StartGateway(t, r.flags...)
	case r.restart:
		c.gateway.Restart(t)
	}
}

func (c *cluster) has(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(c.applied, func(o *unstructured.Unstructured) bool { return nameOf(o) == nameOf(object) })
}

// apply tries again after a refusal, since the API server's caches may still
// hold the webhook entries or a terminating namespace of the case before.
func (c *cluster) apply(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	status, hasStatus := object.Object["status"]
	delete(object.Object, "status")
	harness.Eventually(t, func() error { return localcluster.Apply(t.Context(), c.Client, object.DeepCopy()) })
	if c.lastApplied = time.Now(); !c.has(object) {
		c.applied = append(c.applied, object)
	}
	if !hasStatus {
		return
	}
	patch, err := json.Marshal(map[string]any{"status": status})
	if err == nil {
		err = c.Client.Status().Patch(t.Context(), object.DeepCopy(), client.RawPatch(types.MergePatchType, patch), client.FieldValidation("Strict"))
	}
	if err != nil {
		t.Fatalf("writing the status of %s: %v", nameOf(object), err)
	}
}

// clear removes what the gateway wrote and what the case applied. The
// certificates stay, so that later gateways need not make them again.
func (c *cluster) clear(t *testing.T) {
	lease := harness.Object(t, fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: usher, namespace: %s}}", harness.Namespace))
	applied := slices.Clone(c.applied)
	slices.Reverse(applied)
	for _, object := range slices.Concat(webhookConfigurations(), labelGuard(), applied, []*unstructured.Unstructured{lease}) {
		harness.Eventually(t, func() error { return c.remove(context.Background(), object.DeepCopy()) })
	}
}

// remove returns nil once the object is gone.
func (c *cluster) remove(ctx context.Context, object *unstructured.Unstructured) error {
	if err := c.Client.Delete(ctx, object); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
		return client.IgnoreNotFound(err)
	}
	if object.GetKind() == "Namespace" {
		// No controller manager runs, which would do this.
		unstructured.RemoveNestedField(object.Object, "spec", "finalizers")
		if err := c.Client.SubResource("finalize").Update(ctx, object); err != nil {
			return client.IgnoreNotFound(err)
		}
	}
	return fmt.Errorf("%s is still there", nameOf(object))
}

func nameOf(object *unstructured.Unstructured) string {
	return object.GetKind() + " " + strings.TrimPrefix(object.GetNamespace()+"/"+object.GetName(), "/")
}
