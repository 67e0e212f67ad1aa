package doctor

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
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/gateway/internal/installation"
	"github.com/usher-gateway/usher/gateway/internal/pki"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// checkCertificates compares the entries and the plugins' Secrets with the
// certificates that the gateway has.
func checkCertificates(ctx context.Context, in *installation.Installation) ([]Finding, error) {
	supplied, err := suppliedSecrets(ctx, in)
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
		secret, err := in.Client.CoreV1().Secrets(in.Namespace).Get(ctx, source.name, metav1.GetOptions{})
		if err == nil {
			err = source.read(secret.Data)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
		if err != nil {
			fix := "Have its issuer write it."
			if source.name == pki.SecretName {
				fix = "A running gateway writes it. " + readLogs(in)
			}
			return []Finding{fault(fix, "the Secret %s/%s is unusable: %v", in.Namespace, source.name, err)}, nil
		}
	}
	findings, err := checkServing(ctx, in, serving)
	if err != nil {
		return nil, err
	}
	plugins, err := checkPluginSecrets(ctx, in, pluginCAs, supplied.plugins != "")
	return append(findings, plugins...), err
}

// checkServing wants every entry to trust the chain, which is the gateway's own
// CA or a supplied certificate with its intermediates.
func checkServing(ctx context.Context, in *installation.Installation, chain []*x509.Certificate) ([]Finding, error) {
	endpoints, err := storedEndpoints(ctx, in)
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
		if _, err := c.Verify(x509.VerifyOptions{Roots: roots, Intermediates: pki.Pool(chain[1:]...)}); err != nil {
			return []Finding{fault("The leader writes the entries' caBundle. "+readLogs(in), "the entries for %s do not trust %s: %v", describeEndpoint(e), what, err)}, nil
		}
	}
	// Usher and cert-manager both renew with more than a fifth of the life left,
	// so a tenth means that renewal has failed.
	if time.Until(c.NotAfter) < c.NotAfter.Sub(c.NotBefore)/10 {
		return []Finding{warning("Find out why its issuer has not renewed it.", "%s ends at %s", what, ends)}, nil
	}
	return []Finding{ok("the entries trust %s, which ends at %s", what, ends)}, nil
}

func checkPluginSecrets(ctx context.Context, in *installation.Installation, cas []*x509.Certificate, supplied bool) ([]Finding, error) {
	loaded, err := in.Client.Load(ctx)
	if err != nil {
		return nil, err
	}
	namespaces, err := in.Client.CoreV1().Namespaces().List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Active"})
	if err != nil {
		return nil, err
	}
	secrets, err := in.Client.CoreV1().Secrets(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + pluginv1.TLSSecretName})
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
		if n.Name != in.Namespace && loaded.Snapshot.Registrar(n.Name) == nil {
			continue
		}
		checked++
		if problem := pluginSecretProblem(data[n.Name], n.Name, cas, supplied); problem != "" {
			faulty = append(faulty, fmt.Sprintf("%s (%s)", n.Name, problem))
		}
	}
	switch {
	case len(faulty) == 0:
		return []Finding{ok("%s is valid wherever plugins run (namespaces: %d)", pluginv1.TLSSecretName, checked)}, nil
	case supplied:
		return []Finding{warning("Issue it wherever a plugin uses mutual TLS.", "%s is unusable in %s", pluginv1.TLSSecretName, firstFew(faulty))}, nil
	}
	return []Finding{fault("The leader writes it, unless a quota or policy there refuses. "+readLogs(in), "%s is unusable in %s", pluginv1.TLSSecretName, firstFew(faulty))}, nil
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
	if _, err := pair.Leaf.Verify(x509.VerifyOptions{Roots: pki.Pool(cas...), Intermediates: pki.Pool(chain...), DNSName: "plugin." + namespace + ".svc"}); err != nil {
		return err.Error()
	}
	if trusted, _ := certutil.ParseCertsPEM(data["ca.crt"]); !supplied && !slices.ContainsFunc(trusted, cas[0].Equal) {
		return "its ca.crt lacks the CA that signs the gateway"
	}
	return ""
}

// supplied names the Secrets that hold certificates from another issuer.
type supplied struct{ serving, plugins string }

// suppliedSecrets reads them from the volumes that the chart names.
func suppliedSecrets(ctx context.Context, in *installation.Installation) (supplied, error) {
	deployment, err := in.Client.AppsV1().Deployments(in.Namespace).Get(ctx, deploymentName, metav1.GetOptions{})
	secrets := map[string]string{}
	for _, volume := range deployment.Spec.Template.Spec.Volumes {
		secrets[volume.Name] = ptr.Deref(volume.Secret, corev1.SecretVolumeSource{}).SecretName
	}
	return supplied{secrets["serving"], secrets["plugins"]}, client.IgnoreNotFound(err)
}
