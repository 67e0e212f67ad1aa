package backend

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

func startTLS(t *testing.T, protocol v1alpha1.Protocol, config *tls.Config) string {
	if protocol == v1alpha1.ProtocolGRPC {
		return startPlugin(t, grpc.Creds(credentials.NewTLS(config))).address
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, reply(`"allowed":true`))
	}))
	server.TLS, server.EnableHTTP2 = config, true
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestEachTLSModeProvesWhatItShould(t *testing.T) {
	ours, theirs := newAuthority(), newAuthority()
	client := ours.issue(pluginv1.GatewayIdentity)
	const mutual, server = v1alpha1.TLSMutual, v1alpha1.TLSServer
	for name, c := range map[string]struct {
		backend policy.Backend
		serves  tls.Certificate
		failure string
	}{
		"mutual with a Service":           {policy.Backend{TLS: mutual}, ours.issue("*.policy.svc"), ""},
		"mutual with an address":          {policy.Backend{TLS: mutual, Address: "checks.test:1"}, ours.issue("*.policy.svc"), ""},
		"another namespace's certificate": {policy.Backend{TLS: mutual}, ours.issue("*.other.svc"), "not checks.policy.svc"},
		"mutual with another CA":          {policy.Backend{TLS: mutual}, theirs.issue("*.policy.svc"), "not signed by the expected CA"},
		"server with a Service":           {policy.Backend{TLS: server, CABundle: theirs.pem()}, theirs.issue("checks.policy.svc"), ""},
		"server with an address":          {policy.Backend{TLS: server, CABundle: theirs.pem(), Address: "checks.test:1"}, theirs.issue("checks.test"), ""},
		"server ignores the plugin CA":    {policy.Backend{TLS: server}, ours.issue("*.policy.svc"), "certificate"},
		"a bundle that is not PEM":        {policy.Backend{TLS: server, CABundle: "oops"}, ours.issue("*.policy.svc"), "no PEM certificate"},
	} {
		for _, protocol := range []v1alpha1.Protocol{v1alpha1.ProtocolGRPC, v1alpha1.ProtocolAdmissionReview} {
			t.Run(name+"/"+string(protocol), func(t *testing.T) {
				var shown atomic.Bool
				var dialer redirectingDialer
				dialer.to.Store(startTLS(t, protocol, &tls.Config{
					Certificates: []tls.Certificate{c.serves}, ClientAuth: tls.RequestClientCert,
					VerifyConnection: func(s tls.ConnectionState) error { shown.Store(len(s.PeerCertificates) > 0); return nil },
				}))
				pool := newPool(t, Options{Dial: dialer.dial, Roots: ours.pool, ClientCertificate: func() (*tls.Certificate, error) { return &client, nil }})
				b, service := checksService(protocol)
				if b.TLS, b.CABundle, b.Address = c.backend.TLS, c.backend.CABundle, c.backend.Address; b.Address != "" {
					b.Service, b.Port = "", 0
				}
				pool.SetEndpoints(map[policy.Service][]string{service: {cmp.Or(b.Address, "pod.test:1")}})
				v := validator("a", "pass", b)
				if c.failure != "" {
					wantFailure(t, ask(pool, v, podReview("x"), patience), verdict.Unavailable, c.failure)
					waitFor(t, pool, v, ReasonUnreachable)
					return
				}
				wantPass(t, pool, v)
				if shown.Load() != (b.TLS == mutual) {
					t.Errorf("client certificate shown: %v", shown.Load())
				}
			})
		}
	}
}

func TestRootsAndClientCertificateRotate(t *testing.T) {
	var current atomic.Pointer[authority]
	var dialer redirectingDialer
	pool := newPool(t, Options{
		Namespace: "usher-system", Stock: "stock.test:1", Dial: dialer.dial,
		ClientCertificate: func() (*tls.Certificate, error) { return new(current.Load().issue(pluginv1.GatewayIdentity)), nil },
		Roots: func() *x509.CertPool {
			if ca := current.Load(); ca != nil {
				return ca.pool()
			}
			return nil
		},
	})
	v := validator("a", "pass", policy.Backend{Stock: true})
	for i := range 2 {
		ca := newAuthority()
		plugin := startPlugin(t, grpc.Creds(credentials.NewTLS(&tls.Config{
			Certificates: []tls.Certificate{ca.issue("*.usher-system.svc")}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: ca.pool(),
		})))
		dialer.to.Store(plugin.address)
		if i == 0 {
			wantFailure(t, ask(pool, v, podReview("x"), patience), verdict.Unavailable, "not loaded")
		}
		current.Store(&ca)
		eventually(t, "a call under the new CA", func() bool { return ask(pool, v, podReview("x"), patience).Verdict == verdict.Pass })
		plugin.server.Stop()
	}
}
