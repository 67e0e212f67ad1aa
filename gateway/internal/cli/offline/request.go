package offline

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/usher-gateway/usher/gateway/internal/manifest"
	"github.com/usher-gateway/usher/gateway/internal/review"
)

// circumstances are the parts of a request that a manifest does not hold. They
// come from flags, or from a suite's case.
type circumstances struct {
	// Operation is empty to act as kubectl apply: an update if there is an old
	// object, and otherwise a create.
	Operation       string            `json:"operation,omitempty"`
	Subresource     string            `json:"subresource,omitempty"`
	Namespace       string            `json:"namespace,omitempty"`
	NamespaceLabels map[string]string `json:"namespaceLabels,omitempty"`
	User            string            `json:"user,omitempty"`
	Groups          []string          `json:"groups,omitempty"`
}

// apiServer does to manifests what an API server does before admission.
type apiServer struct {
	circumstances
	resources  *manifest.Resources
	namespaces map[string]*unstructured.Unstructured
	old        map[string]*manifest.Document
}

// newAPIServer learns of namespaces and custom kinds from known. The last of a
// name counts.
func newAPIServer(c circumstances, p *manifest.Policy, known, old []*manifest.Document) *apiServer {
	a := &apiServer{
		circumstances: c, resources: manifest.NewResources(known, p.Rules()),
		namespaces: namespacesOf(known), old: map[string]*manifest.Document{},
	}
	for _, d := range old {
		a.old[a.key(d)] = d
	}
	return a
}

func namespacesOf(docs []*manifest.Document) map[string]*unstructured.Unstructured {
	namespaces := map[string]*unstructured.Unstructured{}
	for _, d := range docs {
		if d.IsNamespace() {
			namespaces[d.Object.GetName()] = d.Object
		}
	}
	return namespaces
}

func (a *apiServer) namespaceOf(d *manifest.Document) string {
	if !a.resources.For(d.Object.GroupVersionKind()).Namespaced {
		return ""
	}
	return cmp.Or(d.Object.GetNamespace(), a.Namespace, metav1.NamespaceDefault)
}

func (a *apiServer) key(d *manifest.Document) string {
	return d.Object.GroupVersionKind().GroupKind().String() + "/" + a.namespaceOf(d) + "/" + d.Object.GetName()
}

// review returns the request that writing d would send.
func (a *apiServer) review(d *manifest.Document) (*review.Review, error) {
	kind := d.Object.GroupVersionKind()
	old := a.old[a.key(d)]
	operation := admissionv1.Operation(a.Operation)
	if operation == "" {
		if operation = admissionv1.Create; old != nil || a.Subresource != "" {
			operation = admissionv1.Update
		}
	}
	if d.Object.GetName() == "" && (d.Object.GetGenerateName() == "" || operation != admissionv1.Create) {
		return nil, d.At("metadata").Errorf("%s: metadata.name is required", d.Title())
	}

	r := admissionv1.AdmissionRequest{
		UID: uuid.NewUUID(), Operation: operation, DryRun: new(false), UserInfo: a.userInfo(),
		Kind: metav1.GroupVersionKind(kind), Resource: metav1.GroupVersionResource(a.resources.For(kind).GroupVersionResource),
		SubResource: a.Subresource, Namespace: a.namespaceOf(d), Name: d.Object.GetName(),
	}
	r.RequestKind, r.RequestResource, r.RequestSubResource = &r.Kind, &r.Resource, r.SubResource
	r.Options.Raw = []byte(`{"apiVersion":"meta.k8s.io/v1","kind":"` + string(operation[:1]) + strings.ToLower(string(operation[1:])) + `Options"}`)
	if operation != admissionv1.Delete {
		r.Object.Raw = a.stored(d)
	}
	if operation != admissionv1.Create {
		r.OldObject.Raw = a.stored(cmp.Or(old, d))
	}
	if r.SubResource == "scale" {
		r.Kind = metav1.GroupVersionKind{Group: "autoscaling", Version: "v1", Kind: "Scale"}
		r.Object.Raw, r.OldObject.Raw = a.scale(d), a.scale(cmp.Or(old, d))
	}

	wrapped := review.New(r)
	if wrapped.Namespaced() {
		namespace := cmp.Or(a.namespaces[r.Namespace], &unstructured.Unstructured{})
		wrapped.SetNamespace(withNameLabel(r.Namespace, namespace.GetLabels(), a.NamespaceLabels), namespace.GetAnnotations())
	}
	return wrapped, nil
}

// userInfo adds the groups that impersonation would.
func (a *apiServer) userInfo() authenticationv1.UserInfo {
	info := authenticationv1.UserInfo{Username: cmp.Or(a.User, defaultUser)}
	info.Groups = append(info.Groups, a.Groups...)
	if namespace, _, err := serviceaccount.SplitUsername(info.Username); err == nil && len(a.Groups) == 0 {
		info.Groups = serviceaccount.MakeGroupNames(namespace)
	}
	info.Groups = append(info.Groups, user.AllAuthenticated)
	return info
}

// stored returns d as admission sees it, short of the server's defaults.
func (a *apiServer) stored(d *manifest.Document) []byte {
	object := d.Object.DeepCopy()
	object.SetNamespace(a.namespaceOf(d))
	dropNulls(object.Object)
	if d.IsNamespace() && object.GetName() != "" {
		object.SetLabels(withNameLabel(object.GetName(), object.GetLabels()))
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
