package pki

import (
	"bytes"
	"crypto/x509"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// maxPEMBytes is several times what the gateway writes under one key.
const maxPEMBytes = 16 << 10

// trimSecret keeps only what is judged, so that teams cannot fill the leader's
// memory through their Secrets.
func trimSecret(obj any) (any, error) {
	s, ok := obj.(*corev1.Secret)
	if !ok {
		return obj, nil
	}
	trimmed := &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: s.Name, UID: s.UID, ResourceVersion: s.ResourceVersion},
		Type:       s.Type, Immutable: s.Immutable, Data: map[string][]byte{},
	}
	if managed(s) {
		trimmed.Labels = map[string]string{ManagedByLabel: ManagedBy}
	}
	for _, key := range []string{corev1.TLSCertKey, corev1.TLSPrivateKeyKey, caKey} {
		if len(s.Data[key]) <= maxPEMBytes {
			trimmed.Data[key] = s.Data[key]
		}
	}
	return trimmed, nil
}

func managed(s *corev1.Secret) bool { return s.Labels[ManagedByLabel] == ManagedBy }

// leafData returns what a Secret should hold, and whether that differs from
// what it has. A team can write its own, so the leaf is kept only if the signer
// issued it for this identity, and nothing else of it is used.
func leafData(has map[string][]byte, id identity, a authority, now time.Time, s schedule) (map[string][]byte, bool, error) {
	leaf, err := parsePair(has[corev1.TLSCertKey], has[corev1.TLSPrivateKeyKey])
	if err != nil || !slices.Equal(leaf.Leaf.DNSNames, id.names) ||
		!bytes.Equal(leaf.certPEM, encodeCertificates([]*x509.Certificate{leaf.Leaf})) {
		leaf = nil
	}
	if leaf, err = keepOrRenew(leaf, a.signer, id, now, s); err != nil {
		return nil, false, err
	}
	want := map[string][]byte{corev1.TLSCertKey: leaf.certPEM, corev1.TLSPrivateKeyKey: leaf.keyPEM, caKey: a.bundle()}
	return want, !maps.EqualFunc(want, has, bytes.Equal), nil
}
