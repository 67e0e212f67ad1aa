package sdk

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// certificates serves the last good contents of a folder. It reads the files at
// each handshake: the gateway's connections are few and long, and no watcher
// can then miss the kubelet's swap of a symbolic link.
type certificates struct {
	dir string
	log *slog.Logger

	mu        sync.Mutex
	files     [][]byte
	config    *tls.Config
	complaint string
}

func newCertificates(dir string, log *slog.Logger) (*certificates, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: mount the Secret %s there", dir, pluginv1.TLSSecretName)
	}
	c := &certificates{dir: dir, log: log}
	// The files may come later, when the gateway has written the Secret.
	_, _ = c.current()
	return c, nil
}

func (c *certificates) serverConfig() *tls.Config {
	return &tls.Config{
		MinVersion:         tls.VersionTLS12,
		GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) { return c.current() },
	}
}

func (c *certificates) current() (*tls.Config, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.reload()
	if err == nil {
		c.complaint = ""
		return c.config, nil
	}
	if err.Error() != c.complaint {
		c.complaint = err.Error()
		c.log.Warn("cannot load the certificates; will try again at each connection",
			"dir", c.dir, "error", c.complaint, "keeping_previous", c.config != nil)
	}
	if c.config != nil {
		return c.config, nil
	}
	return nil, err
}

func (c *certificates) reload() error {
	var files [][]byte
	for _, name := range []string{"tls.crt", "tls.key", "ca.crt"} {
		data, err := os.ReadFile(filepath.Join(c.dir, name)) //nolint:gosec // The operator names the folder.
		if err != nil {
			return err
		}
		if !wholePEM(data) {
			return fmt.Errorf("%s is not complete PEM", name)
		}
		files = append(files, data)
	}
	if slices.EqualFunc(files, c.files, bytes.Equal) {
		return nil
	}
	pair, err := tls.X509KeyPair(files[0], files[1])
	if err != nil {
		return fmt.Errorf("tls.crt and tls.key: %w", err)
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(files[2]) {
		return errors.New("ca.crt holds no certificate")
	}
	c.files = files
	c.config = &tls.Config{
		MinVersion:       tls.VersionTLS12,
		Certificates:     []tls.Certificate{pair},
		ClientAuth:       tls.RequireAndVerifyClientCert,
		ClientCAs:        roots,
		VerifyConnection: onlyTheGateway,
		// A resumed session would outlive the CA that vouched for it.
		SessionTicketsDisabled: true,
	}
	c.log.Info("loaded the certificates", "dir", c.dir)
	return nil
}

// wholePEM catches a bundle that is cut inside its last block, which would
// otherwise load as a shorter one.
func wholePEM(data []byte) bool {
	blocks := 0
	for {
		block, rest := pem.Decode(data)
		if block == nil {
			return blocks > 0 && !bytes.HasPrefix(bytes.TrimSpace(rest), []byte("-")) && !bytes.Contains(rest, []byte("-----BEGIN"))
		}
		blocks, data = blocks+1, rest
	}
}

// onlyTheGateway compares names exactly, since VerifyHostname takes wildcards.
func onlyTheGateway(state tls.ConnectionState) error {
	if len(state.PeerCertificates) == 0 || !slices.Contains(state.PeerCertificates[0].DNSNames, pluginv1.GatewayIdentity) {
		return fmt.Errorf("the client certificate is not for %s", pluginv1.GatewayIdentity)
	}
	return nil
}
