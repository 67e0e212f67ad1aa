// Package pki keeps the gateway's certificates: two CAs in one Secret, the
// leaves that each replica signs for itself, and the plugins' Secrets.
//
// One CA signs the serving certificate, which the API server trusts. The other
// signs plugins and the gateway's client certificate. Teams hold keys from the
// second, so it must never be one that the API server trusts.
//
// It may import kube, publish, wake, the uninstall signal and the pure packages.
package pki

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/publish"
	"github.com/usher-gateway/usher/gateway/internal/uninstall"
	"github.com/usher-gateway/usher/gateway/internal/wake"
)

// Options configure a Manager. Only Namespace is required.
type Options struct {
	// Namespace is the gateway's own.
	Namespace string
	// ServiceName is the gateway's Service. The default is usher.
	ServiceName string
	// ExternalURL adds its host to the serving certificate.
	ExternalURL string
	// Lifetime is a CA's, and scales the whole schedule. The default is DefaultLifetime.
	Lifetime time.Duration

	// TLSCertDir holds a supplied serving certificate, as tls.crt and tls.key.
	TLSCertDir string
	// CABundleFile holds the CAs that sign it. The default is ca.crt in TLSCertDir.
	CABundleFile string
	// PluginTLSDir holds a supplied client certificate and, as ca.crt, the CAs
	// that sign plugins. With it the gateway writes no plugin Secrets.
	PluginTLSDir string

	Logger *slog.Logger
	Now    func() time.Time
}

// Manager holds one replica's certificates. Its methods are safe for
// concurrent use, and those that return certificates never block.
type Manager struct {
	// Bundle is the PEM for the webhook entries. It is first published once the
	// replica has all of its certificates.
	Bundle *publish.Value[[]byte]

	opts         Options
	log          *slog.Logger
	schedule     schedule
	client       *kube.Client
	uninstalling *uninstall.Signal

	syncing   sync.Mutex
	firstMiss time.Time
	state     atomic.Pointer[state]

	refreshing       sync.Mutex
	serving, plugins side

	namespaces atomic.Pointer[map[string]bool]
	// These wake the leader when what those Secrets should hold has changed.
	pluginsStale, auditStale wake.Signal

	failure atomic.Pointer[error]
}

// A side holds the certificates of the gateway as a server, or as a client of plugins.
type side struct {
	id       identity
	supplied *supplied
	current  atomic.Pointer[credentials]
}

// New checks the options and loads supplied certificates. It calls no server.
func New(client *kube.Client, opts Options) (*Manager, error) {
	opts.Lifetime = cmp.Or(opts.Lifetime, DefaultLifetime)
	if opts.Lifetime < MinLifetime {
		return nil, fmt.Errorf("--cert-lifetime %s is too short to rotate in; use at least %s", opts.Lifetime, MinLifetime)
	}
	if opts.CABundleFile != "" && opts.TLSCertDir == "" {
		return nil, errors.New("--ca-bundle-file describes a supplied certificate; pass --tls-cert-dir too")
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	names, err := servingNames(opts)
	if err != nil {
		return nil, err
	}
	m := &Manager{
		Bundle: publish.NewValue[[]byte](), client: client, uninstalling: uninstall.NewSignal(client.CoreV1(), opts.Namespace),
		opts: opts, log: cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		schedule: schedule{opts.Lifetime}, pluginsStale: wake.New(), auditStale: wake.New(),
	}
	m.serving.id, m.plugins.id = identity{names: names, usage: x509.ExtKeyUsageServerAuth}, gatewayClient()
	if err := m.serving.supply(opts.TLSCertDir, opts.CABundleFile, opts.Now()); err != nil {
		return nil, fmt.Errorf("--tls-cert-dir: %w", err)
	}
	if err := m.plugins.supply(opts.PluginTLSDir, "", opts.Now()); err != nil {
		return nil, fmt.Errorf("--plugin-tls-dir: %w", err)
	}
	m.publishBundle()
	return m, nil
}

func servingNames(opts Options) ([]string, error) {
	service := cmp.Or(opts.ServiceName, "usher") + "." + opts.Namespace + ".svc"
	names := []string{service, service + ".cluster.local"}
	if opts.ExternalURL == "" {
		return names, nil
	}
	u, err := url.Parse(opts.ExternalURL)
	if err != nil || u.Hostname() == "" {
		return nil, fmt.Errorf("--external-url %q has no host; write it as https://HOST:PORT", opts.ExternalURL)
	}
	return append(names, u.Hostname()), nil
}

func (s *side) supply(dir, bundleFile string, now time.Time) error {
	if dir == "" {
		return nil
	}
	s.supplied = &supplied{dir: dir, bundleFile: cmp.Or(bundleFile, filepath.Join(dir, caKey)), id: s.id}
	loaded, err := s.supplied.load(now)
	s.current.Store(loaded)
	return err
}

// refresh brings the leaves in line with the CAs in memory, the supplied files
// and the clock. A side that fails keeps what it had.
func (m *Manager) refresh() error {
	m.refreshing.Lock()
	defer m.refreshing.Unlock()
	s := cmp.Or(m.state.Load(), &state{})
	plugins := m.plugins.current.Load()
	err := errors.Join(m.serving.refresh(s.serving, m.schedule, m.opts.Now()), m.plugins.refresh(s.plugins, m.schedule, m.opts.Now()))
	m.publishBundle()
	if plugins != m.plugins.current.Load() {
		m.pluginsStale.Raise()
		m.auditStale.Raise()
	}
	return err
}

func (s *side) refresh(a authority, sched schedule, now time.Time) error {
	if s.supplied != nil {
		loaded, err := s.supplied.load(now)
		if loaded != nil {
			s.current.Store(loaded)
		}
		return err
	}
	if a.signer == nil {
		return nil
	}
	old := cmp.Or(s.current.Load(), &credentials{})
	leaf, err := keepOrRenew(old.leaf, a.signer, s.id, now, sched)
	if err == nil && (leaf != old.leaf || !bytes.Equal(old.bundle, a.bundle())) {
		s.current.Store(newCredentials(leaf, a.trusted(), a.signer.Leaf.NotAfter))
	}
	return err
}

func (m *Manager) publishBundle() {
	if last := m.Bundle.Load(); m.Ready() == nil && (last == nil || !bytes.Equal(*last, m.CABundle())) {
		m.Bundle.Publish(new(m.CABundle()))
	}
}

var errNotLoaded = errors.New("the gateway's certificates are not loaded yet")

func (s *side) certificate() (*tls.Certificate, error) {
	if c := s.current.Load(); c != nil {
		return &c.leaf.Certificate, nil
	}
	return nil, errNotLoaded
}

// GetCertificate is for the tls.Config of the HTTPS edge.
func (m *Manager) GetCertificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	return m.serving.certificate()
}

// ClientCertificate is what the gateway shows to plugins.
func (m *Manager) ClientCertificate() (*tls.Certificate, error) { return m.plugins.certificate() }

// PluginRoots are the CAs that sign plugins. Ask at each handshake. It is
// never nil, which crypto/tls would take for the system's roots.
func (m *Manager) PluginRoots() *x509.CertPool {
	if c := m.plugins.current.Load(); c != nil {
		return c.roots
	}
	return x509.NewCertPool()
}

// CABundle is the PEM for the webhook entries, or nil before it is loaded.
func (m *Manager) CABundle() []byte {
	if c := m.serving.current.Load(); c != nil {
		return c.bundle
	}
	return nil
}

// Expiries says when each certificate in use ends, by the names serving,
// serving-ca, client and plugin-ca.
func (m *Manager) Expiries() map[string]time.Time {
	expiries := map[string]time.Time{}
	if c := m.serving.current.Load(); c != nil {
		expiries["serving"], expiries["serving-ca"] = c.leaf.Leaf.NotAfter, c.caExpiry
	}
	if c := m.plugins.current.Load(); c != nil {
		expiries["client"], expiries["plugin-ca"] = c.leaf.Leaf.NotAfter, c.caExpiry
	}
	return expiries
}

// Ready returns why this replica cannot serve, or nil.
func (m *Manager) Ready() error {
	serving := m.serving.current.Load()
	if serving == nil || m.plugins.current.Load() == nil {
		if cause := m.failure.Load(); cause != nil {
			return fmt.Errorf("%w: %w", errNotLoaded, *cause)
		}
		return errNotLoaded
	}
	if end := serving.leaf.Leaf.NotAfter; m.opts.Now().After(end) {
		return fmt.Errorf("the serving certificate expired at %s", end.Format(time.RFC3339))
	}
	return nil
}
