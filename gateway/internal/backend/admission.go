package backend

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/usher-gateway/usher/gateway/internal/review"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

// admissionRequest is the body that the API server would have sent.
func admissionRequest(r *review.Review) ([]byte, error) {
	var body bytes.Buffer
	body.Grow(len(r.Object.Raw) + len(r.OldObject.Raw) + 1024)
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: review.APIVersion, Kind: review.Kind},
		Request:  &r.AdmissionRequest,
	})
	return body.Bytes(), err
}

// replyLimit leaves room for the request, which many webhooks echo. Otherwise a
// padded object would turn their denial into an error.
func replyLimit(request []byte) int { return MaxReplyBytes + len(request) }

// checkReplySize fails for a reply with too many bytes or items.
func checkReplySize(reply, request []byte) *callFailure {
	if len(reply) > replyLimit(request) {
		return newCallFailure(answered, verdict.BadReply, "the reply is above %d MiB", MaxReplyBytes>>20)
	}
	// JSON spends up to four commas on an item: a cause has three fields.
	comma := []byte(",")
	if extra := bytes.Count(reply, comma) - 4*MaxReplyItems; extra > 0 && extra > bytes.Count(request, comma) {
		return newCallFailure(answered, verdict.BadReply, "the reply holds more than %d items", MaxReplyItems)
	}
	return nil
}

// admissionResult reads a webhook's reply, and refuses what the API server
// would. Its errors never quote the reply, which may echo a Secret.
func admissionResult(body []byte, uid types.UID, mutating bool) verdict.Result {
	// An echoed request is not decoded.
	var reply struct {
		metav1.TypeMeta
		Response *admissionv1.AdmissionResponse `json:"response"`
	}
	if err := kjson.Unmarshal(body, &reply); err != nil {
		return verdict.Failed(verdict.BadReply, "the reply is not an AdmissionReview in JSON")
	}
	response := reply.Response
	switch {
	case response == nil:
		return verdict.Failed(verdict.BadReply, "the reply has no response")
	case reply.APIVersion != review.APIVersion || reply.Kind != review.Kind:
		return verdict.Failed(verdict.BadReply, "the reply needs apiVersion %s and kind %s", review.APIVersion, review.Kind)
	case response.UID != uid:
		return verdict.Failed(verdict.BadReply, "the reply's uid is not the request's")
	}

	result := verdict.Result{Verdict: verdict.Pass}
	switch {
	case !response.Allowed:
		result = denial(response.Result)
	case len(response.Patch) == 0:
	case !mutating:
		return verdict.Failed(verdict.BadReply, "the webhook sent a patch: register it as a Mutator")
	case response.PatchType == nil || *response.PatchType != admissionv1.PatchTypeJSONPatch:
		return verdict.Failed(verdict.BadReply, "the reply's patch needs patchType JSONPatch")
	default:
		result.Patch = response.Patch
	}
	result.Warnings, result.AuditAnnotations = response.Warnings, response.AuditAnnotations
	return result
}

// denial makes a violation of each cause in a webhook's status, and one of its
// message unless that only repeats the causes.
func denial(status *metav1.Status) verdict.Result {
	status = cmp.Or(status, &metav1.Status{})
	result := verdict.Result{Verdict: verdict.Deny, Code: status.Code}
	causes := cmp.Or(status.Details, &metav1.StatusDetails{}).Causes
	// Older webhooks put their text in the reason, which the API server shows too.
	message := cmp.Or(status.Message, string(status.Reason))
	if len(causes) == 0 || status.Message != "" && !repeatsCauses(message, causes) {
		result.Violations = append(result.Violations, verdict.Violation{Message: cmp.Or(message, verdict.NoReason)})
	}
	for _, c := range causes {
		result.Violations = append(result.Violations, verdict.Violation{
			Rule: string(c.Type), Field: c.Field, Message: cmp.Or(c.Message, string(c.Type), verdict.NoReason),
		})
	}
	return result
}

// repeatsCauses recognises the message that apimachinery's NewInvalid makes of causes.
func repeatsCauses(message string, causes []metav1.StatusCause) bool {
	_, list, _ := strings.Cut(message, " is invalid: ")
	return message == causes[0].Message ||
		strings.HasPrefix(strings.TrimPrefix(list, "["), causes[0].Field+": "+causes[0].Message)
}
