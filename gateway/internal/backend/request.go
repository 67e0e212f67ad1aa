package backend

import (
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/usher-gateway/usher/gateway/internal/policy"
	"github.com/usher-gateway/usher/gateway/internal/review"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// ValidateRequest asks a plugin about a batch. Call ids count from 1, in the
// batch's order. The request shares the review's bytes and maps.
func ValidateRequest(r *review.Review, batch []*policy.Validator) *pluginv1.ValidateRequest {
	calls := make([]pluginv1.Call, len(batch))
	request := &pluginv1.ValidateRequest{Review: ReviewToProto(r), Calls: make([]*pluginv1.Call, len(batch))}
	var id uint32
	for i, v := range batch {
		id++
		request.Calls[i] = fillCall(&calls[i], id, v)
	}
	return request
}

// MutateRequest asks a plugin for one mutator's patch.
func MutateRequest(r *review.Review, v *policy.Validator) *pluginv1.MutateRequest {
	return &pluginv1.MutateRequest{Review: ReviewToProto(r), Call: fillCall(&pluginv1.Call{}, 1, v)}
}

func fillCall(call *pluginv1.Call, id uint32, v *policy.Validator) *pluginv1.Call {
	call.Id, call.Tenant, call.Validator = id, v.Tenant.Name, v.Name
	call.Check, call.Params, call.ParamsDigest = v.Check, v.Params, v.ParamsDigest
	return call
}

// ValidatorsFromProto is what the calls say of their validators: tenant, name,
// check and parameters.
func ValidatorsFromProto(calls []*pluginv1.Call) []*policy.Validator {
	batch := make([]*policy.Validator, len(calls))
	for i, call := range calls {
		batch[i] = &policy.Validator{
			Tenant:       &policy.Tenant{Name: call.GetTenant()},
			Name:         call.GetValidator(),
			ID:           call.GetTenant() + "/" + call.GetValidator(),
			Check:        call.GetCheck(),
			Params:       call.GetParams(),
			ParamsDigest: call.GetParamsDigest(),
		}
	}
	return batch
}

// ReviewToProto is the review as a plugin sees it.
func ReviewToProto(r *review.Review) *pluginv1.Review {
	// One allocation holds the message and its parts.
	m := &struct {
		review                    pluginv1.Review
		user                      pluginv1.UserInfo
		kind, requestKind         pluginv1.GroupVersionKind
		resource, requestResource pluginv1.GroupVersionResource
	}{}
	out := &m.review
	out.Uid, out.Operation = string(r.UID), operationToProto(r.Operation)
	out.Kind, out.RequestKind = fillKind(&m.kind, &r.Kind), fillKind(&m.requestKind, r.RequestKind)
	out.Resource = fillResource(&m.resource, &r.Resource)
	out.RequestResource = fillResource(&m.requestResource, r.RequestResource)
	out.SubResource, out.RequestSubResource = r.SubResource, r.RequestSubResource
	out.Name, out.Namespace = r.Name, r.Namespace
	out.Object, out.OldObject, out.Options = r.Object.Raw, r.OldObject.Raw, r.Options.Raw
	out.DryRun = r.DryRun != nil && *r.DryRun
	out.NamespaceLabels, out.NamespaceAnnotations = r.NamespaceLabels, r.NamespaceAnnotations

	out.User = &m.user
	m.user.Username, m.user.Uid, m.user.Groups = r.UserInfo.Username, r.UserInfo.UID, r.UserInfo.Groups
	if len(r.UserInfo.Extra) > 0 {
		m.user.Extra = make(map[string]*pluginv1.ExtraValue, len(r.UserInfo.Extra))
		for key, values := range r.UserInfo.Extra {
			m.user.Extra[key] = &pluginv1.ExtraValue{Values: values}
		}
	}
	return out
}

// ReviewFromProto undoes ReviewToProto.
func ReviewFromProto(in *pluginv1.Review) *review.Review {
	user := in.GetUser()
	r := &review.Review{
		AdmissionRequest: admissionv1.AdmissionRequest{
			UID:                types.UID(in.GetUid()),
			Operation:          operationFromProto(in.GetOperation()),
			Kind:               kindFromProto(in.GetKind()),
			Resource:           resourceFromProto(in.GetResource()),
			SubResource:        in.GetSubResource(),
			RequestSubResource: in.GetRequestSubResource(),
			Name:               in.GetName(),
			Namespace:          in.GetNamespace(),
			UserInfo:           authenticationv1.UserInfo{Username: user.GetUsername(), UID: user.GetUid(), Groups: user.GetGroups()},
			Object:             rawFromProto(in.GetObject()),
			OldObject:          rawFromProto(in.GetOldObject()),
			Options:            rawFromProto(in.GetOptions()),
			DryRun:             new(in.GetDryRun()),
		},
		NamespaceLabels:      in.GetNamespaceLabels(),
		NamespaceAnnotations: in.GetNamespaceAnnotations(),
	}
	if kind := in.GetRequestKind(); kind != nil {
		r.RequestKind = new(kindFromProto(kind))
	}
	if resource := in.GetRequestResource(); resource != nil {
		r.RequestResource = new(resourceFromProto(resource))
	}
	if extra := user.GetExtra(); len(extra) > 0 {
		r.UserInfo.Extra = make(map[string]authenticationv1.ExtraValue, len(extra))
		for key, value := range extra {
			r.UserInfo.Extra[key] = value.GetValues()
		}
	}
	return r
}

func fillKind(out *pluginv1.GroupVersionKind, in *metav1.GroupVersionKind) *pluginv1.GroupVersionKind {
	if in == nil {
		return nil
	}
	out.Group, out.Version, out.Kind = in.Group, in.Version, in.Kind
	return out
}

func fillResource(out *pluginv1.GroupVersionResource, in *metav1.GroupVersionResource) *pluginv1.GroupVersionResource {
	if in == nil {
		return nil
	}
	out.Group, out.Version, out.Resource = in.Group, in.Version, in.Resource
	return out
}

func kindFromProto(in *pluginv1.GroupVersionKind) metav1.GroupVersionKind {
	return metav1.GroupVersionKind{Group: in.GetGroup(), Version: in.GetVersion(), Kind: in.GetKind()}
}

func resourceFromProto(in *pluginv1.GroupVersionResource) metav1.GroupVersionResource {
	return metav1.GroupVersionResource{Group: in.GetGroup(), Version: in.GetVersion(), Resource: in.GetResource()}
}

func rawFromProto(raw []byte) runtime.RawExtension {
	if len(raw) == 0 {
		return runtime.RawExtension{}
	}
	return runtime.RawExtension{Raw: raw}
}

// operationToProto gives OPERATION_UNSPECIFIED for an unknown operation.
func operationToProto(op admissionv1.Operation) pluginv1.Operation {
	return pluginv1.Operation(pluginv1.Operation_value["OPERATION_"+string(op)])
}

func operationFromProto(op pluginv1.Operation) admissionv1.Operation {
	if op == pluginv1.Operation_OPERATION_UNSPECIFIED {
		return ""
	}
	return admissionv1.Operation(strings.TrimPrefix(pluginv1.Operation_name[int32(op)], "OPERATION_"))
}
