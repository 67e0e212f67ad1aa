package tunnel

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/acceptance"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/session"
)

// PluginOptions say, in the user's words, where the plugin on the laptop listens.
type PluginOptions struct {
	// To is a HOST:PORT, or the URL of an AdmissionReview webhook.
	To string
	// Protocol defaults to AdmissionReview for a URL, and otherwise to the deployed backend's.
	Protocol string
	// CAFile and Insecure each turn TLS on.
	CAFile   string
	Insecure bool
}

// Plugin is the plugin or webhook on the laptop.
type Plugin struct {
	// An empty protocol or path in backend stands for the deployed backend's.
	backend policy.Backend
	// tls is nil for plaintext.
	tls *tls.Config
}

// Parse checks the options. It connects to nothing.
func (o PluginOptions) Parse() (*Plugin, error) {
	p := &Plugin{}
	for _, known := range []v1alpha1.Protocol{v1alpha1.ProtocolGRPC, v1alpha1.ProtocolAdmissionReview} {
		if strings.EqualFold(o.Protocol, string(known)) {
			p.backend.Protocol = known
		}
	}
	if o.Protocol != "" && p.backend.Protocol == "" {
		return nil, fmt.Errorf("--protocol is %q: use GRPC or AdmissionReview", o.Protocol)
	}
	bad := fmt.Errorf("--to is %q: give HOST:PORT, such as localhost:9000, or a webhook's http(s) URL with a port", o.To)
	address, secure := o.To, o.Insecure || o.CAFile != ""
	if strings.Contains(o.To, "://") {
		u, err := url.Parse(o.To)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" {
			return nil, bad
		}
		if u.Scheme == "http" && secure {
			return nil, errors.New("--to is an http URL, but a TLS flag is set: use https")
		}
		address, p.backend.Path, secure = u.Host, u.EscapedPath(), u.Scheme == "https"
		p.backend.Protocol = cmp.Or(p.backend.Protocol, v1alpha1.ProtocolAdmissionReview)
	}
	host, port, err := net.SplitHostPort(address)
	if n, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || n == 0 {
		return nil, bad
	}
	host = cmp.Or(host, "localhost")
	p.backend.Address = net.JoinHostPort(host, port)
	if secure {
		p.tls = &tls.Config{MinVersion: tls.VersionTLS12, ServerName: host, InsecureSkipVerify: o.Insecure} //nolint:gosec // The user asked, for their own machine.
	}
	if o.CAFile != "" {
		pem, err := os.ReadFile(o.CAFile)
		if err != nil {
			return nil, fmt.Errorf("--to-ca-file: %w", err)
		}
		if p.tls.RootCAs = x509.NewCertPool(); !p.tls.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--to-ca-file: %s holds no PEM certificate", o.CAFile)
		}
	}
	return p, nil
}

// FindTarget returns the Validator or Mutator that NAME or TENANT/NAME stands
// for. Unless the user named a namespace, it also looks in all others.
func FindTarget(ctx context.Context, client *session.Client, id string) (*acceptance.Registration, error) {
	found, err := client.Registrations(ctx, client.Namespace)
	other := func(r *acceptance.Registration) bool { return id != r.Name && id != r.Status.Tenant+"/"+r.Name }
	matches := slices.DeleteFunc(slices.Clone(found), other)
	if len(matches) == 0 && !client.ExplicitNamespace {
		everywhere, _ := client.Registrations(ctx, "")
		matches = slices.DeleteFunc(everywhere, other)
	}
	switch {
	case len(matches) == 1, len(matches) == 2 && matches[0].Namespace == matches[1].Namespace:
		// Of a Validator and a Mutator with one name, only the older is in force.
		return slices.MinFunc(matches, func(a, b *acceptance.Registration) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }), nil
	case len(matches) > 1:
		return nil, fmt.Errorf("several namespaces have a validator %q: pass -n", id)
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, fmt.Errorf("namespace %s has no Validator or Mutator %q: pass -n with your team's registration namespace", client.Namespace, id)
	}
	var names []string
	for _, r := range found {
		names = append(names, r.Name)
	}
	return nil, fmt.Errorf("namespace %s has no Validator or Mutator %q: it has %s", client.Namespace, id, strings.Join(names, ", "))
}
