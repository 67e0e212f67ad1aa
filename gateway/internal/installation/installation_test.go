package installation

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/kube"
)

const (
	validating = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/usher"
	account    = "/api/v1/namespaces/usher-system/serviceaccounts/usher"
	lease      = "/apis/coordination.k8s.io/v1/namespaces/usher-system/leases/usher"
	caSecret   = "/api/v1/namespaces/usher-system/secrets/usher-ca" //nolint:gosec // A path, not a credential.
)

// apiServer holds objects as JSON by path, and notes each write that it accepts.
type apiServer struct {
	mu      sync.Mutex
	objects map[string]string
	writes  []string
}

func (a *apiServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	a.mu.Lock()
	defer a.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	body, _ := io.ReadAll(r.Body)
	object, found := a.objects[r.URL.Path]
	switch query := r.URL.Query(); {
	case query.Has("labelSelector"):
		named := a.objects[r.URL.Path+"/"+strings.TrimPrefix(query.Get("fieldSelector"), "metadata.name=")]
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "List", "items": [%s]}`, named)
	case r.Method == http.MethodPost:
		a.writes = append(a.writes, "POST "+path.Base(r.URL.Path))
		fmt.Fprint(w, "{}")
	case !found:
		http.NotFound(w, r)
	default:
		if r.Method != http.MethodGet && !strings.Contains(string(body), "dryRun") {
			a.writes = append(a.writes, r.Method+" "+path.Base(path.Dir(r.URL.Path)))
			if r.Method == http.MethodDelete {
				delete(a.objects, r.URL.Path)
			}
		}
		fmt.Fprint(w, object)
	}
}

func find(t *testing.T, namespace string, objects map[string]string) (*Installation, *apiServer, error) {
	t.Helper()
	api := &apiServer{objects: objects}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	client, err := kube.New(&rest.Config{Host: server.URL})
	if err != nil {
		t.Fatal(err)
	}
	in, err := Find(t.Context(), client, namespace)
	return in, api, err
}

func TestFindPrefersTheNamespaceThatTheGatewayRecorded(t *testing.T) {
	for _, c := range []struct{ settings, given, want string }{
		{"", "", "usher-system"},
		{"damaged", "admission", "admission"},
		{`{"namespace": "admission"}`, "", "admission"},
		{`{"namespace": "admission"}`, "other", "the gateway runs in admission, not other: leave -n out"},
	} {
		in, _, err := find(t, c.given, map[string]string{validating: fmt.Sprintf(`{"metadata": {"annotations": {"usher.dev/settings": %q}}}`, c.settings)})
		if (err != nil && err.Error() != c.want) || (err == nil && in.Namespace != c.want) {
			t.Errorf("%+v: got %+v, %v", c, in, err)
		}
	}
}

func leaseRenewed(ago time.Duration) string {
	return fmt.Sprintf(`{"spec": {"holderIdentity": "usher-0", "leaseDurationSeconds": 60, "renewTime": %q}}`, time.Now().Add(-ago).Format("2006-01-02T15:04:05.000000Z07:00"))
}

func TestALeaseCountsForTwiceItsDuration(t *testing.T) {
	for ago, want := range map[time.Duration]string{70 * time.Second: "usher-0", 130 * time.Second: ""} {
		in, _, _ := find(t, "", map[string]string{lease: leaseRenewed(ago)})
		if got, err := in.Leader(t.Context()); got != want || err != nil {
			t.Errorf("renewed %s ago: got %q, %v", ago, got, err)
		}
	}
}

func TestRemove(t *testing.T) {
	const secret = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"namespace": "usher-system", "name": "usher-ca"%s}}`
	for name, c := range map[string]struct {
		objects         map[string]string
		found           bool
		deleted, writes []string
	}{
		"an empty cluster": {},
		"the signal comes first, and the entries go before the certificates": {
			objects: map[string]string{account: "{}", validating: "{}", caSecret: fmt.Sprintf(secret, "")}, found: true,
			deleted: []string{"validatingwebhookconfiguration/usher", "secret/usher-ca in usher-system"},
			writes:  []string{"PATCH serviceaccounts", "DELETE validatingwebhookconfigurations", "DELETE secrets"},
		},
		"a finalizer holds nothing up": {
			objects: map[string]string{account: "{}", caSecret: fmt.Sprintf(secret, `, "deletionTimestamp": "2027-01-01T00:00:00Z"`)}, found: true,
			writes: []string{"PATCH serviceaccounts"},
		},
		"a live gateway without an account gets one": {
			objects: map[string]string{lease: leaseRenewed(0)}, found: true, writes: []string{"POST serviceaccounts"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			in, api, _ := find(t, "", c.objects)
			var previewed, deleted []string
			if err := in.PreviewRemove(t.Context(), func(name string) { previewed = append(previewed, name) }); err != nil || !slices.Equal(previewed, c.deleted) {
				t.Errorf("the preview gave %q, %v", previewed, err)
			}
			found, err := in.Remove(t.Context(), func(name string) { deleted = append(deleted, name) })
			api.mu.Lock()
			defer api.mu.Unlock()
			if err != nil || found != c.found || !slices.Equal(deleted, c.deleted) || !slices.Equal(api.writes, c.writes) {
				t.Errorf("got %t, %v, with %q deleted by the writes %q", found, err, deleted, api.writes)
			}
		})
	}
}

func TestUndoRemoveNeedsAGateway(t *testing.T) {
	in, _, _ := find(t, "", nil)
	if err := in.UndoRemove(t.Context()); err == nil || !strings.Contains(err.Error(), "there is no gateway in usher-system") {
		t.Errorf("got %v", err)
	}
}
