package harness

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"testing"
)

// LaggingAPI is the API server as one user sees it, except that some answers can
// be held back. A gateway that uses it falls behind the cluster.
type LaggingAPI struct {
	// Kubeconfig leads to it.
	Kubeconfig string

	mu       sync.Mutex
	answered []*url.URL
	holds    []hold
}

// Requests picks requests to the API server by their URL.
type Requests func(*url.URL) bool

// About picks the requests whose path ends in a resource's or an object's name.
func About(name string) Requests {
	return func(u *url.URL) bool { return path.Base(u.Path) == name }
}

type hold struct {
	requests Requests
	released <-chan struct{}
}

// LaggingAPI starts a proxy that acts as the user, and holds nothing back yet.
func (u *User) LaggingAPI(t testing.TB) *LaggingAPI {
	t.Helper()
	api := &LaggingAPI{Kubeconfig: filepath.Join(t.TempDir(), "kubeconfig")}
	target, err := url.Parse(u.cluster.URL)
	Must(t, err)
	server := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: u.HTTPClient(t).Transport,
		ErrorLog:  log.New(io.Discard, "", 0),
		ModifyResponse: func(r *http.Response) error {
			api.mu.Lock()
			defer api.mu.Unlock()
			api.answered = append(api.answered, r.Request.URL)
			r.Body = laggingBody{r.Body, api, r.Request.URL}
			return nil
		},
	})
	t.Cleanup(server.Close)
	Must(t, os.WriteFile(api.Kubeconfig, fmt.Appendf(nil,
		"clusters: [{name: a, cluster: {server: %q}}]\ncontexts: [{name: a, context: {cluster: a}}]\ncurrent-context: a\n", server.URL), 0o600))
	return api
}

// Hold keeps back the bodies of some answers, also of watches that are already
// open, until release is called or the test ends.
func (a *LaggingAPI) Hold(t testing.TB, requests Requests) (release func()) {
	ctx, release := context.WithCancel(t.Context())
	a.mu.Lock()
	defer a.mu.Unlock()
	a.holds = append(a.holds, hold{requests, ctx.Done()})
	return release
}

// Answered counts the requests that the API server has answered, held back or not.
func (a *LaggingAPI) Answered(requests Requests) (n int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, u := range a.answered {
		if requests(u) {
			n++
		}
	}
	return n
}

type laggingBody struct {
	io.ReadCloser
	api *LaggingAPI
	url *url.URL
}

func (b laggingBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.api.mu.Lock()
	holds := slices.Clone(b.api.holds)
	b.api.mu.Unlock()
	for _, h := range holds {
		if h.requests(b.url) {
			<-h.released
		}
	}
	return n, err
}
