// Package entries writes what the API server needs in order to use the gateway:
// the two webhook configurations and the label guard. It may import cluster,
// policy and Kubernetes' clients.
package entries

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const (
	// BreakGlassAnnotation names the BreakGlasses that the entries allow for.
	// It makes `usher break-glass` write even when no entry changes, so that a
	// leader's write that is already under way ends in a conflict.
	BreakGlassAnnotation = "usher.dev/break-glass"
	// EndpointAnnotation holds the Endpoint as JSON, for commands, which need
	// it even while there is no entry.
	EndpointAnnotation = "usher.dev/endpoint"

	managedByLabel = "app.kubernetes.io/managed-by"
)

// Endpoint is how the API server reaches the gateway: by URL, or else through
// the Service.
type Endpoint struct {
	URL       string `json:"url,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Service   string `json:"service,omitempty"`
	Port      int32  `json:"port,omitempty"`
	CABundle  []byte `json:"caBundle"`
}

func (e Endpoint) clientConfig(path string) admissionv1.WebhookClientConfig {
	config := admissionv1.WebhookClientConfig{CABundle: e.CABundle}
	if e.URL != "" {
		config.URL = new(strings.TrimRight(e.URL, "/") + path)
	} else {
		config.Service = &admissionv1.ServiceReference{Namespace: e.Namespace, Name: e.Service, Port: &e.Port, Path: &path}
	}
	return config
}

// ReadEndpoint returns the Endpoint in a webhook configuration's annotations.
func ReadEndpoint(annotations map[string]string) (Endpoint, error) {
	var e Endpoint
	if err := json.Unmarshal([]byte(annotations[EndpointAnnotation]), &e); err != nil {
		return e, fmt.Errorf("its annotation %s is missing or damaged; a running gateway repairs it, and without one deleting the configuration unblocks the cluster: %w", EndpointAnnotation, err)
	}
	return e, nil
}

// webhooks spells out every default, so that what the API server stores
// compares equal. A validating entry is the same less ReinvocationPolicy.
func (p plan) webhooks(current []admissionv1.MutatingWebhook) []admissionv1.MutatingWebhook {
	added := map[string][]metav1.LabelSelectorRequirement{}
	for _, w := range current {
		if w.NamespaceSelector != nil {
			added[w.Name] = slices.DeleteFunc(slices.Clone(w.NamespaceSelector.MatchExpressions), func(r metav1.LabelSelectorRequirement) bool { return !p.addedByAKS(r) })
		}
	}
	var all []admissionv1.MutatingWebhook
	for _, e := range p.entries {
		w := (&admissionv1.MutatingWebhook{
			Name:                    e.Name,
			ClientConfig:            p.endpoint.clientConfig(e.Path),
			Rules:                   e.Rules,
			FailurePolicy:           new(e.FailurePolicy),
			MatchPolicy:             new(admissionv1.Equivalent),
			NamespaceSelector:       e.NamespaceSelector,
			ObjectSelector:          &metav1.LabelSelector{},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(e.TimeoutSeconds),
			AdmissionReviewVersions: []string{"v1"},
			MatchConditions:         e.MatchConditions,
			ReinvocationPolicy:      new(admissionv1.IfNeededReinvocationPolicy),
		}).DeepCopy()
		if w.NamespaceSelector == nil {
			w.NamespaceSelector = &metav1.LabelSelector{}
		}
		w.NamespaceSelector.MatchExpressions = append(w.NamespaceSelector.MatchExpressions, added[w.Name]...)
		for i := range w.Rules {
			if w.Rules[i].Scope == nil {
				w.Rules[i].Scope = new(admissionv1.AllScopes)
			}
		}
		all = append(all, *w)
	}
	return all
}

// addedByAKS recognises the exclusions that AKS puts into every entry, and puts
// back if they go. Any other change of a selector is tampering.
func (p plan) addedByAKS(r metav1.LabelSelectorRequirement) bool {
	excludes := r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpDoesNotExist
	return excludes && r.Key != p.settings.TenantLabel && (r.Key == "control-plane" || strings.HasPrefix(r.Key, "kubernetes.azure.com/"))
}

// sameWebhooks ignores where in a selector AKS has put its part.
func (p plan) sameWebhooks(current, desired []admissionv1.MutatingWebhook) bool {
	return slices.EqualFunc(current, desired, func(a, b admissionv1.MutatingWebhook) bool {
		for _, w := range []*admissionv1.MutatingWebhook{&a, &b} {
			if w.NamespaceSelector = w.NamespaceSelector.DeepCopy(); w.NamespaceSelector != nil {
				w.NamespaceSelector.MatchExpressions = slices.DeleteFunc(w.NamespaceSelector.MatchExpressions, p.addedByAKS)
			}
		}
		return equality.Semantic.DeepEqual(a, b)
	})
}

// configuration is a webhook configuration of either kind.
type configuration struct {
	metav1.ObjectMeta
	webhooks []admissionv1.MutatingWebhook
}

// plan is what a configuration should hold.
type plan struct {
	entries      []policy.Entry
	endpoint     Endpoint
	settings     policy.Settings
	breakGlasses []string
}

// apply brings c in line, keeps what others added to it, and says whether
// anything changed.
func (p plan) apply(c *configuration) (bool, error) {
	settings, err := json.Marshal(p.settings)
	if err != nil {
		return false, err
	}
	endpoint, err := json.Marshal(p.endpoint)
	if err != nil {
		return false, err
	}
	annotations := maps.Clone(c.Annotations)
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, policy.SettingsAnnotation, string(settings))
	c.Annotations[EndpointAnnotation] = string(endpoint)
	delete(c.Annotations, BreakGlassAnnotation)
	if len(p.breakGlasses) > 0 {
		c.Annotations[BreakGlassAnnotation] = strings.Join(p.breakGlasses, ",")
	}
	desired := p.webhooks(c.webhooks)
	changed := !maps.Equal(annotations, c.Annotations) || !p.sameWebhooks(c.webhooks, desired)
	c.webhooks = desired
	return changed, nil
}

func fromValidating(v *admissionv1.ValidatingWebhookConfiguration) *configuration {
	c := &configuration{ObjectMeta: v.ObjectMeta}
	for _, w := range v.Webhooks {
		c.webhooks = append(c.webhooks, admissionv1.MutatingWebhook{
			Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy, MatchPolicy: w.MatchPolicy,
			NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, SideEffects: w.SideEffects,
			TimeoutSeconds: w.TimeoutSeconds, AdmissionReviewVersions: w.AdmissionReviewVersions, MatchConditions: w.MatchConditions,
			ReinvocationPolicy: new(admissionv1.IfNeededReinvocationPolicy),
		})
	}
	return c
}

func (c *configuration) validating() *admissionv1.ValidatingWebhookConfiguration {
	v := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: c.ObjectMeta}
	for _, w := range c.webhooks {
		v.Webhooks = append(v.Webhooks, admissionv1.ValidatingWebhook{
			Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, FailurePolicy: w.FailurePolicy, MatchPolicy: w.MatchPolicy,
			NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, SideEffects: w.SideEffects,
			TimeoutSeconds: w.TimeoutSeconds, AdmissionReviewVersions: w.AdmissionReviewVersions, MatchConditions: w.MatchConditions,
		})
	}
	return v
}

func (c *configuration) mutating() *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{ObjectMeta: c.ObjectMeta, Webhooks: c.webhooks}
}
