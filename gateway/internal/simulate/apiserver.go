package simulate

import (
	"cmp"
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

// DefaultUser makes the requests for which no user is given.
const DefaultUser = "usher:test"

// Request holds the parts of a request that a manifest does not. Its JSON form
// is part of a suite's case.
type Request struct {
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
	Request
	resources  *manifest.Resources
	namespaces map[string]*unstructured.Unstructured
	old        map[string]*manifest.Document
}

// newAPIServer takes its namespaces and custom kinds from known, and its stored
// objects from old. Of two with one name, the later counts.
func newAPIServer(request Request, p *manifest.Policy, known, old []*manifest.Document) *apiServer {
	a := &apiServer{
		Request: request, resources: manifest.NewResources(known, p.Rules()),
		namespaces: manifest.Namespaces(known), old: map[string]*manifest.Document{},
	}
	for _, d := range old {
		a.old[a.key(d)] = d
	}
	return a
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
		wrapped.SetNamespace(NamespaceLabels(r.Namespace, namespace.GetLabels(), a.NamespaceLabels), namespace.GetAnnotations())
	}
	return wrapped, nil
}

// userInfo adds the groups that impersonation would.
func (a *apiServer) userInfo() authenticationv1.UserInfo {
	info := authenticationv1.UserInfo{Username: cmp.Or(a.User, DefaultUser)}
	info.Groups = append(info.Groups, a.Groups...)
	if namespace, _, err := serviceaccount.SplitUsername(info.Username); err == nil && len(a.Groups) == 0 {
		info.Groups = serviceaccount.MakeGroupNames(namespace)
	}
	info.Groups = append(info.Groups, user.AllAuthenticated)
	return info
}
