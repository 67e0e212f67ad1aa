package sdk

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	kjson "sigs.k8s.io/json"

	"github.com/usher-gateway/usher/plugins/internal/cache"
	pluginv1 "github.com/usher-gateway/usher/proto/usher/plugin/v1"
)

// Compiler is a parameter type that checks its values, and prepares such things
// as patterns in unexported fields. Compile runs once for equal parameters. It
// reports faults with BadParam, and several with errors.Join.
type Compiler interface {
	Compile() error
}

// BadParam is a fault in one parameter. The field is its path within the
// parameters, such as "required[0].key".
func BadParam(field, format string, args ...any) error {
	return &paramError{field: field, message: fmt.Sprintf(format, args...)}
}

type paramError struct{ field, message string }

func (e *paramError) path() string { return strings.TrimSuffix("params."+e.field, ".") }

func (e *paramError) Error() string { return e.path() + ": " + e.message }

// paramErrors flattens what compileParams returned.
func paramErrors(err error) []*pluginv1.ParamError {
	if err == nil {
		return nil
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var all []*pluginv1.ParamError
		for _, e := range joined.Unwrap() {
			all = append(all, paramErrors(e)...)
		}
		return all[:min(len(all), maxViolations)]
	}
	bad := &paramError{message: err.Error()}
	errors.As(err, &bad)
	return []*pluginv1.ParamError{{Field: wireText(bad.path()), Message: wireText(bad.message)}}
}

// compileParams returns a pointer to a t.
func compileParams(t reflect.Type, data []byte) (any, error) {
	params := reflect.New(t).Interface()
	if isNull(data) {
		data = []byte("{}")
	}
	if !json.Valid(data) {
		return nil, BadParam("", "must be a JSON object")
	}
	if err := checkShape(t, data, ""); err != nil {
		return nil, err
	}
	strict, err := kjson.UnmarshalStrict(data, params)
	if err = errors.Join(append(strict, err)...); err != nil {
		return nil, err
	}
	if c, ok := params.(Compiler); ok {
		return params, c.Compile()
	}
	return params, nil
}

// A check keeps up to 8,192 small sets of parameters, and fewer large ones.
const (
	paramsCacheWeight = 8 << 20
	paramsEntryWeight = 1 << 10
)

type compiledParams struct {
	source []byte
	value  any
	err    error
}

type paramsCache struct {
	typ     reflect.Type
	entries *cache.Cache[*compiledParams]
}

func (c paramsCache) get(call *pluginv1.Call) (any, error) {
	key, source := call.GetParamsDigest(), call.GetParams()
	if key == "" {
		key = string(source)
	}
	// Tenants share the cache, so a digest alone is not trusted.
	if p, ok := c.entries.Get(key); ok && bytes.Equal(p.source, source) {
		return p.value, p.err
	}
	p := &compiledParams{source: bytes.Clone(source)}
	if p.value, p.err = compileParams(c.typ, source); p.err != nil {
		var lines []string
		for _, e := range paramErrors(p.err) {
			lines = append(lines, e.GetField()+": "+e.GetMessage())
		}
		p.err = errors.New(strings.Join(lines, "; "))
	}
	c.entries.Put(key, p, max(paramsEntryWeight, len(source)))
	return p.value, p.err
}

// paramsSchema returns nil for a type that has no schema, such as a recursive
// one. The contract makes it optional.
func paramsSchema(t reflect.Type) []byte {
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[resource.Quantity]():  {Types: []string{"string", "number"}},
		reflect.TypeFor[intstr.IntOrString](): {Types: []string{"string", "integer"}},
		reflect.TypeFor[metav1.Duration]():    {Type: "string"},
		reflect.TypeFor[metav1.Time]():        {Type: "string"},
		reflect.TypeFor[json.RawMessage]():    {},
	}})
	if err != nil {
		return nil
	}
	data, _ := json.Marshal(s) // Nil on failure, as above.
	return data
}
