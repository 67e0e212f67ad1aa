package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// padding is the annotation that makes a review large.
const padding = "usher.dev/padding"

// sample is an object to send to a plugin.
type sample struct{ object *unstructured.Unstructured }

// loadSamples returns the one object in a file, or with no file the built-in ones.
func loadSamples(file string) ([]sample, error) {
	if file == "" {
		pod := map[string]any{"containers": []any{map[string]any{"name": "app", "image": "registry.example.com/app:1"}}}
		return []sample{
			newSample("v1", "Pod", "spec", pod),
			newSample("apps/v1", "Deployment", "spec", map[string]any{"replicas": int64(1), "template": map[string]any{"spec": pod}}),
			newSample("v1", "ConfigMap", "data", map[string]any{"key": "value"}),
		}, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	s, err := readSample(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return []sample{s}, nil
}

func newSample(apiVersion, kind, field string, value map[string]any) sample {
	return sample{&unstructured.Unstructured{Object: map[string]any{
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": "verify", "namespace": "default"}, field: value,
	}}}
}

func readSample(data []byte) (sample, error) {
	var documents []json.RawMessage
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))), 4096)
	for {
		var document json.RawMessage
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return sample{}, err
		}
		if len(document) > 0 && string(document) != "null" {
			documents = append(documents, document)
		}
	}
	object := &unstructured.Unstructured{}
	if len(documents) != 1 || object.UnmarshalJSON(documents[0]) != nil || object.GetAPIVersion() == "" {
		return sample{}, errors.New("must hold exactly one object, with an apiVersion and a kind")
	}
	return sample{object}, nil
}

// create is the review of a dry-run CREATE.
func (s sample) create() *pluginv1.Review {
	gvk := s.object.GroupVersionKind()
	gvr, _ := meta.UnsafeGuessKindToResource(gvk)
	kind := &pluginv1.GroupVersionKind{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}
	resource := &pluginv1.GroupVersionResource{Group: gvr.Group, Version: gvr.Version, Resource: gvr.Resource}
	object, _ := json.Marshal(s.object.Object) // It holds only JSON values.
	return &pluginv1.Review{
		Uid: "usher-plugin-verify", Operation: pluginv1.Operation_OPERATION_CREATE, DryRun: true,
		Kind: kind, Resource: resource, RequestKind: kind, RequestResource: resource,
		Name: s.object.GetName(), Namespace: s.object.GetNamespace(),
		User: &pluginv1.UserInfo{Username: "usher-plugin-verify"}, Object: object,
	}
}

// collectionDelete has neither an object nor a name.
func (s sample) collectionDelete() *pluginv1.Review {
	r := s.create()
	r.Operation, r.Name, r.Object, r.OldObject = pluginv1.Operation_OPERATION_DELETE, "", nil, r.GetObject()
	return r
}

// largeUpdate has two objects of the size that etcd takes.
func (s sample) largeUpdate() *pluginv1.Review {
	large := sample{s.object.DeepCopy()}
	large.object.SetAnnotations(map[string]string{padding: strings.Repeat("x", 1536<<10)})
	r := large.create()
	r.Operation, r.OldObject = pluginv1.Operation_OPERATION_UPDATE, r.GetObject()
	return r
}

// largest comes close to the largest message that a plugin must accept. Its
// bulk is outside the object, so that it tries the transport alone.
func (s sample) largest() *pluginv1.Review {
	const headroom = 256 << 10
	r := s.create()
	r.NamespaceAnnotations = map[string]string{padding: strings.Repeat("x", max(0, pluginv1.MaxMessageBytes-headroom-len(r.GetObject())))}
	return r
}
