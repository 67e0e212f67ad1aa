package soak

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"sync"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// followTrust has the direct clients trust what the API server does, and notes
// the CA that signs replica0's certificate.
func (w *world) followTrust(t *testing.T, r *report) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var following sync.WaitGroup
	following.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(500 * time.Millisecond) {
			var configuration admissionregistrationv1.ValidatingWebhookConfiguration
			if w.env.Client.Get(ctx, client.ObjectKey{Name: "usher"}, &configuration) != nil || len(configuration.Webhooks) == 0 {
				continue // The model notices an outage. This is no place to judge one.
			}
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(configuration.Webhooks[0].ClientConfig.CABundle)
			w.trust.Store(&tls.Config{RootCAs: roots})
			w.noteIssuer(ctx, r)
		}
	})
	return func() { cancel(); following.Wait() }
}

func (w *world) noteIssuer(ctx context.Context, r *report) {
	conn, err := (&tls.Dialer{Config: w.trust.Load()}).DialContext(ctx, "tcp", w.replicas[replica0].Address)
	if err != nil {
		return
	}
	defer conn.Close()
	chain := conn.(*tls.Conn).ConnectionState().VerifiedChains[0]
	r.mu.Lock()
	defer r.mu.Unlock()
	r.issuers[string(chain[len(chain)-1].Raw)] = true
}
