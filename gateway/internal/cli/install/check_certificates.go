package install

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	certutil "k8s.io/client-go/util/cert"

	"github.com/usher-gateway/usher/gateway/internal/kube"
	"github.com/usher-gateway/usher/gateway/internal/pki"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// checkCertificates compares the entries and the plugins' Secrets with the
// certificates that the gateway has.
func (in *installation) checkCertificates(ctx context.Context) ([]finding, error) {
	supplied, err := in.suppliedSecrets(ctx)
	if err != nil {
		return nil, err
	}
	var serving, pluginCAs []*x509.Certificate
	// Each source is read only if some certificate comes from it.
	for _, source := range []struct {
		name string
		used bool
		read func(data map[string][]byte) error
	}{
		{pki.SecretName, supplied.serving == "" || supplied.plugins == "", func(data map[string][]byte) error {
			servingCA, pluginCA, err := pki.Signers(data)
			serving, pluginCAs = []*x509.Certificate{servingCA}, []*x509.Certificate{pluginCA}
			return err
		}},
		{supplied.serving, supplied.serving != "", func(data map[string][]byte) (err error) {
			serving, err = certutil.ParseCertsPEM(data[corev1.TLSCertKey])
			return err
		}},
		{supplied.plugins, supplied.plugins != "", func(data map[string][]byte) (err error) {
			pluginCAs, err = certutil.ParseCertsPEM(data["ca.crt"])
			return err
		}},
	} {
		if !source.used {
			continue
		}
		secret, err := in.client.CoreV1().Secrets(in.namespace).Get(ctx, source.name, metav1.GetOptions{})
		if err == nil {
			err = source.read(secret.Data)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
		if err != nil {
			fix := "Have its issuer write it."
			if source.name == pki.SecretName {
				fix = "A running gateway writes it. " + in.readLogs()
			}
			return []finding{fault(fix, "the Secret %s/%s is unusable: %v", in.namespace, source.name, err)}, nil
		}
	}
	findings, err := in.checkServing(ctx, serving)
	if err != nil {
		return nil, err
	}
	plugins, err := in.checkPluginSecrets(ctx, pluginCAs, supplied.plugins != "")
	return append(findings, plugins...), err
}

func pool(certificates []*x509.Certificate) *x509.CertPool {
	p := x509.NewCertPool()
	for _, c := range certificates {
		p.AddCert(c)
	}
	return p
}

// checkServing takes the gateway's own signer, or a supplied certificate's chain.
func (in *installation) checkServing(ctx context.Context, chain []*x509.Certificate) ([]finding, error) {
	endpoints, err := in.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	c := chain[0]
	what, ends := "the serving certificate", c.NotAfter.Format(time.RFC3339)
	if c.IsCA {
		what = "the serving CA"
	}
	for _, e := range endpoints {
		roots := x509.NewCertPool()
		roots.AppendCertsFromPEM(e.CABundle)
		if _, err := c.Verify(x509.VerifyOptions{Roots: roots, Intermediates: pool(chain[1:])}); err != nil {
			return []finding{fault("The leader writes the entries' caBundle. "+in.readLogs(), "the entries for %s do not trust %s: %v", describeEndpoint(e), what, err)}, nil
		}
	}
	// Usher and cert-manager both renew with more than a fifth of the life left.
	if time.Until(c.NotAfter) < c.NotAfter.Sub(c.NotBefore)/10 {
		return []finding{warning("Find out why its issuer has not renewed it.", "%s ends at %s", what, ends)}, nil
	}
	return []finding{ok("the entries trust %s, which ends at %s", what, ends)}, nil
}

func (in *installation) checkPluginSecrets(ctx context.Context, cas []*x509.Certificate, supplied bool) ([]finding, error) {
	client, err := kube.New(in.config)
	if err != nil {
		return nil, err
	}
	loaded, err := client.Load(ctx)
	if err != nil {
		return nil, err
	}
	namespaces, err := in.client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Active"})
	if err != nil {
		return nil, err
	}
	secrets, err := in.client.CoreV1().Secrets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + pluginv1.TLSSecretName})
	if err != nil {
		return nil, err
	}
	data := map[string]map[string][]byte{}
	for _, s := range secrets.Items {
		data[s.Namespace] = s.Data
	}
	var faulty []string
	checked := 0
	for _, n := range namespaces.Items {
		if n.Name != in.namespace && loaded.Snapshot.Registrar(n.Name) == nil {
			continue
		}
		checked++
		if problem := pluginSecretProblem(data[n.Name], n.Name, cas, supplied); problem != "" {
			faulty = append(faulty, fmt.Sprintf("%s (%s)", n.Name, problem))
		}
	}
	switch {
	case len(faulty) == 0:
		return []finding{ok("%s is valid wherever plugins run (namespaces: %d)", pluginv1.TLSSecretName, checked)}, nil
	case supplied:
		return []finding{warning("Issue it wherever a plugin uses mutual TLS.", "%s is unusable in %s", pluginv1.TLSSecretName, some(faulty))}, nil
	}
	return []finding{fault("The leader writes it, unless a quota or policy there refuses. "+in.readLogs(), "%s is unusable in %s", pluginv1.TLSSecretName, some(faulty))}, nil
}

func pluginSecretProblem(data map[string][]byte, namespace string, cas []*x509.Certificate, supplied bool) string {
	if data == nil {
		return "it is missing"
	}
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return "it holds no certificate with its key"
	}
	chain, _ := certutil.ParseCertsPEM(data[corev1.TLSCertKey]) // It has just parsed as a pair.
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: pool(cas), Intermediates: pool(chain), DNSName: "plugin." + namespace + ".svc"}); err != nil {
		return err.Error()
	}
	if trusted, _ := certutil.ParseCertsPEM(data["ca.crt"]); !supplied && !slices.ContainsFunc(trusted, cas[0].Equal) {
		return "its ca.crt lacks the CA that signs the gateway"
	}
	return ""
}
