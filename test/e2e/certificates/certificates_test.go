// Package certificates tests how the gateway issues, repairs and rotates its
// own certificates and the plugins'.
package certificates

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	certutil "k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
	"github.com/usher-gateway/usher/test/harness"
)

func TestCertificates(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{Replicas: 2, NoStock: true})
	games, payments := env.Team(t, "games"), env.Team(t, "payments")
	plugin := env.TLSPlugin(t, games.PolicyNamespace)
	validator := func(backend string) string {
		return "{backend: " + backend + ", check: pass, failurePolicy: Fail, timeout: 8s, match: " + harness.Match("configmaps", "CREATE") + "}"
	}
	games.Validator(t, "pass", validator(plugin.Backend()))
	object := harness.ConfigMap(games.Namespace, "settings")
	env.WaitAllowed(t, object)

	t.Run("replicas that start together agree on one CA", func(t *testing.T) {
		for _, g := range env.Gateways {
			servedCertificate(t, env, g)
		}
	})

	t.Run("a lost or damaged CA Secret is repaired with the same CAs", func(t *testing.T) {
		want := readSecret(t, env, harness.Namespace, "usher-ca").Data
		stop := keepSending(t, env, object)
		for name, damage := range waysToDamage(t, env, harness.Namespace, "usher-ca") {
			damage()
			waitForSecret(t, env, harness.Namespace, "usher-ca", func(s *corev1.Secret) error {
				if !maps.EqualFunc(s.Data, want, bytes.Equal) {
					return fmt.Errorf("after being %s it has other CAs", name)
				}
				return nil
			})
		}
		stop()
	})

	t.Run("a team's Secret is repaired whatever it did", func(t *testing.T) {
		damages := waysToDamage(t, env, payments.PolicyNamespace, pluginv1.TLSSecretName)
		damages["given another team's certificate"] = func() {
			harness.Edit(t, env.User, payments.PolicyNamespace, pluginv1.TLSSecretName, func(s *corev1.Secret) {
				s.Data = readSecret(t, env, games.PolicyNamespace, pluginv1.TLSSecretName).Data
			})
		}
		roots := poolOf(readSecret(t, env, games.PolicyNamespace, pluginv1.TLSSecretName).Data["ca.crt"])
		for name, damage := range damages {
			damage()
			waitForSecret(t, env, payments.PolicyNamespace, pluginv1.TLSSecretName, func(s *corev1.Secret) error {
				pair, err := tls.X509KeyPair(s.Data["tls.crt"], s.Data["tls.key"])
				if err == nil {
					_, err = pair.Leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: "checks.payments-policy.svc"})
				}
				if err != nil {
					return fmt.Errorf("after being %s: %w", name, err)
				}
				return nil
			})
		}
	})

	t.Run("a Secret follows its namespace in and out of a Tenant", func(t *testing.T) {
		env.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: unlisted}}")
		own := "{apiVersion: v1, kind: Secret, metadata: {name: usher-plugin-tls, namespace: unlisted}}"
		env.Apply(t, own)
		tenant := "{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: late}, spec: {registrationNamespaces: [late]}}"
		env.Apply(t, tenant)
		env.WaitCondition(t, "Tenant", "", "late", "Accepted=True")
		env.Apply(t, "{apiVersion: v1, kind: Namespace, metadata: {name: late}}")
		secret := readSecret(t, env, "late", pluginv1.TLSSecretName)
		env.Delete(t, tenant)
		harness.Eventually(t, func() error {
			if err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(secret), secret); !apierrors.IsNotFound(err) {
				return errors.Join(errors.New("the Secret is still there"), err)
			}
			return nil
		})
		harness.Must(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: "unlisted", Name: pluginv1.TLSSecretName}, secret))
	})

	t.Run("the gateway can read no other Secret", func(t *testing.T) {
		gateway := env.AsServiceAccount(t, harness.Namespace, "usher")
		for _, err := range []error{
			gateway.Client.Get(t.Context(), client.ObjectKey{Namespace: games.PolicyNamespace, Name: "password"}, &corev1.Secret{}),
			gateway.Client.List(t.Context(), &corev1.SecretList{}, client.InNamespace(games.PolicyNamespace)),
		} {
			if !apierrors.IsForbidden(err) {
				t.Errorf("want forbidden, got %v", err)
			}
		}
	})

	t.Run("a plugin's certificate poses as nothing else", func(t *testing.T) {
		team := readSecret(t, env, games.PolicyNamespace, pluginv1.TLSSecretName).Data
		audit := readSecret(t, env, harness.Namespace, "usher-audit-tls").Data
		call := func(data map[string][]byte) error {
			pair, err := tls.X509KeyPair(data["tls.crt"], data["tls.key"])
			harness.Must(t, err)
			conn, err := tls.Dial("tcp", plugin.Address, &tls.Config{
				RootCAs: poolOf(data["ca.crt"]), ServerName: "plugin.games-policy.svc", NextProtos: []string{"h2"},
				Certificates: []tls.Certificate{pair},
			})
			if err != nil {
				return err
			}
			defer conn.Close()
			_, err = conn.Read(make([]byte, 1)) // TLS 1.3 reports a refused client only here.
			return err
		}
		if err := call(audit); err != nil {
			t.Errorf("the gateway's client identity was refused: %v", err)
		}
		if call(team) == nil {
			t.Error("it passed as the gateway's client certificate")
		}

		// The gateway's own namespace has one too, and its name fits the Service's.
		own := readSecret(t, env, harness.Namespace, pluginv1.TLSSecretName).Data
		pair, err := tls.X509KeyPair(own["tls.crt"], own["tls.key"])
		harness.Must(t, err)
		harness.Must(t, pair.Leaf.VerifyHostname("usher.usher-system.svc"))
		if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: env.EdgeTLS(t).RootCAs}); err == nil {
			t.Error("the API server would take it for the gateway")
		}

		payments.Apply(t, payments.Manifest("Validator", "borrowed", validator(plugin.Backend())))
		env.WaitDenied(t, harness.ConfigMap(payments.Namespace, "borrowed"), "503", "payments/borrowed")
		if calls := plugin.CallsFor("borrowed"); len(calls) > 0 {
			t.Error("it passed as another tenant's plugin")
		}
		payments.Delete(t, payments.Manifest("Validator", "borrowed", "{}"))
	})

	for _, g := range env.Gateways {
		g.Terminate(t)
	}

	t.Run("both CAs and every leaf rotate under load", func(t *testing.T) {
		// The year-long CAs are too old for this lifetime, so they rotate once it is half gone.
		replicas := []*harness.Gateway{env.LaunchGateway(t, "--cert-lifetime=24s"), env.LaunchGateway(t, "--cert-lifetime=24s")}
		for _, g := range replicas {
			g.WaitReady(t)
		}
		env.WaitAllowed(t, object)
		stop := keepSending(t, env, object)
		servers, plugins := map[string]bool{}, map[string]bool{}
		harness.Eventually(t, func() error {
			// Old connections would hide a certificate that does not verify.
			for _, g := range replicas {
				servers[servedCertificate(t, env, g).Issuer.CommonName] = true
			}
			leaf, err := certutil.ParseCertsPEM(readSecret(t, env, games.PolicyNamespace, pluginv1.TLSSecretName).Data["tls.crt"])
			harness.Must(t, err)
			plugins[leaf[0].Issuer.CommonName] = true
			if len(servers) < 3 || len(plugins) < 3 {
				return fmt.Errorf("so far the gateway was signed by %v and the plugin by %v", servers, plugins)
			}
			return nil
		})
		stop()
		plugin.Drain()
		plugin.Start(t)
		env.WaitAllowed(t, object)
		for _, g := range replicas {
			g.Terminate(t)
		}
	})

	t.Run("a supplied certificate is served and reloaded", func(t *testing.T) {
		dir := t.TempDir()
		supply := func() *x509.Certificate {
			chain, key, err := certutil.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
			harness.Must(t, err)
			for name, data := range map[string][]byte{"tls.crt": chain, "tls.key": key, "bundle.pem": chain} {
				harness.Must(t, os.WriteFile(filepath.Join(dir, name), data, 0o600))
			}
			parsed, err := certutil.ParseCertsPEM(chain)
			harness.Must(t, err)
			return parsed[0]
		}
		want := supply()
		g := env.StartGateway(t, "--tls-cert-dir", dir, "--ca-bundle-file", filepath.Join(dir, "bundle.pem"))
		for range 2 {
			harness.Eventually(t, func() error {
				_, err := want.Verify(x509.VerifyOptions{Roots: env.EdgeTLS(t).RootCAs})
				return err
			})
			if !servedCertificate(t, env, g).Equal(want) {
				t.Error("another certificate is served")
			}
			env.WaitAllowed(t, object)
			want = supply()
		}
	})
}

func poolOf(bundle []byte) *x509.CertPool {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	return roots
}

// waysToDamage returns ways to damage one Secret. The gateway may still be
// writing it after the last repair, so each tries until it gets through.
func waysToDamage(t *testing.T, env *harness.Env, namespace, name string) map[string]func() {
	garble := func(s *corev1.Secret) {
		for key := range s.Data {
			s.Data[key] = []byte("junk")
		}
	}
	return map[string]func(){
		"deleted": func() {
			harness.Eventually(t, func() error { return env.Client.Delete(t.Context(), readSecret(t, env, namespace, name)) })
		},
		"garbled": func() { harness.Edit(t, env.User, namespace, name, garble) },
		"garbled and made immutable": func() {
			harness.Edit(t, env.User, namespace, name, func(s *corev1.Secret) {
				garble(s)
				s.Immutable = new(true)
			})
		},
	}
}

func readSecret(t *testing.T, env *harness.Env, namespace, name string) *corev1.Secret {
	t.Helper()
	return waitForSecret(t, env, namespace, name, func(*corev1.Secret) error { return nil })
}

func waitForSecret(t *testing.T, env *harness.Env, namespace, name string, check func(*corev1.Secret) error) (secret *corev1.Secret) {
	t.Helper()
	harness.Eventually(t, func() error {
		secret = &corev1.Secret{}
		if err := env.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, secret); err != nil {
			return err
		}
		return check(secret)
	})
	return secret
}

// servedCertificate makes a new connection to a replica, trusting what the entries trust.
func servedCertificate(t *testing.T, env *harness.Env, g *harness.Gateway) *x509.Certificate {
	t.Helper()
	conn, err := tls.Dial("tcp", g.Address, env.EdgeTLS(t))
	harness.Must(t, err)
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0]
}

// keepSending repeats a request that must pass, with no warning, until stop is called.
func keepSending(t *testing.T, env *harness.Env, object string) (stop func()) {
	t.Helper()
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		ticker := time.NewTicker(40 * time.Millisecond)
		defer ticker.Stop()
		for sent := 1; ; sent++ {
			if answer := env.Try(t, object); answer.String() != "allowed" {
				t.Errorf("request %d: %s", sent, answer)
				return
			}
			select {
			case <-done:
				return
			case <-ticker.C:
			}
		}
	})
	stop = sync.OnceFunc(func() { close(done); wg.Wait() })
	t.Cleanup(stop)
	return stop
}
