package manifest

import (
	"strings"
	"testing"

	"github.com/usher-gateway/usher/gateway/api/v1alpha1"
	"github.com/usher-gateway/usher/gateway/internal/policy"
)

const validator = `apiVersion: usher.dev/v1alpha1
kind: Validator
metadata: {name: v}
spec:
  check: naming
  match:
    rules:
    - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
`

func TestPolicyIsRefusedAsAClusterWouldRefuseIt(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(validator, from, to, 1) }
	for text, want := range map[string]string{
		validator + "  failurPolicy: Fail\n":        `f.yaml:9: Validator v: unknown field "spec.failurPolicy"; the fields here are backend, check,`,
		edit("operations", "Operations"):            `f.yaml:8: Validator v: unknown field "spec.match.rules[0].Operations"; the fields here are apiGroups,`,
		edit("name: v", "name: v, namspace: a"):     `f.yaml:3: Validator v: unknown field "metadata.namspace"`,
		validator + "  mode: enforce\n":             `f.yaml:9: Validator v: spec.mode: Unsupported value: "enforce"`,
		validator + "  timeout: 1 second\n":         `f.yaml:9: Validator v: spec.timeout: Invalid value: "1 second": must be a duration`,
		validator + "  check: images\n":             `f.yaml:9: Validator v: "check" is already set on line 5`,
		validator + "  backend: {}\n":               "set exactly one of service and address",
		edit("[pods]", "[Pods]"):                    "f.yaml:8: Validator v: spec.match.rules[0].resources[0]",
		edit("name: v", "name: Not_A_Name"):         "f.yaml:3: Validator Not_A_Name: metadata.name",
		edit("{name: v}", "{}"):                     "name or generateName is required",
		edit("usher.dev/v1alpha1", "usher.dev/v1"):  "f.yaml:1: Validator v: apiVersion must be usher.dev/v1alpha1",
		edit("usher.dev/", "usher.io/"):             "apiVersion must be usher.dev/v1alpha1",
		edit("usher.dev/", "ushr.dev/"):             "apiVersion must be usher.dev/v1alpha1",
		edit("kind: Validator", "kind: Validater"):  `f.yaml:2: unknown kind "Validater"`,
		validator + "---\n" + edit("naming", "cel"): "f.yaml:10: Validator v is already defined, differently, at f.yaml:1",
		strings.Split(validator, "spec")[0]:         "spec: Required value",
	} {
		_, err := LoadPolicy(t.Context(), mustParse(t, text), "default")
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
}

func TestWithoutATenantEverythingIsGranted(t *testing.T) {
	text := strings.Replace(validator, "[pods]", "[secrets, resourcequotas]", 1) + `  failurePolicy: Fail
  timeout: 29s
  backend: {address: "127.0.0.1:1", tls: {mode: Plaintext}}
status: {acceptedSpec: {forged: true}}
---
` + strings.NewReplacer("Validator", "Mutator", "name: v", "name: m, namespace: other").Replace(validator) + "---\n" + cleanYAML
	p, err := LoadPolicy(t.Context(), mustParse(t, text), "team")
	if err != nil {
		t.Fatal(err)
	}
	v := p.Config.Registrations[0]
	if v.Namespace != "team" || v.Spec.Mode != v1alpha1.ModeEnforce || v.Spec.Backend.Protocol != v1alpha1.ProtocolGRPC || v.Status.AcceptedSpec != nil {
		t.Errorf("not as a cluster stores it: %+v", v)
	}
	if len(p.Others) != 1 || p.Source("Mutator", "other", "m").Line != 14 {
		t.Errorf("others: %v; source: %v", p.Others, p.Source("Mutator", "other", "m"))
	}
	snapshot := policy.NewCompiler().Compile(p.Config)
	if len(snapshot.Registrations) != 2 {
		t.Fatalf("got %d registrations", len(snapshot.Registrations))
	}
	for _, r := range snapshot.Registrations {
		if !r.Accepted() {
			t.Errorf("%s: %s: %s", r.Name, r.Reason, r.Message)
		}
	}
}
