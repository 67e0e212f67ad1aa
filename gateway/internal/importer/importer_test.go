package importer

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
)

const (
	podRules = `rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}]`
	atURL    = `clientConfig: {url: "https://hooks.example.com/check"}`
)

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte("{"+text+"}"), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func convert(webhooks ...Webhook) Result {
	return Convert(webhooks, Options{Namespace: "hooks", Mode: v1alpha1.ModeWarn, SchemaFaults: func(runtime.Object) string { return "" }})
}

func TestTheAPIServersDefaultsAreSpelledOut(t *testing.T) {
	result := convert(decode[Webhook](t, "name: a, "+atURL+", "+podRules))
	want := decode[*v1alpha1.Validator](t, `apiVersion: usher.dev/v1alpha1, kind: Validator, metadata: {name: a, namespace: hooks},
 spec: {mode: Warn, failurePolicy: Fail, timeout: 10s, match: {`+podRules+`},
 backend: {address: "hooks.example.com:443", path: /check, protocol: AdmissionReview, tls: {mode: Server}}}`)
	if c := result.Conversions[0]; c.Refusal != "" || len(c.Notes) > 0 || !cmp.Equal(runtime.Object(want), c.Object) {
		t.Errorf("refusal %q, notes %q\n%s", c.Refusal, c.Notes, cmp.Diff(runtime.Object(want), c.Object))
	}
}

func TestAWebhookWithNoEquivalentIsRefusedAndGetsNoGrant(t *testing.T) {
	for fields, want := range map[string]string{
		atURL:    "it has no rules",
		podRules: "exactly one of service and url",
		podRules + `, clientConfig: {url: "http://a"}`:                              "its url must be https://",
		podRules + ", " + atURL + ", sideEffects: Some":                             "it has sideEffects: Some",
		podRules + ", " + atURL + ", admissionReviewVersions: [v1beta1]":            "does not accept AdmissionReview v1",
		podRules + ", " + atURL + `, matchConditions: [{name: a, expression: "1"}]`: "must evaluate to bool",
	} {
		result := convert(decode[Webhook](t, "name: a, "+fields))
		if got := result.Conversions[0].Refusal; !strings.Contains(got, want) || !cmp.Equal(result.Tenant.Spec.Allow, v1alpha1.Grants{}) {
			t.Errorf("%s\n got %q and %+v\nwant %q and no grant", fields, got, result.Tenant.Spec.Allow, want)
		}
	}
	refuse := Options{SchemaFaults: func(runtime.Object) string { return "too long" }}
	if got := Convert([]Webhook{decode[Webhook](t, atURL+", "+podRules)}, refuse).Conversions[0].Refusal; got != "too long" {
		t.Errorf("a fault of the schema gave %q", got)
	}
}

func TestMutatorsKeepTheirOrderAndGetUniqueNames(t *testing.T) {
	hook := func(configuration string) Webhook {
		return decode[Webhook](t, "name: "+strings.Repeat("x", 70)+", mutating: true, configuration: {name: "+configuration+"}, "+atURL+", "+podRules)
	}
	for i, c := range convert(hook("b"), hook("a")).Conversions {
		m := c.Object.(*v1alpha1.Mutator)
		name := []string{strings.Repeat("x", 63), strings.Repeat("x", 61) + "-2"}[i]
		if c.Webhook.Configuration.Name != []string{"a", "b"}[i] || m.Spec.Order != []int32{10, 20}[i] || m.Name != name ||
			!slices.Contains(c.Notes, "it is named "+name+", since a name must be unique and at most 63 characters") {
			t.Errorf("%d: %s of %s has order %d and notes %q", i, m.Name, c.Webhook.Configuration.Name, m.Spec.Order, c.Notes)
		}
	}
}

func TestTheTenantGrantsWhatIsNeededAndNoMore(t *testing.T) {
	result := convert(decode[Webhook](t, `name: a, failurePolicy: Ignore, timeoutSeconds: 30, clientConfig: {service: {namespace: widgets, name: hook}},
 rules: [{apiGroups: [""], apiVersions: [v1], resources: [pods, secrets, resourcequotas/status], operations: [UPDATE]}]`))
	want := decode[v1alpha1.TenantSpec](t, `scope: {cluster: true}, registrationNamespaces: [widgets],
 allow: {secrets: true, resources: [resourcequotas]}, limits: {timeout: 29s}`)
	if diff := cmp.Diff(want, result.Tenant.Spec); diff != "" || result.Tenant.Name != "imported" {
		t.Errorf("Tenant %s: %s", result.Tenant.Name, diff)
	}
}
