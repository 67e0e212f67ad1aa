package server

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestClientCAsFollowTheirFile(t *testing.T) {
	path, now := filepath.Join(t.TempDir(), "ca.crt"), time.Now()
	write := func(content string) {
		t.Helper()
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		now = now.Add(clientCAInterval)
	}
	replace := func() *x509.CertPool {
		t.Helper()
		public, private, _ := ed25519.GenerateKey(rand.Reader)
		der, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
		if err != nil {
			t.Fatal(err)
		}
		text, pool := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), x509.NewCertPool()
		pool.AppendCertsFromPEM(text)
		write("\ufeff" + strings.ReplaceAll(string(text), "\n", "\r\n"))
		return pool
	}
	follow := func() (func() *x509.CertPool, error) {
		return followClientCAs(path, func() time.Time { return now }, slog.New(slog.DiscardHandler))
	}

	write("not a certificate")
	if _, err := follow(); err == nil || !strings.Contains(err.Error(), "holds no PEM certificate") {
		t.Fatalf("a bad file gave %v", err)
	}
	first := replace()
	current, err := follow()
	if err != nil || !current().Equal(first) {
		t.Fatalf("a good file gave other CAs, or %v", err)
	}
	second := replace()
	if !current().Equal(second) {
		t.Error("the replacement was not read")
	}
	if write(""); !current().Equal(second) {
		t.Error("a damaged file replaced the last good CAs")
	}
}
