package entrywriter

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOutagesAndRacesAreNotRefusals(t *testing.T) {
	var resource schema.GroupResource
	for err, want := range map[error]bool{
		apierrors.NewForbidden(resource, "usher", errors.New("no")):                true,
		apierrors.NewInvalid(schema.GroupKind{}, "usher", nil):                     true,
		apierrors.NewInternalError(errors.New("etcdserver: request is too large")): true,
		apierrors.NewInternalError(errors.New("etcdserver: leader changed")):       false,
		apierrors.NewConflict(resource, "usher", errors.New("later")):              false,
		apierrors.NewTooManyRequests("later", 1):                                   false,
		errors.New("connection refused"):                                           false,
	} {
		if got := refused(fmt.Errorf("writing: %w", err)); got != want {
			t.Errorf("%v: %v", err, got)
		}
	}
}
