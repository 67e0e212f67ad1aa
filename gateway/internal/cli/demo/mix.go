package demo

import (
	"context"
	"fmt"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"

	"github.com/usher-gateway/usher/deploy/examples"
	"github.com/usher-gateway/usher/internal/localcluster"
)

// request is one object that the traffic creates, as a dry run.
type request struct{ *unstructured.Unstructured }

func (r request) send(ctx context.Context, c dynamic.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	resource := r.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(r.GetKind()) + "s")
	_, err := c.Resource(resource).Namespace(r.GetNamespace()).Create(ctx, r.Unstructured, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err
}

// trafficMix gives each of the example validators something to do.
func trafficMix() ([]request, error) {
	lobby, err := examples.DemoObjects.ReadFile("demo/objects/lobby.yaml")
	if err != nil {
		return nil, err
	}
	arena, err := examples.DemoObjects.ReadFile("demo/objects/arena.yaml")
	if err != nil {
		return nil, err
	}
	pod := func(namespace, name, labels, image string) string {
		return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: %s, name: %s, labels: {%s}}, spec: {containers: [{name: main, image: %q}]}}",
			namespace, name, labels, image)
	}
	const image = "registry.example.com/app:1"
	pinned := image + "@sha256:" + strings.Repeat("0", 64)
	objects, err := localcluster.Decode([]byte(strings.Join([]string{
		string(lobby),
		pod("games", "pinned", "owner: games", pinned),
		pod("payments", "checkout", "", pinned), // Slow, and sometimes failed.
		string(arena),                           // Denied.
		pod("games", "unowned", "", image),      // Warned of, and audited.
		"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: payments, name: rates}}", // Timed out.
		string(lobby),
		pod("games", "legacy-cache", "owner: games", "redis:7"), // Exempt.
		pod("payments", "refunds", "", image),
		pod("default", "tools", "", pinned), // In no team's scope.
	}, "\n---\n")))
	if err != nil {
		return nil, err
	}
	var mix []request
	for _, object := range objects {
		// The user may have applied the same files for real.
		object.SetName(object.GetName() + "-traffic")
		mix = append(mix, request{object})
	}
	return mix, nil
}
