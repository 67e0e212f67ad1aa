package tunnel

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/session"
)

func TestFindTarget(t *testing.T) {
	item := func(tenant, name string, year int) string {
		return fmt.Sprintf(`{"metadata":{"namespace":"%s-policy","name":%q,"creationTimestamp":"%d-01-01T00:00:00Z"},"status":{"tenant":%[1]q}}`, tenant, name, year)
	}
	images, twin, olderTwin := item("games", "images", 2020), item("games", "twin", 2021), item("games", "twin", 2020)
	lists := map[string][]string{
		"namespaces/games-policy/validators": {images, twin},
		"namespaces/games-policy/mutators":   {olderTwin},
		"validators":                         {images, twin, item("shop", "images", 2020), item("shop", "labels", 2020)},
		"mutators":                           {olderTwin},
	}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if strings.Contains(req.URL.Path, "/forbidden/") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"items":[%s]}`, strings.Join(lists[strings.TrimPrefix(req.URL.Path, "/apis/usher.dev/v1alpha1/")], ","))
	}))
	defer api.Close()
	client, err := kube.New(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}

	for _, c := range []struct {
		namespace string
		explicit  bool
		id, want  string
	}{
		{"games-policy", false, "images", "Validator games-policy/images"},
		{"games-policy", true, "twin", "Mutator games-policy/twin"},
		{"default", false, "labels", "Validator shop-policy/labels"},
		{"default", false, "shop/images", "Validator shop-policy/images"},
		{"default", false, "images", `several namespaces have a validator "images": pass -n`},
		{"games-policy", true, "labels", `namespace games-policy has no Validator or Mutator "labels": it has images, twin, twin`},
		{"default", true, "labels", `namespace default has no Validator or Mutator "labels": pass -n with your team's registration namespace`},
		{"forbidden", true, "labels", "you may not read Validators in namespace forbidden: pass -n with your team's registration namespace"},
	} {
		found, err := FindTarget(t.Context(), &session.Client{Kube: client, Namespace: c.namespace, ExplicitNamespace: c.explicit}, c.id)
		got := fmt.Sprint(err)
		if err == nil {
			got = found.Kind + " " + found.Namespace + "/" + found.Name
		}
		if got != c.want {
			t.Errorf("%s in %s: got %q, want %q", c.id, c.namespace, got, c.want)
		}
	}
}
