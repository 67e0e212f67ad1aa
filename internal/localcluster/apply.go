package localcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/usher-gateway/usher/deploy"
)

// Namespace and ServiceAccount are the gateway's, as the shipped roles name them.
const (
	Namespace      = "usher-system"
	ServiceAccount = "usher"
)

// NewApplier returns a client for manifests of any kind, which it finds by discovery.
func NewApplier(config *rest.Config) (client.Client, error) {
	c, err := client.New(config, client.Options{})
	if err != nil {
		return nil, fmt.Errorf("connecting to the API server: %w", err)
	}
	return c, nil
}

// Decode reads YAML or JSON documents, and skips the empty ones.
func Decode(text []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for {
		var document runtime.RawExtension
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("document %d: %w", len(objects)+1, err)
		}
		if len(document.Raw) == 0 {
			continue
		}
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, fmt.Errorf("document %d: %w", len(objects)+1, err)
		}
		objects = append(objects, object)
	}
}

// ApplyFiles applies every file of a file system, by name.
func ApplyFiles(ctx context.Context, c client.Client, files fs.FS) error {
	var objects []*unstructured.Unstructured
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		decoded, err := Decode(text)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		objects = append(objects, decoded...)
		return nil
	})
	if err != nil {
		return err
	}
	return Apply(ctx, c, objects...)
}

// ApplyRoles creates Namespace with the gateway's service account, and the
// shipped roles.
func ApplyRoles(ctx context.Context, c client.Client) error {
	home := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	home.SetName(Namespace)
	if err := Apply(ctx, c, home); err != nil {
		return err
	}
	return ApplyFiles(ctx, c, deploy.Roles)
}

// Apply applies objects on the server, in order, and refuses unknown fields. It
// returns once the CRDs among them are served.
func Apply(ctx context.Context, c client.Client, objects ...*unstructured.Unstructured) error {
	c = client.WithFieldValidation(c, metav1.FieldValidationStrict)
	var pending []*unstructured.Unstructured
	for _, object := range objects {
		isCRD := object.GetKind() == "CustomResourceDefinition"
		if !isCRD {
			if err := waitServed(ctx, c, pending); err != nil {
				return err
			}
			pending = nil
		}
		configuration := client.ApplyConfigurationFromUnstructured(object)
		if err := c.Apply(ctx, configuration, client.FieldOwner("usher-local"), client.ForceOwnership); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if isCRD {
			pending = append(pending, object)
		}
	}
	return waitServed(ctx, c, pending)
}

func waitServed(ctx context.Context, c client.Client, crds []*unstructured.Unstructured) error {
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		err := wait.PollUntilContextTimeout(ctx, pollInterval, time.Minute, true, func(context.Context) (bool, error) {
			_, err := c.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
			if meta.IsNoMatchError(err) {
				return false, nil
			}
			return true, err
		})
		if err != nil {
			return fmt.Errorf("waiting for the API server to serve %s: %w", crd.GetName(), err)
		}
	}
	return nil
}
