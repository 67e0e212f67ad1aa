package install

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/entries"
	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/webhook"
)

const (
	// probeKey is the gateway's annotation, and also labels the probe's objects.
	probeKey = webhook.ProbeAnnotation
	// probeSeconds is the wait for the gateway, which a firewall that drops uses up.
	probeSeconds = 5
	// probeInForce is how long the API server may take to load the probe's entries.
	probeInForce = 15 * time.Second
)

type endpoint = admissionregistrationv1.WebhookClientConfig

func describeEndpoint(e endpoint) string {
	if s := e.Service; s != nil {
		return fmt.Sprintf("https://%s.%s.svc:%d%s", s.Name, s.Namespace, ptr.Deref(s.Port, 443), ptr.Deref(s.Path, ""))
	}
	return ptr.Deref(e.URL, "")
}

// checkReachability has the API server call every endpoint that the entries
// name. An Ignore entry would hide a failure, and an entry's rules may match
// nothing that is safe to send, so it calls through Fail entries of its own.
func (in *installation) checkReachability(ctx context.Context) (findings []finding, err error) {
	endpoints, err := in.endpoints(ctx)
	if err != nil {
		return nil, err
	}
	probe := &admissionregistrationv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{
		Name: "usher-doctor-" + strings.ToLower(rand.Text()[:10]), Labels: map[string]string{probeKey: "true"},
	}}
	token := func(i int) string { return fmt.Sprintf("%s-%d", probe.Name, i) }
	for i, e := range endpoints {
		probe.Webhooks = append(probe.Webhooks, probeEntry(e, in.namespace, token(i)))
	}
	configurations := in.client.AdmissionregistrationV1().ValidatingWebhookConfigurations()
	if _, err := configurations.Create(ctx, probe, metav1.CreateOptions{}); err != nil {
		return nil, fmt.Errorf("creating the probe's webhook configuration: %w", err)
	}
	defer func() {
		if err := configurations.Delete(context.WithoutCancel(ctx), probe.Name, metav1.DeleteOptions{}); err != nil {
			findings = append(findings, warning("Run: kubectl delete validatingwebhookconfiguration "+probe.Name, "the probe was left behind, where it matches nothing: %v", err))
		}
	}()

	var reached []string
	for i, e := range endpoints {
		cause, err := in.probe(ctx, token(i))
		if err != nil {
			return findings, err
		}
		if cause != "" {
			// The others most likely share the cause, and each could take the whole timeout.
			return []finding{fault(in.adviseOn(cause),
				"the API server cannot call %s, so fail-open validators check nothing and fail-closed ones block: %s", describeEndpoint(e), cause)}, nil
		}
		reached = append(reached, describeEndpoint(e))
	}
	return []finding{ok("the API server reached the gateway at %s", some(reached))}, nil
}

// endpoints returns each address and CA bundle that the entries name, or else
// the one that the gateway would give its first entry.
func (in *installation) endpoints(ctx context.Context) (all []endpoint, err error) {
	stored, annotations, err := in.stored(ctx)
	if err != nil {
		return nil, err
	}
	for _, entry := range stored {
		if !slices.ContainsFunc(all, func(e endpoint) bool { return equality.Semantic.DeepEqual(e, entry.endpoint) }) {
			all = append(all, entry.endpoint)
		}
	}
	if len(all) > 0 {
		return all, nil
	}
	e, err := entries.ReadEndpoint(annotations)
	if err != nil {
		return nil, errors.New("no gateway has said where the API server should call it")
	}
	path := policy.Validating.Path(v1alpha1.FailurePolicyFail)
	if e.URL != "" {
		return []endpoint{{CABundle: e.CABundle, URL: new(strings.TrimRight(e.URL, "/") + path)}}, nil
	}
	return []endpoint{{CABundle: e.CABundle, Service: &admissionregistrationv1.ServiceReference{Namespace: e.Namespace, Name: e.Service, Port: &e.Port, Path: &path}}}, nil
}

func probeEntry(e endpoint, namespace, token string) admissionregistrationv1.ValidatingWebhook {
	return admissionregistrationv1.ValidatingWebhook{
		Name: token + ".usher.dev", ClientConfig: e,
		Rules: []admissionregistrationv1.RuleWithOperations{{
			Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.Create},
			Rule:       admissionregistrationv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"configmaps"}},
		}},
		NamespaceSelector:       &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{probeKey: token}},
		FailurePolicy:           new(admissionregistrationv1.Fail),
		SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
		TimeoutSeconds:          new(int32(probeSeconds)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

// probe returns why the gateway was not reached, or "".
func (in *installation) probe(ctx context.Context, token string) (cause string, err error) {
	mark := map[string]string{probeKey: token}
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: token, Labels: mark, Annotations: mark}}
	for deadline := time.Now().Add(probeInForce); time.Now().Before(deadline); {
		result := in.client.CoreV1().RESTClient().Post().Namespace(in.namespace).Resource("configmaps").
			Param("dryRun", metav1.DryRunAll).WarningHandlerWithContext(rest.NoWarnings{}).Body(object).Do(ctx)
		for _, w := range result.Warnings() {
			if w.Text == "usher: probe "+token+" reached the gateway" {
				return "", nil
			}
		}
		if err := result.Error(); err != nil {
			if _, cause, ours := strings.Cut(err.Error(), `webhook "`+token+`.usher.dev"`); ours {
				return strings.TrimPrefix(strings.TrimLeft(cause, ": "), "failed to call webhook: "), nil
			}
			return "", fmt.Errorf("the dry-run ConfigMap in %s was refused for another reason: %w", in.namespace, err)
		}
		select {
		case <-ctx.Done():
			return "", ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
	return "requests are allowed without the gateway's reply", nil
}

// adviseOn turns the API server's error into the likeliest fix.
func (in *installation) adviseOn(cause string) string {
	says := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(cause, part) })
	}
	switch {
	case says("certificate required", "bad certificate", "client certificate", "provide credentials"):
		return "The gateway wants a client certificate that the API server did not show. Check --client-ca and --client-names, and the API server's admission configuration."
	case says("x509"):
		return "The certificate there does not fit the entries. Check that the address is the gateway's, and that --ca-bundle-file is the CA of a supplied certificate."
	case says("no endpoints", "not found", "no such host", "connection refused"):
		return "Nothing listens there. Check that a replica is ready, and that the Service or --external-url leads to it. " + in.readLogs()
	case says("deadline exceeded", "timeout", "Timeout", "no route", "unreachable", "not allowed", "EOF", "connection reset"):
		return "Let the control plane reach the gateway's port: check firewalls, security groups and networkPolicy.apiServer, or set gateway.hostNetwork."
	}
	return "Something other than the gateway may answer there. Check the Service's selector or --external-url, and that the API server runs webhooks at all."
}
