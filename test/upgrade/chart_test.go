package upgrade

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// testChart keeps the effect of each values file: what it adds to the default
// rendering, and the objects that it removes.
func testChart(t *testing.T, r *release) {
	chart := filepath.Join(harness.Root(t), "deploy", "chart")
	defaultObjects, defaultFields := render(t, chart)
	var set []string
	for _, path := range glob(t, r.given("chart/*.yaml")) {
		objects, fields := render(t, chart, "--values", path)
		effect := slices.DeleteFunc(fields, func(field string) bool { return slices.Contains(defaultFields, field) })
		for _, object := range defaultObjects {
			if !slices.Contains(objects, object) {
				effect = append(effect, object+" is left out")
			}
		}
		r.keepsLines(t, "chart/"+strings.TrimSuffix(filepath.Base(path), ".yaml")+".txt", effect)
		set = append(set, valueNames(t, path)...)
	}
	if r.capturing {
		for _, name := range valueNames(t, filepath.Join(chart, "values.yaml")) {
			if !slices.ContainsFunc(set, func(s string) bool { return strings.HasPrefix(s, name) }) {
				t.Errorf("no file in given/chart sets %s", name)
			}
		}
	}
}

// render returns the names of the chart's objects, and their fields as lines.
func render(t *testing.T, chart string, args ...string) (objects, fields []string) {
	args = append([]string{"template", "usher", chart, "--namespace", harness.Namespace, "--is-upgrade"}, args...)
	for _, object := range harness.Objects(t, harness.Run(t, exec.Command(harness.Tool(t, "helm"), args...)).OK(t)) {
		objects = append(objects, nameOf(object))
		switch object.GetKind() {
		case "CustomResourceDefinition", "PrometheusRule", "ConfigMap":
			// Schemas, alerts and dashboards change with a release, and with no value.
			object.Object = map[string]any{"kind": object.GetKind(), "metadata": object.Object["metadata"]}
		}
		leaves("", object.Object, func(path string, value any) {
			if !strings.HasSuffix(path, "app.kubernetes.io/version") {
				fields = append(fields, fmt.Sprintf("%s %s: %v", nameOf(object), path, value))
			}
		})
	}
	return objects, fields
}

func valueNames(t *testing.T, path string) (names []string) {
	var values any
	readYAML(t, path, &values)
	leaves("", values, func(path string, _ any) { names = append(names, path+".") })
	return names
}

// leaves visits all that has no parts. Paths have no indexes, so that a list may gain items.
func leaves(path string, value any, visit func(path string, value any)) {
	if fields, _ := value.(map[string]any); len(fields) > 0 {
		for key, field := range fields {
			leaves(path+"."+key, field, visit)
		}
	} else if items, _ := value.([]any); len(items) > 0 {
		for _, item := range items {
			leaves(path, item, visit)
		}
	} else {
		visit(path, value)
	}
}
