package pki

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	certutil "k8s.io/client-go/util/cert"
)

const (
	// SecretName is the Secret, in the gateway's namespace, that holds the CAs.
	SecretName = "usher-ca"
	// SecretKey is its one key.
	SecretKey = "authorities.json"

	formatVersion = 1

	purposeServing = "serving"
	purposePlugins = "plugins"
)

var errNewerFormat = errors.New("a newer Usher wrote it; upgrade this one, or stop every replica and delete the Secret")

// state is what the Secret holds.
type state struct {
	// lineage is the same through all rotations, and revision counts them, so
	// that a replica can tell an old copy of its CAs from someone else's.
	lineage  string
	revision int64

	serving, plugins authority
}

type storedState struct {
	Version  int             `json:"version"`
	Lineage  string          `json:"lineage"`
	Revision int64           `json:"revision"`
	Serving  storedAuthority `json:"serving"`
	Plugins  storedAuthority `json:"plugins"`
}

type storedAuthority struct {
	Signer    storedPair  `json:"signer"`
	Next      *storedPair `json:"next,omitempty"`
	Published time.Time   `json:"published,omitzero"`
	Retired   string      `json:"retired,omitempty"`
}

type storedPair struct {
	Certificate string `json:"certificate"`
	Key         string `json:"key"`
}

func (s *state) encode() ([]byte, error) {
	return json.Marshal(storedState{
		Version: formatVersion, Lineage: s.lineage, Revision: s.revision,
		Serving: storeAuthority(s.serving), Plugins: storeAuthority(s.plugins),
	})
}

func storeAuthority(a authority) storedAuthority {
	stored := storedAuthority{
		Signer:    storedPair{Certificate: string(a.signer.certPEM), Key: string(a.signer.keyPEM)},
		Published: a.published,
		Retired:   string(encodeCertificates(a.retired)),
	}
	if a.next != nil {
		stored.Next = &storedPair{Certificate: string(a.next.certPEM), Key: string(a.next.keyPEM)}
	}
	return stored
}

// decodeState's errors are logged, so they never quote the data.
func decodeState(data []byte) (*state, error) {
	var header struct {
		Version int `json:"version"`
	}
	if json.Unmarshal(data, &header) == nil && header.Version > formatVersion {
		return nil, fmt.Errorf("its format is version %d: %w", header.Version, errNewerFormat)
	}
	var stored storedState
	if json.Unmarshal(data, &stored) != nil || stored.Version != formatVersion {
		return nil, fmt.Errorf("%s is missing or is not in Usher's format", SecretKey)
	}
	serving, err := stored.Serving.parse()
	if err != nil {
		return nil, fmt.Errorf("the serving CA: %w", err)
	}
	plugins, err := stored.Plugins.parse()
	if err != nil {
		return nil, fmt.Errorf("the plugins' CA: %w", err)
	}
	return &state{lineage: stored.Lineage, revision: stored.Revision, serving: serving, plugins: plugins}, nil
}

func (s storedAuthority) parse() (a authority, err error) {
	a.published = s.Published
	if a.signer, err = s.Signer.parse(); err != nil {
		return a, err
	}
	if s.Next != nil {
		if a.next, err = s.Next.parse(); err != nil {
			return a, err
		}
	}
	if s.Retired != "" {
		a.retired, err = certutil.ParseCertsPEM([]byte(s.Retired))
	}
	return a, err
}

func (s storedPair) parse() (*pair, error) {
	ca, err := parsePair([]byte(s.Certificate), []byte(s.Key))
	if err != nil {
		return nil, err
	}
	if !ca.signedBy(ca) {
		return nil, errors.New("the certificate is not a self-signed CA")
	}
	return ca, nil
}

func encodeCertificates(certificates []*x509.Certificate) []byte {
	var out []byte
	for _, c := range certificates {
		out = append(out, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: c.Raw})...)
	}
	return out
}

// Signers returns the CAs that sign now, from the data of the Secret SecretName.
func Signers(data map[string][]byte) (serving, plugins *x509.Certificate, err error) {
	s, err := decodeState(data[SecretKey])
	if err != nil {
		return nil, nil, err
	}
	return s.serving.signer.Leaf, s.plugins.signer.Leaf, nil
}
