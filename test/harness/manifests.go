package harness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/usher-gateway/usher/internal/localcluster"
)

// Objects decodes YAML documents.
func Objects(t testing.TB, yaml string) []*unstructured.Unstructured {
	t.Helper()
	objects, err := localcluster.Decode([]byte(Dedent(yaml)))
	if err != nil {
		t.Fatalf("%v in:\n%.2000s", err, yaml)
	}
	return objects
}

// Object decodes one YAML document.
func Object(t testing.TB, yaml string) *unstructured.Unstructured {
	t.Helper()
	objects := Objects(t, yaml)
	if len(objects) != 1 {
		t.Fatalf("want one object, got %d in:\n%.2000s", len(objects), yaml)
	}
	return objects[0]
}

// Dedent removes the first line's indentation from every line, so that YAML can
// follow the indentation of the Go around it. Deeper tabs become two spaces.
func Dedent(text string) string {
	lines := strings.Split(strings.Trim(text, "\n"), "\n")
	indent := lines[0][:len(lines[0])-len(strings.TrimLeft(lines[0], " \t"))]
	for i, line := range lines {
		line = strings.TrimPrefix(line, indent)
		rest := strings.TrimLeft(line, "\t")
		lines[i] = strings.Repeat("  ", len(line)-len(rest)) + rest
	}
	return strings.Join(lines, "\n") + "\n"
}

// Match returns a one-line `match` for a resource, such as "configmaps",
// "deployments/scale.apps" or "*.*". With no operations it covers all.
func Match(resource string, operations ...string) string {
	resource, group, _ := strings.Cut(resource, ".")
	list, _ := json.Marshal(operations) // Strings always encode.
	return fmt.Sprintf(`{rules: [{apiGroups: [%q], apiVersions: ["*"], resources: [%q], operations: %s}]}`,
		group, resource, cmp.Or(strings.TrimPrefix(string(list), "null"), `["*"]`))
}

// ConfigMap returns an empty ConfigMap as one line of YAML.
func ConfigMap(namespace, name string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %q, name: %q}}", namespace, name)
}

// Pod returns a Pod with one container, named main, as one line of YAML.
func Pod(namespace, name, image string) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {namespace: %q, name: %q}, spec: {containers: [{name: main, image: %q}]}}",
		namespace, name, image)
}
