package server

import (
	"bytes"
	"crypto/x509"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

const clientCAInterval = 5 * time.Second

// followClientCAs returns the CAs in a file that may be replaced while the
// gateway runs. A damaged replacement leaves the last good ones in use.
func followClientCAs(path string, now func() time.Time, log *slog.Logger) (func() *x509.CertPool, error) {
	var (
		mu      sync.Mutex
		content []byte
		pool    *x509.CertPool
		checked time.Time
	)
	read := func() error {
		checked = now()
		pem, err := os.ReadFile(path) //nolint:gosec // The operator names the file.
		if err != nil {
			return fmt.Errorf("--client-ca: %w", err)
		}
		if pool != nil && bytes.Equal(pem, content) {
			return nil
		}
		fresh := x509.NewCertPool()
		if !fresh.AppendCertsFromPEM(bytes.TrimPrefix(pem, []byte("\ufeff"))) {
			return fmt.Errorf("--client-ca: %s holds no PEM certificate", path)
		}
		content, pool = pem, fresh
		return nil
	}
	if err := read(); err != nil {
		return nil, err
	}
	return func() *x509.CertPool {
		mu.Lock()
		defer mu.Unlock()
		if now().Sub(checked) >= clientCAInterval {
			if err := read(); err != nil {
				log.Warn("keeping the last client CAs", "error", err)
			}
		}
		return pool
	}, nil
}
