package overview

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/session"
)

// user may list what lists has, by path, and nothing else.
func user(t *testing.T, lists map[string]string) *session.Client {
	t.Helper()
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		items, ok := lists[strings.TrimPrefix(req.URL.Path, "/apis/usher.dev/v1alpha1/")]
		if !ok {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"items":[%s]}`, items)
	}))
	t.Cleanup(api.Close)
	client, err := kube.New(&rest.Config{Host: api.URL})
	if err != nil {
		t.Fatal(err)
	}
	return &session.Client{Kube: client, Namespace: "games-policy"}
}

func TestATeamGetsItsContextsNamespace(t *testing.T) {
	got, err := Read(t.Context(), user(t, map[string]string{
		"namespaces/games-policy/mutators": "",
		"namespaces/games-policy/validators": `{"metadata":{"namespace":"games-policy","name":"a"},"spec":{"mode":"Enforce","rollout":{}},
			"status":{"tenant":"games","rollout":{"percent":10,"halted":true,"message":"too many denials"},"conditions":[{"type":"Ready","status":"True"}]}}`,
	}))
	want := &Report{APIVersion: "usher.dev/v1alpha1", Kind: "StatusReport", Namespace: "games-policy", Tenants: []Tenant{}, Validators: []Validator{{
		Tenant: "games", Name: "a", Namespace: "games-policy", Kind: "Validator", Mode: "Enforce", RolloutPercent: new(int32(10)),
		Health: &Health{Ready: true, Warnings: []string{"the rollout has halted: too many denials"}},
	}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestThePlatformGetsTenantsAndActiveBreakGlasses(t *testing.T) {
	got, err := Read(t.Context(), user(t, map[string]string{
		"validators": "", "mutators": "",
		"tenants": `{"metadata":{"name":"games"},"spec":{"contact":"#games"},"status":{"validators":2,
			"conditions":[{"type":"Ready","status":"True"},{"type":"Conflicted","status":"True","reason":"Taken","message":"by shop"}]}}`,
		"breakglasses": `{"metadata":{"name":"over"},"spec":{"expiresAt":"2000-01-01T00:00:00Z"}},{"metadata":{"name":"active"},"spec":{"expiresAt":"2999-01-01T00:00:00Z"}}`,
	}))
	if err != nil {
		t.Fatal(err)
	}
	want := []Tenant{{Name: "games", Contact: "#games", Validators: 2, Health: Health{Ready: true, Reason: "Taken", Message: "by shop"}}}
	if diff := cmp.Diff(want, got.Tenants); diff != "" || got.Namespace != "" || len(got.BreakGlasses) != 1 || got.BreakGlasses[0].Name != "active" {
		t.Errorf("%+v\n%s", got, diff)
	}
}
