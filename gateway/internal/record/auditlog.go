package record

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	auditv1 "k8s.io/apiserver/pkg/apis/audit/v1"

	"github.com/usher-gateway/usher/gateway/internal/decision"
)

// maxRememberedBytes bounds the recent objects. Past it they become the older
// ones, and the older ones are forgotten.
const maxRememberedBytes = 32 << 20

var (
	webhookDenial = regexp.MustCompile(`^admission webhook "([^"]+)" denied the request`)
	validatorID   = regexp.MustCompile(`\[([a-z0-9][-a-z0-9.]*/[a-z0-9][-a-z0-9.]*)\]`)
)

// auditLog turns audit events into entries. An event holds neither the old
// object nor the namespace, so it remembers those that earlier events showed.
type auditLog struct {
	namespaces    map[string]metav1.ObjectMeta
	recent, older map[string][]byte
	recentBytes   int
}

// entry returns nil for an event that admission did not answer.
func (l *auditLog) entry(data []byte) (*Entry, error) {
	var event auditv1.Event
	if err := json.Unmarshal(data, &event); err != nil {
		return nil, err
	}
	e := &Entry{Format: Format, Time: event.RequestReceivedTimestamp.Time}
	operation := operationOf(&event)
	if operation == "" || !e.readAnswer(event.ResponseStatus) {
		return nil, nil
	}
	ref := event.ObjectRef
	object, meta := objectOf(&event, e.Answer == decision.Allowed)
	kind := meta.GroupVersionKind()
	uri, err := url.Parse(event.RequestURI)
	dryRun := err == nil && uri.Query().Has("dryRun")
	e.Request = admissionv1.AdmissionRequest{
		UID: event.AuditID, Operation: operation, DryRun: &dryRun,
		Kind:        metav1.GroupVersionKind(kind),
		Resource:    metav1.GroupVersionResource{Group: ref.APIGroup, Version: ref.APIVersion, Resource: ref.Resource},
		SubResource: ref.Subresource, Namespace: ref.Namespace, Name: cmp.Or(ref.Name, meta.Name),
		UserInfo: *cmp.Or(event.ImpersonatedUser, &event.User),
	}
	r := &e.Request
	r.RequestKind, r.RequestResource, r.RequestSubResource = &r.Kind, &r.Resource, r.SubResource
	isNamespace := ref.APIGroup == "" && ref.Resource == "namespaces"
	if isNamespace {
		r.Namespace = r.Name
	}
	e.NamespaceLabels, e.NamespaceAnnotations = l.namespaces[r.Namespace].Labels, l.namespaces[r.Namespace].Annotations
	if e.Redacted = decision.WithholdCredentials(r); e.Redacted {
		return e, nil
	}

	// These subresources carry the whole object, so they share its history. Others,
	// such as scale, carry an object of another kind.
	part := r.SubResource
	if part == "status" || part == "ephemeralcontainers" || part == "resize" || part == "finalize" {
		part = ""
	}
	key := strings.Join([]string{ref.APIGroup, ref.APIVersion, ref.Resource, part, r.Namespace, r.Name}, "/")
	e.place(object, l.recall(key))
	if e.Answer == decision.Allowed && !dryRun {
		l.remember(key, r.Object.Raw)
		if isNamespace && r.Object.Raw != nil {
			if l.namespaces == nil {
				l.namespaces = map[string]metav1.ObjectMeta{}
			}
			l.namespaces[r.Name] = metav1.ObjectMeta{Labels: meta.Labels, Annotations: meta.Annotations}
		}
	}
	return e, nil
}

func operationOf(event *auditv1.Event) admissionv1.Operation {
	if event.Stage != auditv1.StageResponseComplete || event.ObjectRef == nil {
		return ""
	}
	if slices.Contains([]string{"exec", "attach", "portforward", "proxy"}, event.ObjectRef.Subresource) {
		return admissionv1.Connect
	}
	switch event.Verb {
	case "create":
		return admissionv1.Create
	case "update", "patch":
		// An apply that made the object is admitted as a create.
		if event.ResponseStatus != nil && event.ResponseStatus.Code == 201 {
			return admissionv1.Create
		}
		return admissionv1.Update
	case "delete", "deletecollection":
		return admissionv1.Delete
	}
	return ""
}

// readAnswer sets Answer and DeniedBy. It returns false for a request that something
// other than a webhook refused, such as RBAC or a conflict.
func (e *Entry) readAnswer(status *metav1.Status) bool {
	if status == nil || status.Code < 300 {
		e.Answer = decision.Allowed
		return true
	}
	denial := webhookDenial.FindStringSubmatch(status.Message)
	switch {
	case denial != nil && status.Code < 500:
		e.Answer = decision.Denied
	case denial != nil || strings.Contains(status.Message, "failed calling webhook"):
		e.Answer = decision.Failed
		return true
	default:
		return false
	}
	if strings.HasSuffix(denial[1], "usher.dev") {
		for _, id := range validatorID.FindAllStringSubmatch(status.Message, -1) {
			e.DeniedBy = append(e.DeniedBy, id[1])
		}
	}
	if len(e.DeniedBy) == 0 {
		e.DeniedBy = []string{denial[1]}
	}
	slices.Sort(e.DeniedBy)
	e.DeniedBy = slices.Compact(e.DeniedBy)
	return true
}

// objectOf prefers the response, which is the object as validators saw it:
// patched, mutated and named.
func objectOf(event *auditv1.Event, allowed bool) ([]byte, metav1.PartialObjectMetadata) {
	var candidates [][]byte
	if allowed && event.ResponseObject != nil && event.Verb != "deletecollection" {
		candidates = append(candidates, event.ResponseObject.Raw)
	}
	if event.RequestObject != nil && (event.Verb == "create" || event.Verb == "update") {
		candidates = append(candidates, event.RequestObject.Raw)
	}
	for _, raw := range candidates {
		var meta metav1.PartialObjectMetadata
		if json.Unmarshal(raw, &meta) == nil && meta.Kind != "" && meta.Kind != "Status" && meta.Kind != "Table" && meta.Kind != "PartialObjectMetadata" {
			return raw, meta
		}
	}
	return nil, metav1.PartialObjectMetadata{}
}

// place puts the event's object, and the version before it, where the operation
// has them.
func (e *Entry) place(object, before []byte) {
	r := &e.Request
	if r.Operation == admissionv1.Delete {
		if r.OldObject.Raw = before; before == nil {
			r.OldObject.Raw = object
		}
		var meta metav1.TypeMeta
		if json.Unmarshal(r.OldObject.Raw, &meta) == nil {
			r.Kind = metav1.GroupVersionKind(meta.GroupVersionKind())
		}
		e.NoObject = r.OldObject.Raw == nil
		return
	}
	r.Object.Raw, e.NoObject = object, object == nil
	if r.Operation == admissionv1.Update {
		if r.OldObject.Raw = before; before == nil {
			r.OldObject.Raw, e.NoOldObject = object, true
		}
	}
}

func (l *auditLog) recall(key string) []byte {
	if object, ok := l.recent[key]; ok {
		return object
	}
	return l.older[key]
}

// remember takes nil for an object that is gone or unknown.
func (l *auditLog) remember(key string, object []byte) {
	if l.recent == nil || l.recentBytes > maxRememberedBytes {
		l.older, l.recent, l.recentBytes = l.recent, map[string][]byte{}, 0
	}
	l.recent[key] = object
	l.recentBytes += len(key) + len(object)
}
