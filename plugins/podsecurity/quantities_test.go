package podsecurity

import (
	"reflect"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A newer Kubernetes may add one.
func TestEveryQuantityOfAPodSpecIsLeftOut(t *testing.T) {
	left := 0
	var visit func(reflect.Type, string, bool)
	visit = func(typ reflect.Type, path string, dropped bool) {
		switch kind := typ.Kind(); {
		case typ == reflect.TypeFor[resource.Quantity]():
			if left++; !dropped {
				t.Errorf("%s would be parsed", path)
			}
		case kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map:
			visit(typ.Elem(), path, dropped)
		case kind == reflect.Struct:
			for field := range typ.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.IsExported() {
					visit(field.Type, path+"."+name, dropped || holdsQuantities(name))
				}
			}
		}
	}
	if visit(reflect.TypeFor[corev1.PodSpec](), "spec", false); left < 10 {
		t.Errorf("found only %d quantities", left)
	}
}
