// Package status works out the status of Usher's resources, and the Events that
// follow when it changes. It is pure: equal facts give an equal status, so that
// nothing is written twice. Package statuswriter gathers the facts and writes.
package status

import (
	"reflect"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/usher-gateway/usher/gateway/internal/policy"
)

// Facts are what any object's status is made from, besides the object itself.
type Facts struct {
	// Snapshot was compiled from the object at the version that it has.
	Snapshot   *policy.Snapshot
	Namespaces Namespaces
	// Unreadable is why some part of the object could not be decoded, or nil.
	Unreadable error
	// GuardRefused says that the API server would not store the label guard.
	GuardRefused bool
	Now          time.Time
}

// Namespaces tells of the cluster's namespaces.
type Namespaces interface {
	// HasNamespace says whether one exists and is not being deleted.
	HasNamespace(name string) bool
	// AnyNamespace says whether the selector picks one in the tenant's scope.
	AnyNamespace(t *policy.Tenant, selector labels.Selector) bool
}

// Update is a status to write, and the Events to record once it is written.
// The zero Update says that the stored status is right.
type Update struct {
	Status any
	Events []Event
}

// same tries the quick comparison first, since nearly everything is unchanged.
func same(a, b any) bool { return reflect.DeepEqual(a, b) || equality.Semantic.DeepEqual(a, b) }
