package simulate

import (
	"encoding/base64"
	"encoding/json"
	"maps"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/usher-gateway/usher/gateway/internal/decision"
	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/review"
)

// stored returns d as admission sees it, but without the server's defaults.
func (a *apiServer) stored(d *manifest.Document) []byte {
	object := d.Object.DeepCopy()
	object.SetNamespace(a.namespaceOf(d))
	dropNulls(object.Object)
	if d.IsNamespace() && object.GetName() != "" {
		object.SetLabels(NamespaceLabels(object.GetName(), object.GetLabels()))
	}
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Secret" {
		plain, _, _ := unstructured.NestedStringMap(object.Object, "stringData")
		for key, value := range plain {
			// Document.Check has seen that data is a mapping.
			_ = unstructured.SetNestedField(object.Object, base64.StdEncoding.EncodeToString([]byte(value)), "data", key)
		}
		delete(object.Object, "stringData")
	}
	raw, _ := json.Marshal(object.Object) // It came from JSON.
	return raw
}

// dropNulls removes keys with no value, which templates leave behind and which
// never get past kubectl apply and the API server's decoding.
func dropNulls(value any) {
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			if dropNulls(item); item == nil {
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
}

// scale returns the Scale object that a request to d's scale subresource holds.
func (a *apiServer) scale(d *manifest.Document) []byte {
	replicas, found, _ := unstructured.NestedInt64(d.Object.Object, "spec", "replicas")
	if !found {
		replicas = 1
	}
	raw, _ := json.Marshal(map[string]any{ // Plain values always marshal.
		"apiVersion": "autoscaling/v1", "kind": "Scale",
		"metadata": map[string]any{"name": d.Object.GetName(), "namespace": a.namespaceOf(d)},
		"spec":     map[string]any{"replicas": replicas},
	})
	return raw
}

// afterMutation returns the request as validators get it: with the mutated
// object, and with a name if the object has only a generateName.
func afterMutation(mutation *decision.Report) *review.Review {
	r := mutation.Review
	if len(mutation.Decision.Patch) > 0 {
		r = r.WithObject(mutation.Object)
	}
	var object unstructured.Unstructured
	if r.Name != "" || r.Operation != admissionv1.Create || object.UnmarshalJSON(r.Object.Raw) != nil || object.GetGenerateName() == "" {
		return r
	}
	object.SetName(manifest.GeneratedName(object.GetGenerateName()))
	if r.IsNamespace() {
		object.SetLabels(NamespaceLabels(object.GetName(), object.GetLabels()))
	}
	raw, _ := object.MarshalJSON() // It came from JSON.
	r = r.WithObject(raw)
	r.Name = object.GetName()
	return r
}

// NamespaceLabels merges sets of labels, the later winning, and adds the name
// label that the API server gives every namespace.
func NamespaceLabels(namespace string, sets ...map[string]string) map[string]string {
	labels := map[string]string{}
	for _, set := range sets {
		maps.Copy(labels, set)
	}
	labels[corev1.LabelMetadataName] = namespace
	return labels
}
