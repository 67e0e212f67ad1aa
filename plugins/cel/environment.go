package cel

import (
	"strings"
	"sync"

	celgo "github.com/google/cel-go/cel"
	"k8s.io/apimachinery/pkg/util/version"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	kjson "sigs.k8s.io/json"

	"github.com/usher-gateway/usher/internal/celbound"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// baseEnvironment is Kubernetes' own, with this check's inputs. It never
// changes, and is built on first use because that takes tens of milliseconds.
var baseEnvironment = sync.OnceValues(func() (*celgo.Env, error) {
	text, texts := apiservercel.StringType, apiservercel.NewListType(apiservercel.StringType, -1)
	textMap := apiservercel.NewMapType(text, text, -1)
	kind := objectType("usher.GroupVersionKind", fields{"group": text, "version": text, "kind": text})
	resource := objectType("usher.GroupVersionResource", fields{"group": text, "version": text, "resource": text})
	request := objectType("usher.Request", fields{
		"uid": text, "name": text, "namespace": text, "operation": text,
		"kind": kind, "resource": resource, "subResource": text,
		"requestKind": kind, "requestResource": resource, "requestSubResource": text,
		"dryRun": apiservercel.BoolType, "options": apiservercel.DynType,
		"userInfo": objectType("usher.UserInfo", fields{
			"username": text, "uid": text, "groups": texts, "extra": apiservercel.NewMapType(text, texts, -1),
		}),
	})
	namespace := objectType("usher.Namespace", fields{
		"metadata": objectType("usher.NamespaceMetadata", fields{"name": text, "labels": textMap, "annotations": textMap}),
	})
	guarded, err := celbound.Guard()
	if err != nil {
		return nil, err
	}
	set, err := guarded.Extend(environment.VersionedOptions{
		IntroducedVersion: version.MajorMinor(1, 0),
		EnvOptions: []celgo.EnvOption{
			celgo.Variable("object", celgo.DynType),
			celgo.Variable("oldObject", celgo.DynType),
			celgo.Variable("request", request.CelType()),
			celgo.Variable("namespaceObject", namespace.CelType()),
		},
		DeclTypes: []*apiservercel.DeclType{request, namespace},
	}, environment.StrictCostOpt)
	if err != nil {
		return nil, err
	}
	// Every library of this build: nothing is stored that an older one must read.
	return set.Env(environment.StoredExpressions)
})

type fields map[string]*apiservercel.DeclType

func objectType(name string, f fields) *apiservercel.DeclType {
	declared := map[string]*apiservercel.DeclField{}
	for field, t := range f {
		declared[field] = apiservercel.NewDeclField(field, t, false, nil, nil)
	}
	return apiservercel.NewObjectType(name, declared)
}

func requestValue(r *pluginv1.Review) map[string]any {
	kind := func(k *pluginv1.GroupVersionKind) map[string]any {
		return map[string]any{"group": k.GetGroup(), "version": k.GetVersion(), "kind": k.GetKind()}
	}
	resource := func(k *pluginv1.GroupVersionResource) map[string]any {
		return map[string]any{"group": k.GetGroup(), "version": k.GetVersion(), "resource": k.GetResource()}
	}
	extra := map[string][]string{}
	for key, values := range r.GetUser().GetExtra() {
		extra[key] = values.GetValues()
	}
	var options any
	_ = kjson.UnmarshalCaseSensitivePreserveInts(r.GetOptions(), &options) // Null when there are none.
	return map[string]any{
		"uid": r.GetUid(), "name": r.GetName(), "namespace": r.GetNamespace(),
		"operation": strings.TrimPrefix(r.GetOperation().String(), "OPERATION_"),
		"kind":      kind(r.GetKind()), "resource": resource(r.GetResource()), "subResource": r.GetSubResource(),
		"requestKind": kind(r.GetRequestKind()), "requestResource": resource(r.GetRequestResource()), "requestSubResource": r.GetRequestSubResource(),
		"dryRun": r.GetDryRun(), "options": options,
		"userInfo": map[string]any{
			"username": r.GetUser().GetUsername(), "uid": r.GetUser().GetUid(), "groups": r.GetUser().GetGroups(), "extra": extra,
		},
	}
}

// namespaceValue is null for a cluster-scoped object, a Namespace included.
func namespaceValue(r *pluginv1.Review) any {
	if r.GetNamespace() == "" || (r.GetKind().GetGroup() == "" && r.GetKind().GetKind() == "Namespace") {
		return nil
	}
	return map[string]any{"metadata": map[string]any{
		"name": r.GetNamespace(), "labels": r.GetNamespaceLabels(), "annotations": r.GetNamespaceAnnotations(),
	}}
}
