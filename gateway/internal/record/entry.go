// Package record keeps reviews on disk and reads them back, along with
// Kubernetes audit logs, for usher replay. It imports the engine and the pure
// packages, and no client.
package record

import (
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/usher-gateway/usher/gateway/internal/engine"
	"github.com/usher-gateway/usher/gateway/internal/verdict"
)

const (
	formatPrefix = "usher.dev/recording/"
	// Format is on every line, so that any part of a recording can be read alone.
	// Within a version fields may be added, but none may change its meaning.
	Format = formatPrefix + "v1"
)

// Answer is what became of a request.
type Answer string

// The answers.
const (
	Allowed Answer = "allowed"
	Denied  Answer = "denied"
	// Failed means refused for an outage, with no denial.
	Failed Answer = "failed"
)

// Entry is one line of a recording. It has no field for a plugin's messages or
// patches, which can quote the object.
type Entry struct {
	Format  string                       `json:"format"`
	Time    time.Time                    `json:"time"`
	Request admissionv1.AdmissionRequest `json:"request"`
	// NamespaceLabels and NamespaceAnnotations are those at the time. They are
	// nil where the source does not tell.
	NamespaceLabels      map[string]string `json:"namespaceLabels,omitempty"`
	NamespaceAnnotations map[string]string `json:"namespaceAnnotations,omitempty"`
	// Redacted says that the objects held credentials and were left out.
	Redacted bool   `json:"redacted,omitempty"`
	Answer   Answer `json:"answer"`
	// DeniedBy are the validators that blocked the request, and WarnedBy those
	// that would have in mode Enforce.
	DeniedBy []string `json:"deniedBy,omitempty"`
	WarnedBy []string `json:"warnedBy,omitempty"`

	// NoObject and NoOldObject mark what an audit log lacked. An update's object
	// then stands in for the old one.
	NoObject    bool `json:"-"`
	NoOldObject bool `json:"-"`
}

// newEntry shares the review's bytes and maps, which nothing changes.
func newEntry(report *engine.Report) *Entry {
	r := report.Review
	e := &Entry{
		Format: Format, Time: report.Start.UTC(), Request: r.AdmissionRequest, Answer: Allowed,
		NamespaceLabels: r.NamespaceLabels, NamespaceAnnotations: r.NamespaceAnnotations,
	}
	for i := range report.Outcomes {
		switch o := &report.Outcomes[i]; {
		case o.Verdict != verdict.Deny:
		case o.Blocks():
			e.DeniedBy = append(e.DeniedBy, o.ID())
		default:
			e.WarnedBy = append(e.WarnedBy, o.ID())
		}
	}
	if len(e.DeniedBy) > 0 {
		e.Answer = Denied
	} else if !report.Decision.Allowed {
		e.Answer = Failed
	}
	e.redact()
	return e
}

// redact drops both objects whole. Picking fields would miss the copies that
// kubectl and other tools keep in annotations.
func (e *Entry) redact() {
	r := &e.Request
	switch {
	case r.Resource.Group == "" && r.Resource.Resource == "secrets",
		r.Kind.Group == "" && r.Kind.Kind == "Secret",
		r.Kind.Group == "authentication.k8s.io", r.Resource.Group == "authentication.k8s.io",
		r.SubResource == "token":
		r.Object, r.OldObject, e.Redacted = runtime.RawExtension{}, runtime.RawExtension{}, true
	}
}

// size is about how much memory the entry keeps alive.
func (e *Entry) size() int64 {
	const rest = 2 << 10
	n := rest + len(e.Request.Object.Raw) + len(e.Request.OldObject.Raw) + len(e.Request.Options.Raw)
	for key, value := range e.NamespaceAnnotations {
		n += len(key) + len(value)
	}
	return int64(n)
}
