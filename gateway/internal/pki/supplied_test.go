package pki

import (
	"bytes"
	"crypto/x509"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"

	"github.com/usher-gateway/usher/gateway/internal/kube"
)

func gatewayServer() identity {
	return identity{names: []string{"usher.usher-system.svc"}, usage: x509.ExtKeyUsageServerAuth}
}

func writeFile(t *testing.T, dir, name string, data []byte) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
		t.Fatal(err)
	}
}

// supply writes the files as an editor on Windows would.
func supply(t *testing.T, dir string, a authority, id identity) string {
	t.Helper()
	data, _, err := leafData(nil, id, a, epoch, schedule{100 * day})
	for name, content := range must(data, err) {
		writeFile(t, dir, name, append([]byte("\ufeff"), bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))...))
	}
	return dir
}

func newManager(o Options) (*Manager, error) {
	o.Namespace = "usher-system"
	if o.Now == nil {
		o.Now = func() time.Time { return epoch }
	}
	return New(must(kube.New(&rest.Config{Host: "https://127.0.0.1:1"})), o)
}

func TestSuppliedCertificatesReloadAndABadOneChangesNothing(t *testing.T) {
	first, second, changes := testAuthority(), testAuthority(), 0
	dir := supply(t, t.TempDir(), first, gatewayServer())
	m := must(newManager(Options{
		TLSCertDir: dir, PluginTLSDir: supply(t, t.TempDir(), first, gatewayClient()),
	}))
	m.Bundle.Subscribe(func() { changes++ })
	serves := func(a authority) bool {
		return bytes.Equal(m.CABundle(), a.bundle()) && must(m.GetCertificate(nil)).Leaf.CheckSignatureFrom(a.signer.Leaf) == nil
	}
	if err := m.Ready(); err != nil || !serves(first) {
		t.Fatalf("the supplied certificate is not served: %v", err)
	}
	writeFile(t, dir, "ca.crt", second.bundle())
	if err := m.refresh(); err == nil || !serves(first) || changes != 0 {
		t.Fatalf("a bundle that does not fit was taken: %v", err)
	}
	supply(t, dir, second, gatewayServer())
	if err := m.refresh(); err != nil || !serves(second) || changes != 1 {
		t.Fatalf("the new certificate is not served after %d changes: %v", changes, err)
	}
}

func TestOptionsThatCannotWorkAreRefusedByName(t *testing.T) {
	dir := func(id identity) string { return supply(t, t.TempDir(), testAuthority(), id) }
	for want, o := range map[string]Options{
		"--cert-lifetime 1s is too short":     {Lifetime: time.Second},
		"pass --tls-cert-dir too":             {CABundleFile: "ca.crt"},
		"has no host":                         {ExternalURL: "gateway"},
		"tls.crt: no such file":               {TLSCertDir: t.TempDir()},
		"issue it for usher.usher-system.svc": {TLSCertDir: dir(pluginServer("games"))},
		"does not verify against":             {TLSCertDir: dir(gatewayServer()), CABundleFile: filepath.Join(dir(gatewayServer()), "ca.crt")},
		"has expired":                         {TLSCertDir: dir(gatewayServer()), Now: func() time.Time { return at(60) }},
		"issue it for gateway.usher.dev":      {PluginTLSDir: dir(pluginServer("games"))},
		"incompatible key usage":              {PluginTLSDir: dir(identity{gatewayClient().names, x509.ExtKeyUsageServerAuth})},
	} {
		if _, err := newManager(o); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAReplicaWithoutCAsIsNotReadyAndTrustsNoPlugin(t *testing.T) {
	m := must(newManager(Options{}))
	if _, err := m.GetCertificate(nil); err == nil || m.Ready() == nil || !m.PluginRoots().Equal(x509.NewCertPool()) {
		t.Error("it would serve")
	}
}
