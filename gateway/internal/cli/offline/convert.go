package offline

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// longestTimeout is the most that a Validator may wait.
const longestTimeout = 29 * time.Second

// conversion is what became of one webhook.
type conversion struct {
	hook   hook
	object runtime.Object
	// meta and spec point into the object.
	meta *metav1.ObjectMeta
	spec *v1alpha1.ValidatorSpec
	// notes say what differs from the webhook.
	notes []string
	// refusal says why there is no equivalent.
	refusal string
}

func (c *conversion) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

// convert spells out the API server's defaults, since Usher's differ: a webhook
// fails closed and waits ten seconds.
func convert(h hook, namespace string, mode v1alpha1.Mode, order int32) *conversion {
	c := &conversion{hook: h}
	if h.mutating {
		m := &v1alpha1.Mutator{TypeMeta: typeOf("Mutator"), Spec: v1alpha1.MutatorSpec{Order: order}}
		c.object, c.meta, c.spec = m, &m.ObjectMeta, &m.Spec.ValidatorSpec
	} else {
		v := &v1alpha1.Validator{TypeMeta: typeOf("Validator")}
		c.object, c.meta, c.spec = v, &v.ObjectMeta, &v.Spec
	}
	effects := ptr.Deref(h.SideEffects, admissionregistrationv1.SideEffectClassNone)
	switch {
	case h.configuration.Annotations[policy.SettingsAnnotation] != "":
		c.refusal = "it is one of Usher's own entries"
	case len(h.Rules) == 0:
		c.refusal = "it has no rules, so it is never called; if a controller fills them in, import the live configuration"
	case len(h.AdmissionReviewVersions) > 0 && !slices.Contains(h.AdmissionReviewVersions, "v1"):
		c.refusal = "it does not accept AdmissionReview v1, the only version that Usher sends"
	case effects != admissionregistrationv1.SideEffectClassNone && effects != admissionregistrationv1.SideEffectClassNoneOnDryRun:
		c.refusal = fmt.Sprintf("it has sideEffects: %s, and Usher calls backends on dry runs too", effects)
	}
	if c.refusal != "" {
		return c
	}

	c.meta.Namespace = namespace
	c.spec.Mode = mode
	c.spec.FailurePolicy = v1alpha1.FailurePolicy(ptr.Deref(h.FailurePolicy, admissionregistrationv1.Fail))
	timeout := time.Duration(ptr.Deref(h.TimeoutSeconds, 10)) * time.Second
	if timeout > longestTimeout {
		c.note("its timeout of %s became %s, so that the gateway can answer in time", timeout, longestTimeout)
	}
	c.spec.Timeout = &metav1.Duration{Duration: min(timeout, longestTimeout)}
	if ptr.Deref(h.MatchPolicy, admissionregistrationv1.Equivalent) == admissionregistrationv1.Exact {
		c.note("matchPolicy: Exact is not carried over: it will also get requests made through other API versions")
	}
	if ptr.Deref(h.ReinvocationPolicy, "") == admissionregistrationv1.IfNeededReinvocationPolicy {
		c.note("reinvocationPolicy: IfNeeded is not carried over: it is not called again after a later Mutator; give it a higher order instead")
	}
	c.convertBackend()
	c.convertMatch()
	return c
}

func (c *conversion) convertBackend() {
	client := c.hook.ClientConfig
	b := &v1alpha1.Backend{
		Protocol: v1alpha1.ProtocolAdmissionReview,
		TLS:      &v1alpha1.BackendTLS{Mode: v1alpha1.TLSServer, CABundle: string(client.CABundle)},
	}
	c.spec.Backend = b
	switch {
	case (client.Service == nil) == (client.URL == nil):
		c.refusal = "its clientConfig needs exactly one of service and url"
	case client.Service != nil:
		c.meta.Namespace = cmp.Or(client.Service.Namespace, c.meta.Namespace)
		b.Service = &v1alpha1.ServiceRef{Name: client.Service.Name, Port: ptr.Deref(client.Service.Port, 443)}
		b.Path = ptr.Deref(client.Service.Path, "")
	default:
		u, err := url.Parse(*client.URL)
		if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" {
			c.refusal = "its url must be https://HOST[:PORT]/PATH"
			return
		}
		b.Address, b.Path = net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "443")), u.EscapedPath()
	}

	// Charts often hold a placeholder that a controller overwrites.
	if !strings.Contains(b.TLS.CABundle, "-----BEGIN") {
		b.TLS.CABundle = ""
	}
	if b.TLS.CABundle == "" && b.Service != nil {
		c.note("it has no caBundle, so only public CAs are trusted: set backend.tls.caBundle, or import the live configuration")
	}
	for _, key := range slices.Sorted(maps.Keys(c.hook.configuration.Annotations)) {
		if strings.Contains(key, "inject-ca") {
			c.note("%s is not carried over: update backend.tls.caBundle whenever that CA changes", key)
		}
	}
}

func (c *conversion) convertMatch() {
	selector := func(s *metav1.LabelSelector) *metav1.LabelSelector {
		if s == nil || len(s.MatchLabels)+len(s.MatchExpressions) == 0 {
			return nil
		}
		return s
	}
	match := &c.spec.Match
	match.NamespaceSelector, match.ObjectSelector = selector(c.hook.NamespaceSelector), selector(c.hook.ObjectSelector)
	var wildcard bool
	for _, r := range c.hook.Rules {
		rule := v1alpha1.Rule{APIGroups: r.APIGroups, APIVersions: r.APIVersions, Resources: r.Resources, Operations: r.Operations}
		if scope := ptr.Deref(r.Scope, admissionregistrationv1.AllScopes); scope != admissionregistrationv1.AllScopes {
			rule.Scope = scope
		}
		match.Rules = append(match.Rules, rule)
		wildcard = wildcard || slices.ContainsFunc(r.Resources, func(s string) bool { return strings.HasPrefix(s, "*") })
	}
	if wildcard {
		c.note("its wildcard no longer covers Secrets, RBAC objects, quotas, limit ranges and network policies, which a rule must name, nor Nodes, Leases and Events")
	}
	authorizer := regexp.MustCompile(`(^|[^\w.'"])authorizer\s*\.`)
	for _, condition := range c.hook.MatchConditions {
		if authorizer.MatchString(condition.Expression) {
			c.note("condition %q is not carried over, since Usher has no authorizer: the webhook will also get the requests that it filtered out", condition.Name)
			continue
		}
		match.Conditions = append(match.Conditions, v1alpha1.MatchCondition(condition))
	}
}

// name picks the webhook's own name where it can. A tenant's names are unique
// across both kinds and all of its namespaces.
func (c *conversion) name(taken map[string]bool) {
	const longest = 63
	for n := 1; c.meta.Name == "" || taken[c.meta.Name]; n++ {
		var suffix string
		if n > 1 {
			suffix = "-" + strconv.Itoa(n)
		}
		name := cmp.Or(c.hook.Name, "webhook")
		c.meta.Name = strings.TrimRight(name[:min(len(name), longest-len(suffix))], "-.") + suffix
	}
	taken[c.meta.Name] = true
	if c.meta.Name != c.hook.Name {
		c.note("it is named %s, since a name must be unique and at most %d characters", c.meta.Name, longest)
	}
}

// neededTenant grants what the conversions need, and nothing else.
func neededTenant(name string, converted []*conversion) *v1alpha1.Tenant {
	t := &v1alpha1.Tenant{TypeMeta: typeOf("Tenant"), ObjectMeta: metav1.ObjectMeta{Name: cmp.Or(name, "imported")}}
	t.Spec.Scope.Cluster = true
	allow := &t.Spec.Allow
	add := func(list *[]string, s string) {
		if s != "" && !slices.Contains(*list, s) {
			*list = append(*list, s)
		}
	}
	var timeout time.Duration
	var validators, rules int32
	for _, c := range converted {
		if c.refusal != "" {
			continue
		}
		validators++
		add(&t.Spec.RegistrationNamespaces, c.meta.Namespace)
		add(&allow.Addresses, c.spec.Backend.Address)
		allow.Mutation = allow.Mutation || c.hook.mutating
		allow.FailClosed = allow.FailClosed || c.spec.FailurePolicy == v1alpha1.FailurePolicyFail
		timeout = max(timeout, c.spec.Timeout.Duration)
		for _, rule := range c.spec.Match.Rules {
			rules++
			for _, resource := range rule.Resources {
				switch resource, _, _ = strings.Cut(resource, "/"); resource {
				case "secrets":
					allow.Secrets = true
				case "roles", "rolebindings", "clusterroles", "clusterrolebindings", "resourcequotas", "limitranges", "networkpolicies":
					add(&allow.Resources, resource)
				}
			}
		}
	}
	// These are the defaults that the Tenant's fields document.
	if timeout > 3*time.Second {
		t.Spec.Limits.Timeout = &metav1.Duration{Duration: timeout}
	}
	if validators > 50 {
		t.Spec.Limits.Validators = &validators
	}
	if rules > 100 {
		t.Spec.Limits.Rules = &rules
	}
	return t
}
