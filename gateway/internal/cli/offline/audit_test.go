package offline

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/backend/standalone"
	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// A real API server refuses loopback in an EndpointSlice, so this one is a stand-in
// and the dialer turns the pod's address into the plugin's.
func TestInAPodAServiceIsCalledAtItsEndpoints(t *testing.T) {
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if strings.HasSuffix(r.URL.Path, "/namespaces/policy/services/checks") {
			fmt.Fprint(w, `{"apiVersion":"v1","kind":"Service","spec":{"ports":[{"name":"grpc","port":9000,"protocol":"TCP"}]}}`)
			return
		}
		fmt.Fprint(w, `{"apiVersion":"discovery.k8s.io/v1","kind":"EndpointSliceList","items":[{"addressType":"IPv4",
			"ports":[{"name":"grpc","port":9443,"protocol":"TCP"}],"endpoints":[{"addresses":["192.0.2.7"]}]}]}`)
	}))
	defer api.Close()
	plugin := servePlugin(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	docs, err := manifest.Parse("f", []byte(badPod+"\n---\n"+validatorYAML(
		`check: naming, params: {pattern: "[a-z]+"}, backend: {service: {name: checks, port: 9000}, tls: {mode: Plaintext}}`)))
	must(err)
	p, err := manifest.LoadPolicy(t.Context(), docs, "")
	must(err)
	validators := policy.NewCompiler().Compile(p.Config).Validators()
	backends := standalone.Backends{InCluster: true, Dial: func(ctx context.Context, address string) (net.Conn, error) {
		if address != "192.0.2.7:9443" {
			return nil, fmt.Errorf("dialled %s", address)
		}
		return new(net.Dialer).DialContext(ctx, "tcp", plugin)
	}}
	b, err := backends.Connect(validators)
	must(err)
	defer b.Close()
	client, err := kube.New(&rest.Config{Host: api.URL})
	must(err)
	stop, err := followEndpoints(t.Context(), b, client, validators)
	must(err)
	defer stop()

	r, err := newAPIServer(circumstances{}, p, nil, nil).review(docs[0])
	must(err)
	results, err := b.Validate(t.Context(), r, validators)
	if err != nil || results[0].Verdict != verdict.Deny {
		t.Errorf("got %+v, %v", results, err)
	}
}
