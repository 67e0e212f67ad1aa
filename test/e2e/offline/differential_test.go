package offline

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/usher-gateway/usher/deploy/examples"
	"github.com/usher-gateway/usher/test/harness"
)

func writeInput(t testing.TB, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "input.yaml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func encodeJSON(t testing.TB, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// withLongTimeouts raises a policy's timeouts, so that load cannot decide a verdict.
func withLongTimeouts(t *testing.T, yaml string) string {
	var docs []string
	for _, o := range harness.Objects(t, yaml) {
		switch o.GetKind() {
		case "Tenant":
			_ = unstructured.SetNestedField(o.Object, "20s", "spec", "limits", "timeout")
		case "Validator", "Mutator":
			_ = unstructured.SetNestedField(o.Object, "10s", "spec", "timeout")
		}
		docs = append(docs, encodeJSON(t, o))
	}
	return strings.Join(docs, "\n---\n")
}

// storedPolicy saves the policy as kubectl exports it, status and all.
func storedPolicy(t *testing.T, env *harness.Env) string {
	return writeInput(t, env.Kubectl(t, "get", "tenants,validators,mutators,exemptions,namespaces", "-A", "-o", "yaml").OK(t))
}

// objectVerdict is what a requester can see of a decision.
type objectVerdict struct {
	Allowed            bool
	Denials            []string
	Labels, Containers []string
}

func (v *objectVerdict) describe(object *unstructured.Unstructured) {
	for key, value := range object.GetLabels() {
		if key != "kubernetes.io/metadata.name" {
			v.Labels = append(v.Labels, key+"="+value)
		}
	}
	slices.Sort(v.Labels)
	for _, path := range [][]string{{"spec", "containers"}, {"spec", "template", "spec", "containers"}} {
		containers, _, _ := unstructured.NestedSlice(object.Object, path...)
		for _, c := range containers {
			v.Containers = append(v.Containers, fmt.Sprint(c.(map[string]any)["name"]))
		}
	}
}

// compareVerdicts fails unless usher test and the cluster agree on each object.
func compareVerdicts(t *testing.T, env *harness.Env, objects []*unstructured.Unstructured) []objectVerdict {
	t.Helper()
	var input []string
	for _, o := range objects {
		input = append(input, encodeJSON(t, o))
	}
	result := env.Usher(t, "test", "-o", "json", "--policy", storedPolicy(t, env), writeInput(t, strings.Join(input, "\n")))
	var report struct {
		Objects []struct {
			Result     string
			Mutated    *unstructured.Unstructured
			Validators []struct {
				Name       string
				Blocks     bool
				Violations []struct{ Field string }
			}
		}
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code > 1 || len(report.Objects) != len(objects) {
		t.Fatalf("%v\n%s", err, result)
	}
	verdicts := make([]objectVerdict, len(objects))
	for i, o := range report.Objects {
		want := &verdicts[i]
		for _, v := range o.Validators {
			for _, violation := range v.Violations {
				if v.Blocks {
					want.Denials = append(want.Denials, violation.Field+" ["+v.Name+"]")
				}
			}
		}
		slices.Sort(want.Denials)
		if want.Allowed = o.Result == "allowed"; want.Allowed && o.Mutated != nil {
			want.describe(o.Mutated)
		} else if want.Allowed {
			want.describe(objects[i])
		}

		if objects[i].GetNamespace() == "" && objects[i].GetKind() != "Namespace" {
			objects[i].SetNamespace("default")
		}
		// The API server takes a moment to load new entries and CRDs.
		harness.Eventually(t, func() error {
			answer := env.Try(t, encodeJSON(t, objects[i]))
			got := objectVerdict{Allowed: answer.Err == nil}
			if got.Allowed {
				got.describe(answer.Object)
			} else if answer.Status.Details != nil {
				for _, c := range answer.Status.Details.Causes {
					got.Denials = append(got.Denials, c.Field+" "+regexp.MustCompile(`\[\S+\]$`).FindString(c.Message))
				}
			}
			slices.Sort(got.Denials)
			if diff := cmp.Diff(*want, got); diff != "" {
				return fmt.Errorf("%s\n-usher test +cluster\n%s\n%s", input[i], diff, answer)
			}
			return nil
		})
	}
	return verdicts
}

func TestOfflineVerdictsAreTheClusters(t *testing.T) {
	t.Parallel()
	env := harness.Start(t, harness.Options{})
	env.Apply(t, examples.GameServerCRD)
	clean := func() { env.Kubectl(t, "delete", "validators,mutators", "--all", "-A", "--wait=false").OK(t) }

	t.Run("the examples", func(t *testing.T) {
		defer clean()
		plugin := harness.NewPlugin(t)
		plugin.On("ports", harness.Deny("spec.ports", "too many"))
		var tenants, policies []string
		objects := harness.Objects(t, harness.Pod("games", "legacy-1", "redis")+"\n---\n"+harness.Pod("games", "new", "redis")+`
---
{apiVersion: v1, kind: Pod, metadata: {generateName: eu-, namespace: studio}, spec: {containers: [{name: a, image: registry.example.com/a}]}}`)
		err := filepath.WalkDir(filepath.Join(harness.Root(t), "deploy", "examples"), func(path string, _ os.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".yaml" {
				return err
			}
			text := regexp.MustCompile(`127\.0\.0\.1:900\d`).ReplaceAllString(harness.ReadFile(t, path), plugin.Address)
			switch found := harness.Objects(t, text); found[0].GetKind() {
			case "CustomResourceDefinition":
			case "Tenant", "Namespace":
				tenants = append(tenants, withLongTimeouts(t, text))
			case "Validator", "Mutator", "Exemption":
				policies = append(policies, withLongTimeouts(t, text))
			default:
				objects = append(objects, found...)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		env.ApplyReady(t, strings.Join(tenants, "\n---\n"))
		seen := map[bool]int{}
		for _, policy := range policies {
			env.ApplyReady(t, policy)
			for _, v := range compareVerdicts(t, env, objects) {
				seen[v.Allowed]++
			}
		}
		if seen[true] == 0 || seen[false] == 0 {
			t.Errorf("want both results, got %v", seen)
		}
	})

	t.Run("an imported webhook", func(t *testing.T) {
		defer clean()
		webhook := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var review admissionv1.AdmissionReview
			_ = json.NewDecoder(r.Body).Decode(&review)
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: review.Request.Name != "bad"}
			if r.URL.Path == "/mutate" {
				review.Response.Allowed, review.Response.PatchType = true, new(admissionv1.PatchTypeJSONPatch)
				review.Response.Patch = []byte(`[{"op":"add","path":"/data","value":{"seen":"yes"}}]`)
			} else if !review.Response.Allowed {
				review.Response.Result = &metav1.Status{Message: "the old webhook says no"}
			}
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(review)
		}))
		defer webhook.Close()
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: webhook.Certificate().Raw})
		configuration := func(kind, path string) string {
			return fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: old}, webhooks: [{
				name: old.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %s},
				namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: default}},
				rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]}]}`, kind, webhook.URL+path, encodeJSON(t, ca))
		}
		old := strings.ReplaceAll(configuration("ValidatingWebhookConfiguration", "/validate")+"\n---\n"+configuration("MutatingWebhookConfiguration", "/mutate"), "\n\t\t\t\t", " ")
		env.Apply(t, old+"\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: hooks}}")
		live := env.Kubectl(t, "get", "validatingwebhookconfiguration/old", "mutatingwebhookconfiguration/old", "-o", "yaml").OK(t)
		env.Delete(t, old)

		env.ApplyReady(t, env.Usher(t, "import", "--tenant", "hooks", "-n", "hooks", writeInput(t, live)).OK(t))
		env.WaitDenied(t, harness.ConfigMap("default", "bad"), "the old webhook says no", "[hooks/old.example.com]")
		env.WaitAllowed(t, harness.ConfigMap("hooks", "bad"))
		harness.Eventually(t, func() error {
			return harness.Lacks(encodeJSON(t, env.WaitAllowed(t, harness.ConfigMap("default", "good")).Object), `"seen":"yes"`)
		})
	})

	t.Run("the outside inputs", func(t *testing.T) {
		inputs := filepath.Join(harness.Root(t), "..", "shared", "inputs")
		if _, err := os.Stat(inputs); err != nil {
			t.Skip("the outside inputs are not here")
		}
		env.Apply(t, harness.ReadFile(t, filepath.Join(inputs, "agones", "crds.yaml")))
		policies := []string{`{apiVersion: v1, kind: Namespace, metadata: {name: policy}}`,
			`{apiVersion: usher.dev/v1alpha1, kind: Tenant, metadata: {name: outside}, spec: {registrationNamespaces: [policy], scope: {cluster: true}}}`}
		var cases [][]string
		var objects []*unstructured.Unstructured
		for _, row := range strings.Split(strings.TrimSpace(harness.ReadFile(t, filepath.Join(inputs, "cases.tsv"))), "\n")[1:] {
			c := strings.Split(row, "\t")
			cases, objects = append(cases, c), append(objects, harness.Object(t, harness.ReadFile(t, filepath.Join(inputs, c[1]))))
			if policy := harness.ReadFile(t, filepath.Join(inputs, c[0])); !slices.Contains(policies, policy) {
				policies = append(policies, policy)
			}
		}
		// All of the policies apply at once, and each case reads its own among the denials.
		env.ApplyReady(t, withLongTimeouts(t, strings.Join(policies, "\n---\n")))
		for i, v := range compareVerdicts(t, env, objects) {
			name := harness.Object(t, harness.ReadFile(t, filepath.Join(inputs, cases[i][0]))).GetName()
			if denies := strings.Contains(strings.Join(v.Denials, ""), "[outside/"+name+"]"); denies != (cases[i][2] == "deny") {
				t.Errorf("%v: denials are %v", cases[i], v.Denials)
			}
		}
	})
}
