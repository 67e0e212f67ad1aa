package sdk_test

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	healthv1 "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"

	"github.com/usher-gateway/usher/plugins/sdk"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// serve returns the address, and a function that stops the server and waits.
func serve(t *testing.T, o sdk.ServeOptions, checks ...sdk.Definition) (address string, stop func()) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	o.Logger = slog.New(slog.DiscardHandler)
	go func() {
		defer close(done)
		if err := sdk.Serve(ctx, listener, sdk.NewService(checks...), o); err != nil {
			t.Error(err)
		}
	}()
	stop = func() { cancel(); <-done }
	t.Cleanup(stop)
	return listener.Addr().String(), stop
}

func dial(t *testing.T, address string, transport credentials.TransportCredentials) *grpc.ClientConn {
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(transport)))
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// issue makes a CA when there is no issuer.
func issue(issuer *tls.Certificate, name string, usage ...x509.ExtKeyUsage) *tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{DNSNames: []string{name}, ExtKeyUsage: usage, NotAfter: time.Now().Add(time.Hour), IsCA: issuer == nil, BasicConstraintsValid: true}
	template.Subject.CommonName = name
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey))
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func certPEM(c *tls.Certificate) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Certificate[0]})
}

func TestOnlyTheGatewayGetsInWhileCertificatesChange(t *testing.T) {
	dir, probes := t.TempDir(), must(net.Listen("tcp", "127.0.0.1:0"))
	address, _ := serve(t, sdk.ServeOptions{TLSDir: dir, HealthListener: probes}, check("pass", pass))
	install := func(ca *tls.Certificate) {
		server := issue(ca, "plugin.test", x509.ExtKeyUsageServerAuth)
		write(t, filepath.Join(dir, "tls.crt"), certPEM(server))
		write(t, filepath.Join(dir, "tls.key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(server.PrivateKey))}))
		write(t, filepath.Join(dir, "ca.crt"), certPEM(ca))
	}
	try := func(what string, want bool, trusted, client *tls.Certificate) {
		t.Helper()
		config := &tls.Config{ServerName: "plugin.test", RootCAs: x509.NewCertPool(),
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return client, nil }}
		config.RootCAs.AddCert(trusted.Leaf)
		_, err := pluginv1.NewPluginServiceClient(dial(t, address, credentials.NewTLS(config))).Validate(t.Context(), create("/v1/A", "{}", "pass"))
		if (err == nil) != want {
			t.Errorf("%s: got %v", what, err)
		}
	}
	kubelet := dial(t, probes.Addr().String(), insecure.NewCredentials())
	ready := func() bool {
		return must(healthv1.NewHealthClient(kubelet).Check(t.Context(), &healthv1.HealthCheckRequest{})).GetStatus() == healthv1.HealthCheckResponse_SERVING
	}
	ca, next := issue(nil, "ca"), issue(nil, "next")
	gateway, nextGateway := issue(ca, pluginv1.GatewayIdentity, x509.ExtKeyUsageClientAuth), issue(next, pluginv1.GatewayIdentity, x509.ExtKeyUsageClientAuth)

	try("before the files exist", false, ca, gateway)
	wasReady := ready()
	install(ca)
	if wasReady || !ready() {
		t.Error("health must turn to serving with the certificates")
	}
	if _, err := pluginv1.NewPluginServiceClient(kubelet).Validate(t.Context(), create("/v1/A", "{}", "pass")); err == nil {
		t.Error("the health port serves checks")
	}
	try("the gateway", true, ca, gateway)
	try("no certificate", false, ca, &tls.Certificate{})
	try("another name", false, ca, issue(ca, "other.usher.dev", x509.ExtKeyUsageClientAuth))
	try("a wildcard", false, ca, issue(ca, "*.usher.dev", x509.ExtKeyUsageClientAuth))
	try("a serving certificate", false, ca, issue(ca, pluginv1.GatewayIdentity, x509.ExtKeyUsageServerAuth))
	try("another CA", false, ca, nextGateway)

	write(t, filepath.Join(dir, "ca.crt"), slices.Concat(certPEM(next), certPEM(ca)[:100]))
	try("a half-written bundle", true, ca, gateway)
	write(t, filepath.Join(dir, "ca.crt"), certPEM(ca))
	write(t, filepath.Join(dir, "tls.crt"), certPEM(issue(next, "plugin.test")))
	try("a certificate ahead of its key", true, ca, gateway)
	if err := os.Remove(filepath.Join(dir, "tls.key")); err != nil {
		t.Fatal(err)
	}
	try("a missing key", true, ca, gateway)

	install(next)
	try("after rotation", true, next, nextGateway)
	try("the retired CA", false, next, gateway)
}

func TestStopReportsNotServingAndFinishesItsCalls(t *testing.T) {
	started, release := make(chan struct{}), make(chan struct{})
	address, stop := serve(t, sdk.ServeOptions{Plaintext: true, ShutdownDelay: 2 * time.Second}, check("pass", pass),
		check("slow", func(context.Context) (sdk.Result, error) { close(started); <-release; return sdk.Pass(), nil }))
	conn := dial(t, address, insecure.NewCredentials())
	client := pluginv1.NewPluginServiceClient(conn)
	watch := must(healthv1.NewHealthClient(conn).Watch(t.Context(), &healthv1.HealthCheckRequest{}))
	must(watch.Recv())
	answered := make(chan *pluginv1.ValidateResponse)
	go func() { answered <- must(client.Validate(t.Context(), create("/v1/A", "{}", "slow"))) }()
	<-started

	go stop()
	if got := must(watch.Recv()).GetStatus(); got != healthv1.HealthCheckResponse_NOT_SERVING {
		t.Fatalf("health is %v", got)
	}
	expect(t, must(client.Validate(t.Context(), create("/v1/A", "{}", "pass"))), "PASS")
	if _, err := watch.Recv(); err == nil {
		t.Fatal("the watch must end with the delay")
	}
	close(release)
	expect(t, <-answered, "PASS")
}

func TestTheLargestMessageIsAccepted(t *testing.T) {
	address, _ := serve(t, sdk.ServeOptions{Plaintext: true}, check("pass", pass))
	req := create("/v1/A", "{}", "pass")
	req.Review.OldObject = make([]byte, pluginv1.MaxMessageBytes-1024)
	expect(t, must(pluginv1.NewPluginServiceClient(dial(t, address, insecure.NewCredentials())).Validate(t.Context(), req)), "PASS")
}

func TestOnlyASampledTraceIsContinued(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	address, _ := serve(t, sdk.ServeOptions{Plaintext: true, TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))},
		check("deny", func(context.Context) (sdk.Result, error) { return sdk.Deny("a", "no"), nil }))
	client := pluginv1.NewPluginServiceClient(dial(t, address, insecure.NewCredentials()))
	trace, parent := strings.Repeat("a", 32), strings.Repeat("b", 16)
	for _, c := range [][2]string{{"", "deny"}, {"-00", "deny"}, {"-01", "deny"}, {"-01", "other"}} {
		must(client.Validate(metadata.AppendToOutgoingContext(t.Context(), "traceparent", "00-"+trace+"-"+parent+c[0]), create("/v1/A", "{}", c[1])))
	}
	got := spans.Ended()
	if len(got) != 2 {
		t.Fatalf("%d spans", len(got))
	}
	if p := got[0].Parent(); p.TraceID().String() != trace || p.SpanID().String() != parent {
		t.Errorf("the parent is %v", p)
	}
	if got[0].Status().Code != codes.Unset || got[1].Status().Code != codes.Error {
		t.Errorf("a denial has the status %v, and an error %v", got[0].Status(), got[1].Status())
	}
}
