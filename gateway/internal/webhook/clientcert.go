package webhook

import (
	"crypto/x509"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
)

type connectionKey struct{}

// connection remembers the roots against which a connection's certificate was
// verified, so that it is verified again only when they change.
type connection struct{ verified atomic.Pointer[x509.CertPool] }

// authenticate checks that the caller is the API server, if the operator said how to tell.
func (e *edge) authenticate(request *http.Request) *rejection {
	if e.ClientCAs == nil {
		return nil
	}
	roots := e.ClientCAs()
	known, _ := request.Context().Value(connectionKey{}).(*connection)
	if roots != nil && known != nil && known.verified.Load() == roots {
		return nil
	}
	refuse := func(status int, format string, args ...any) *rejection {
		return &rejection{status, RejectedUnauthenticated, fmt.Sprintf(format, args...)}
	}
	if request.TLS == nil || len(request.TLS.PeerCertificates) == 0 {
		return refuse(http.StatusUnauthorized, "the gateway runs with --client-ca and the caller showed no certificate; give the API server one in its admission configuration")
	}
	// Nil roots would mean the system's.
	if roots == nil {
		return refuse(http.StatusForbidden, "--client-ca holds no certificate")
	}
	leaf, intermediates := request.TLS.PeerCertificates[0], x509.NewCertPool()
	for _, certificate := range request.TLS.PeerCertificates[1:] {
		intermediates.AddCert(certificate)
	}
	if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, Intermediates: intermediates, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}); err != nil {
		return refuse(http.StatusForbidden, "the caller's certificate does not pass --client-ca: %v", err)
	}
	listed := func(name string) bool { return slices.Contains(e.ClientNames, name) }
	if len(e.ClientNames) > 0 && !listed(leaf.Subject.CommonName) && !slices.ContainsFunc(leaf.DNSNames, listed) {
		return refuse(http.StatusForbidden, "the caller's certificate is for %.64q, which is not in --client-names", leaf.Subject.CommonName)
	}
	if known != nil {
		known.verified.Store(roots)
	}
	return nil
}
