// Package record keeps reviews on disk and reads them back, along with
// Kubernetes audit logs, for usher replay. It may import the pure
// packages, and no client.
package record

import (
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/usher-gateway/usher/gateway/internal/decision"
)

const (
	formatPrefix = "usher.dev/recording/"
	// Format is on every line, so that any part of a recording can be read alone.
	// Within a version fields may be added, but none may change its meaning.
	Format = formatPrefix + "v1"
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
	Redacted bool            `json:"redacted,omitempty"`
	Answer   decision.Answer `json:"answer"`
	// DeniedBy are the validators that blocked the request, and WarnedBy those
	// that would have in mode Enforce.
	DeniedBy []string `json:"deniedBy,omitempty"`
	WarnedBy []string `json:"warnedBy,omitempty"`

	// NoObject and NoOldObject mark what an audit log lacked. An update's object
	// then stands in for the old one.
	NoObject    bool `json:"-"`
	NoOldObject bool `json:"-"`
}

// newEntry shares the Record's bytes and maps, which nothing changes.
func newEntry(r *decision.Record) *Entry {
	e := &Entry{
		Format: Format, Time: r.Time, Request: r.Objects.Request, Redacted: r.Objects.Withheld, Answer: r.Decision,
		NamespaceLabels: r.Objects.NamespaceLabels, NamespaceAnnotations: r.Objects.NamespaceAnnotations,
	}
	for i := range r.Outcomes {
		switch o := &r.Outcomes[i]; {
		case o.Denies():
			e.DeniedBy = append(e.DeniedBy, o.ID())
		case o.WouldDeny():
			e.WarnedBy = append(e.WarnedBy, o.ID())
		}
	}
	return e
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
