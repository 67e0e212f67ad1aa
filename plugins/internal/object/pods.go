package object

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Pod is a pod, or a template of one, within an object.
type Pod struct {
	// Field is the path of the pod's spec.
	Field string
	Spec  map[string]any
	// Metadata is what stands beside the spec, if anything.
	Metadata any
}

// MetadataField is the path of the pod's metadata.
func (p Pod) MetadataField() string {
	return p.Field[:strings.LastIndex(p.Field, ".")+1] + "metadata"
}

// specPaths says where a kind keeps its pod. For a kind that it does not know,
// it gives the usual places as guesses.
func specPaths(kind *pluginv1.GroupVersionKind) (paths []fieldpath.Path, known bool) {
	var (
		workload = fieldpath.Path{"spec", "template", "spec"}
		cronJob  = fieldpath.Path{"spec", "jobTemplate", "spec", "template", "spec"}
		fleet    = fieldpath.Path{"spec", "template", "spec", "template", "spec"}
	)
	switch kind.GetGroup() + "/" + kind.GetKind() {
	case "/Pod":
		return []fieldpath.Path{{"spec"}}, true
	case "/PodTemplate":
		return []fieldpath.Path{{"template", "spec"}}, true
	case "/ReplicationController", "apps/Deployment", "apps/ReplicaSet", "apps/StatefulSet", "apps/DaemonSet",
		"batch/Job", "agones.dev/GameServer":
		return []fieldpath.Path{workload}, true
	case "batch/CronJob":
		return []fieldpath.Path{cronJob}, true
	case "agones.dev/Fleet", "agones.dev/GameServerSet":
		return []fieldpath.Path{fleet}, true
	}
	return []fieldpath.Path{workload, cronJob, fleet}, false
}

// Pods finds the pod specs of an object: where its kind keeps them, and at the extra
// paths. A spec of the wrong shape is an error, unless its path was only a guess.
func Pods(kind *pluginv1.GroupVersionKind, root map[string]any, extra []fieldpath.Path) ([]Pod, error) {
	usual, known := specPaths(kind)
	var pods []Pod
	seen := map[string]bool{}
	for i, path := range slices.Concat(usual, extra) {
		guess := !known && i < len(usual)
		matches, err := path.Find(root)
		if err != nil && !guess {
			return nil, Unreadable(kind, err)
		}
		for _, m := range matches {
			spec, ok := m.Value.(map[string]any)
			switch {
			case guess && spec["containers"] == nil && spec["initContainers"] == nil:
			case !ok:
				return nil, Unreadable(kind, fmt.Errorf("%s is not a pod spec", m.Field))
			case !seen[m.Field]:
				seen[m.Field] = true
				pods = append(pods, Pod{Field: m.Field, Spec: spec, Metadata: m.Parent["metadata"]})
			}
		}
	}
	return pods, nil
}

// Unreadable is the error for an object that has the wrong shape.
func Unreadable(kind *pluginv1.GroupVersionKind, cause error) error {
	return fmt.Errorf("cannot read the %s: %w", kind.GetKind(), cause)
}

// Convert reads the decoded JSON found at field as a T.
func Convert[T any](value any, field string) (*T, error) {
	out := new(T)
	data, err := json.Marshal(value)
	if err == nil {
		err = kjson.UnmarshalCaseSensitivePreserveInts(data, out)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", field, err)
	}
	return out, nil
}
