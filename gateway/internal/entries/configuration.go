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
	"github.com/usher-gateway/usher/gateway/internal/rules"
)

const (
	// ConfigurationName is the name of both webhook configurations.
	ConfigurationName = "usher"
	// BreakGlassAnnotation names the BreakGlasses that the entries allow for.
	// It makes `usher break-glass` write even when no entry changes, so that a
	// leader's write that is already under way ends in a conflict.
	BreakGlassAnnotation = "usher.dev/break-glass"
	// EndpointAnnotation holds the Endpoint as JSON, for commands, which need
	// it even while there is no entry.
	EndpointAnnotation = "usher.dev/endpoint"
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

// ClientConfig is how an entry calls one of the gateway's paths.
func (e Endpoint) ClientConfig(path string) admissionv1.WebhookClientConfig {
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
// compares equal.
func (want contents) webhooks(current []admissionv1.MutatingWebhook) []admissionv1.MutatingWebhook {
	added := map[string][]metav1.LabelSelectorRequirement{}
	for _, w := range current {
		if w.NamespaceSelector != nil {
			added[w.Name] = slices.DeleteFunc(slices.Clone(w.NamespaceSelector.MatchExpressions), func(r metav1.LabelSelectorRequirement) bool { return !want.addedByAKS(r) })
		}
	}
	var all []admissionv1.MutatingWebhook
	for _, e := range want.entries {
		w := (&admissionv1.MutatingWebhook{
			Name:                    e.Name,
			ClientConfig:            want.endpoint.ClientConfig(e.Path),
			Rules:                   e.Rules,
			FailurePolicy:           new(e.FailurePolicy),
			MatchPolicy:             new(admissionv1.Equivalent),
			NamespaceSelector:       e.NamespaceSelector,
			ObjectSelector:          &metav1.LabelSelector{},
			SideEffects:             new(admissionv1.SideEffectClassNone),
			TimeoutSeconds:          new(e.TimeoutSeconds),
			AdmissionReviewVersions: []string{"v1"},
			MatchConditions:         e.MatchConditions,
		}).DeepCopy()
		if want.phase == policy.Mutating {
			w.ReinvocationPolicy = new(admissionv1.IfNeededReinvocationPolicy)
		}
		w.NamespaceSelector.MatchExpressions = append(w.NamespaceSelector.MatchExpressions, added[w.Name]...)
		all = append(all, *w)
	}
	return all
}

// addedByAKS recognises the exclusions that AKS puts into every entry, and puts
// back if they go. Any other change of a selector is tampering.
func (want contents) addedByAKS(r metav1.LabelSelectorRequirement) bool {
	excludes := r.Operator == metav1.LabelSelectorOpNotIn || r.Operator == metav1.LabelSelectorOpDoesNotExist
	return excludes && r.Key != want.settings.TenantLabel && (r.Key == "control-plane" || strings.HasPrefix(r.Key, "kubernetes.azure.com/"))
}

// sameWebhooks ignores where in a selector AKS has put its part.
func (want contents) sameWebhooks(current, desired []admissionv1.MutatingWebhook) bool {
	return slices.EqualFunc(current, desired, func(a, b admissionv1.MutatingWebhook) bool {
		for _, w := range []*admissionv1.MutatingWebhook{&a, &b} {
			if w.NamespaceSelector = w.NamespaceSelector.DeepCopy(); w.NamespaceSelector != nil {
				w.NamespaceSelector.MatchExpressions = slices.DeleteFunc(w.NamespaceSelector.MatchExpressions, want.addedByAKS)
			}
		}
		return equality.Semantic.DeepEqual(a, b)
	})
}

// Configuration is a webhook configuration of either kind. A validating entry
// is a mutating one less ReinvocationPolicy, so the mutating type holds both.
type Configuration struct {
	admissionv1.MutatingWebhookConfiguration `json:",inline"`
}

// KindOf returns the kind of a phase's Configuration.
func KindOf(phase policy.Phase) string {
	if phase == policy.Mutating {
		return "MutatingWebhookConfiguration"
	}
	return "ValidatingWebhookConfiguration"
}

// Update gives c a phase's entries, and says whether anything changed.
func (c *Configuration) Update(s *policy.Snapshot, served rules.Served, phase policy.Phase, endpoint Endpoint) (bool, error) {
	want := contents{phase: phase, entries: For(s, served, phase), endpoint: endpoint, settings: s.Settings}
	for _, b := range s.BreakGlasses {
		if b.Active {
			want.breakGlasses = append(want.breakGlasses, b.Name)
		}
	}
	return want.apply(c)
}

// contents is what a configuration should hold.
type contents struct {
	phase        policy.Phase
	entries      []Entry
	endpoint     Endpoint
	settings     policy.Settings
	breakGlasses []string
}

// apply brings c in line, keeps what others added to it, and says whether
// anything changed.
func (want contents) apply(c *Configuration) (bool, error) {
	settings, err := json.Marshal(want.settings)
	if err != nil {
		return false, err
	}
	endpoint, err := json.Marshal(want.endpoint)
	if err != nil {
		return false, err
	}
	annotations := maps.Clone(c.Annotations)
	metav1.SetMetaDataAnnotation(&c.ObjectMeta, policy.SettingsAnnotation, string(settings))
	c.Annotations[EndpointAnnotation] = string(endpoint)
	delete(c.Annotations, BreakGlassAnnotation)
	if len(want.breakGlasses) > 0 {
		c.Annotations[BreakGlassAnnotation] = strings.Join(want.breakGlasses, ",")
	}
	desired := want.webhooks(c.Webhooks)
	changed := !maps.Equal(annotations, c.Annotations) || !want.sameWebhooks(c.Webhooks, desired)
	c.Webhooks = desired
	return changed, nil
}
