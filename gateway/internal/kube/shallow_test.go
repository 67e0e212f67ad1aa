package kube

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/internal/jsondepth"
)

func TestAnObjectAtTheDecodersDepthDoesNotFailTheList(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"items":[{"spec":{"params":{"a":%s%s}}},{"spec":{"params":{"a":[1]}}}]}`, strings.Repeat("[", 9997), strings.Repeat("]", 9997))
	}))
	defer server.Close()
	c, err := New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	all, err := List[acceptance.Registration](t.Context(), c, Validator, "")
	if err != nil || len(all) != 2 {
		t.Fatalf("listed %d: %v", len(all), err)
	}
	if depth := jsondepth.Of(all[0].Spec.Params.Raw); depth <= policy.MaxParamsDepth {
		t.Errorf("params cut to %d levels would be accepted", depth)
	}
	if got := string(all[1].Spec.Params.Raw); got != `{"a":[1]}` {
		t.Errorf("the neighbour's params are %s", got)
	}
}
