// Package patch applies mutators' JSON Patches and folds a chain of them into
// one. It is pure: no network, clock or Kubernetes client.
package patch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/wI2L/jsondiff"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// Limits on one patch. The API server stores no object above 3 MiB.
const (
	MaxBytes      = 3 << 20
	MaxOperations = 1000
	maxPaths      = 10
)

// Apply returns the patched object and, as JSON Pointers, the first places in
// which it differs. A patch that changes nothing gives the object and no paths.
// Unknown fields and large integers survive.
func Apply(object, patch []byte) (patched []byte, paths []string, err error) {
	operations, err := decode(patch)
	if err != nil || len(operations) == 0 {
		return object, nil, err
	}
	if object == nil {
		return nil, nil, errors.New("the request has no object to patch")
	}
	if err := affordable(operations, len(object)+len(patch)); err != nil {
		return nil, nil, fmt.Errorf("the patch does not apply: %w", err)
	}
	if patched, err = apply(operations, object); err != nil {
		return nil, nil, fmt.Errorf("the patch does not apply: %w", err)
	}
	if len(patched) > len(object)+MaxBytes {
		return nil, nil, fmt.Errorf("the patch adds more than %d bytes", MaxBytes)
	}
	if err := sameIdentity(object, patched); err != nil {
		return nil, nil, err
	}
	changes, err := diff(object, patched)
	if err != nil || len(changes) == 0 {
		return object, nil, err
	}
	for _, change := range changes {
		if !slices.Contains(paths, change.Path) {
			paths = append(paths, change.Path)
		}
		if len(paths) == maxPaths {
			break
		}
	}
	return patched, paths, nil
}

// Diff returns one patch from before to after, or nil if they are equal. It is
// computed afresh, so the API server never gets an operation that its own
// patch library might read differently.
func Diff(before, after []byte) ([]byte, error) {
	changes, err := diff(before, after)
	if err != nil || len(changes) == 0 {
		return nil, err
	}
	return json.Marshal(changes)
}

func decode(patch []byte) (jsonpatch.Patch, error) {
	if len(bytes.TrimSpace(patch)) == 0 {
		return nil, nil
	}
	if len(patch) > MaxBytes {
		return nil, fmt.Errorf("the patch has %d bytes, above the limit of %d", len(patch), MaxBytes)
	}
	operations, err := jsonpatch.DecodePatch(patch)
	if err != nil {
		return nil, fmt.Errorf("the patch is not a JSON Patch (RFC 6902): %w", err)
	}
	if len(operations) > MaxOperations {
		return nil, fmt.Errorf("the patch has %d operations, above the limit of %d", len(operations), MaxOperations)
	}
	return operations, nil
}

func apply(operations jsonpatch.Patch, object []byte) (patched []byte, err error) {
	// The library panics on some patches that put null where a container was.
	defer func() {
		if recover() != nil {
			err = errors.New("an operation addresses a value that is not there")
		}
	}()
	options := jsonpatch.NewApplyOptions()
	options.AccumulatedCopySizeLimit = MaxBytes
	options.EscapeHTML = false
	return operations.ApplyWithOptions(object, options)
}

type identity struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
		// Read only for their types: later mutators are selected by them.
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"metadata"`
}

func sameIdentity(before, after []byte) error {
	var was, is identity
	// The mutator answers only for what it did to the object.
	_ = kjson.Unmarshal(before, &was)
	if !bytes.HasPrefix(after, []byte("{")) {
		return errors.New("the patch replaces the object with something that is not one")
	}
	if err := kjson.Unmarshal(after, &is); err != nil {
		return fmt.Errorf("the patch breaks the object's metadata: %w", err)
	}
	for _, field := range []struct{ name, was, is string }{
		{"apiVersion", was.APIVersion, is.APIVersion},
		{"kind", was.Kind, is.Kind},
		{"metadata.name", was.Metadata.Name, is.Metadata.Name},
		{"metadata.namespace", was.Metadata.Namespace, is.Metadata.Namespace},
	} {
		if field.was != field.is {
			return fmt.Errorf("the patch changes %s, which a mutator must leave alone", field.name)
		}
	}
	return nil
}

func diff(before, after []byte) (jsondiff.Patch, error) {
	changes, err := jsondiff.CompareJSON(before, after, jsondiff.UnmarshalFunc(func(data []byte, into any) error {
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		return decoder.Decode(into)
	}))
	if err != nil {
		return nil, fmt.Errorf("comparing the patched object: %w", err)
	}
	return changes, nil
}
