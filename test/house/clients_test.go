package house

import (
	"slices"
	"testing"
)

// clientMakers may construct Kubernetes clients. The gateway's one client
// survives deeply nested objects, and a second one would not.
var clientMakers = []string{"gateway/internal/kube", "internal/localcluster", "test"}

// controllerRuntimeConstructors make a client, or something that holds its own.
var controllerRuntimeConstructors = map[string][]string{
	"sigs.k8s.io/controller-runtime":             {"NewManager"},
	"sigs.k8s.io/controller-runtime/pkg/cache":   {"New"},
	"sigs.k8s.io/controller-runtime/pkg/client":  {"New", "NewWithWatch"},
	"sigs.k8s.io/controller-runtime/pkg/cluster": {"New"},
	"sigs.k8s.io/controller-runtime/pkg/manager": {"New"},
}

func makesClient(u use) bool {
	if under(u.importPath, []string{"k8s.io"}) {
		return matchesAny([]string{"New*ForConfig*", "*ClientFor*", "TransportFor"}, u.name)
	}
	return slices.Contains(controllerRuntimeConstructors[u.importPath], u.name)
}

func TestThereIsOneKubernetesClient(t *testing.T) {
	allowed := 0
	for _, u := range uses(t, "./...") {
		switch {
		case !makesClient(u):
		case under(u.from, clientMakers):
			allowed++
		default:
			t.Errorf("%s; take a *kube.Client instead", u)
		}
	}
	if allowed == 0 {
		t.Error("found no constructor at all, so the rule checks nothing")
	}
}
