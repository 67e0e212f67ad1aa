package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// backdate lets a node whose clock runs behind accept a new certificate.
const backdate = 10 * time.Minute

// A pair is a certificate with its key, in both forms in which it is needed.
type pair struct {
	tls.Certificate
	certPEM, keyPEM []byte
}

func parsePair(certPEM, keyPEM []byte) (*pair, error) {
	certificate, err := tls.X509KeyPair(certPEM, keyPEM)
	if err != nil {
		return nil, err
	}
	return &pair{Certificate: certificate, certPEM: certPEM, keyPEM: keyPEM}, nil
}

func (p *pair) validity() validity {
	return validity{from: p.Leaf.NotBefore.Add(backdate), until: p.Leaf.NotAfter}
}

func (p *pair) signedBy(ca *pair) bool { return p.Leaf.CheckSignatureFrom(ca.Leaf) == nil }

// An identity is what a leaf may be used as. Each has one usage, which is what
// keeps a plugin's certificate from passing as the gateway's.
type identity struct {
	names []string
	usage x509.ExtKeyUsage
}

func gatewayClient() identity {
	return identity{names: []string{pluginv1.GatewayIdentity}, usage: x509.ExtKeyUsageClientAuth}
}

func pluginServer(namespace string) identity {
	return identity{names: []string{"*." + namespace + ".svc"}, usage: x509.ExtKeyUsageServerAuth}
}

func newCA(purpose string, now time.Time, lifetime time.Duration) (*pair, error) {
	return sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: fmt.Sprintf("usher-%s-ca@%d", purpose, now.Unix())},
		NotBefore:             now.Add(-backdate),
		NotAfter:              now.Add(lifetime),
		KeyUsage:              x509.KeyUsageCertSign,
		IsCA:                  true,
		MaxPathLenZero:        true,
		BasicConstraintsValid: true,
	}, nil)
}

func newLeaf(ca *pair, id identity, now time.Time, s schedule) (*pair, error) {
	template := &x509.Certificate{
		// Names go in the alternative names alone: a common name holds only 64 bytes.
		Subject:               pkix.Name{Organization: []string{"usher"}},
		NotBefore:             now.Add(-backdate),
		NotAfter:              s.leafExpiry(ca.validity(), now),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{id.usage},
		BasicConstraintsValid: true,
	}
	for _, name := range id.names {
		if ip := net.ParseIP(name); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, name)
		}
	}
	return sign(template, ca)
}

// keepOrRenew returns leaf while it is good, and otherwise a new one from ca.
func keepOrRenew(leaf, ca *pair, id identity, now time.Time, s schedule) (*pair, error) {
	if leaf != nil && leaf.signedBy(ca) && !s.leafDue(leaf.validity(), ca.validity(), now) {
		return leaf, nil
	}
	return newLeaf(ca, id, now, s)
}

// sign makes a key and its certificate, which signs itself when ca is nil.
func sign(template *x509.Certificate, ca *pair) (*pair, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, fmt.Errorf("generating a key: %w", err)
	}
	parent, parentKey := template, any(key)
	if ca != nil {
		parent, parentKey = ca.Leaf, ca.PrivateKey
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), parentKey)
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("encoding a key: %w", err)
	}
	return parsePair(
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}))
}
