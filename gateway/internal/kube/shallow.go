package kube

import (
	"io"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/internal/jsondepth"
)

// shallow is a transport that cuts the nesting of Usher's resources as they
// arrive. The API server stores an object as deep as Go's decoder allows, so the
// list or watch event around it would fail to decode, and with it every other
// tenant's objects. Params that were cut are still too deep to be accepted.
type shallow struct{ next http.RoundTripper }

func (s shallow) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err != nil || !strings.Contains(request.URL.Path, "/apis/"+v1alpha1.Group+"/") ||
		!strings.HasPrefix(response.Header.Get("Content-Type"), runtime.ContentTypeJSON) {
		return response, err
	}
	response.ContentLength = -1
	response.Body = struct {
		io.Reader
		io.Closer
	}{jsondepth.Cut(response.Body, 2*policy.MaxParamsDepth), response.Body}
	return response, nil
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (s shallow) WrappedRoundTripper() http.RoundTripper { return s.next }
