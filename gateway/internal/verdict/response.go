package verdict

import (
	"net/http"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/usher-gateway/usher/gateway/internal/review"
)

// Response is the decision as the API server reads it.
func (d *Decision) Response(r *review.Review) *admissionv1.AdmissionResponse {
	response := &admissionv1.AdmissionResponse{
		UID:              r.UID,
		Allowed:          d.Allowed,
		Warnings:         d.Warnings,
		AuditAnnotations: d.AuditAnnotations,
	}
	if !d.Allowed {
		response.Result = &metav1.Status{
			Status:  metav1.StatusFailure,
			Code:    d.Code,
			Reason:  reason(d.Code),
			Message: d.Message,
			// kubectl's header for a 422 needs the kind and a name.
			Details: &metav1.StatusDetails{Group: r.Kind.Group, Kind: r.Kind.Kind, Name: r.DisplayName(), Causes: d.Causes},
		}
	} else if len(d.Patch) > 0 {
		response.Patch, response.PatchType = d.Patch, new(admissionv1.PatchTypeJSONPatch)
	}
	return response
}

func reason(code int32) metav1.StatusReason {
	switch code {
	case http.StatusUnprocessableEntity:
		return metav1.StatusReasonInvalid
	case http.StatusBadRequest:
		return metav1.StatusReasonBadRequest
	case http.StatusServiceUnavailable:
		return metav1.StatusReasonServiceUnavailable
	default:
		return metav1.StatusReasonForbidden
	}
}
