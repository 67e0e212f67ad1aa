package review

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
)

// OnlyRemovesFinalizers says whether the review is an update of an object that
// is being deleted, takes at least one finalizer away, and changes nothing else.
func (r *Review) OnlyRemovesFinalizers() bool {
	// Searching the bytes first avoids decoding nearly every update.
	if r.Operation != admissionv1.Update || !bytes.Contains(r.OldObject.Raw, []byte(`"deletionTimestamp"`)) {
		return false
	}
	if meta := r.OldMeta(); meta == nil || meta.DeletionTimestamp == "" {
		return false
	}
	object, err := r.Value()
	old, oldErr := r.OldValue()
	if err != nil || oldErr != nil || object == nil {
		return false
	}
	object, kept := r.splitFinalizers(object)
	old, had := r.splitFinalizers(old)
	added := slices.ContainsFunc(kept, func(name string) bool { return !slices.Contains(had, name) })
	return len(kept) < len(had) && !added && reflect.DeepEqual(object, old)
}

// splitFinalizers returns an object's finalizers, and the rest of it without
// the bookkeeping that the API server changes by itself.
func (r *Review) splitFinalizers(object map[string]any) (rest map[string]any, finalizers []string) {
	rest = maps.Clone(object)
	take := func(section string, drop ...string) {
		fields, _ := rest[section].(map[string]any)
		list, _ := fields["finalizers"].([]any)
		for _, item := range list {
			name, _ := item.(string)
			finalizers = append(finalizers, section+"/"+name)
		}
		fields = maps.Clone(fields)
		for _, key := range append(drop, "finalizers") {
			delete(fields, key)
		}
		rest[section] = fields
	}
	take("metadata", "managedFields", "resourceVersion", "generation")
	if r.IsNamespace() {
		take("spec")
	}
	return rest, finalizers
}
