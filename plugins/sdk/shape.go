package sdk

import (
	"encoding"
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
)

// checkShape reports every unknown, missing and mistyped parameter by its exact
// path. A decoder stops at the first wrong type, leaves out list indexes and
// speaks of Go types.
func checkShape(t reflect.Type, data json.RawMessage, field string) error {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	target := reflect.New(t).Interface()
	switch target.(type) {
	case json.Unmarshaler, encoding.TextUnmarshaler, *[]byte, *any:
		if err := json.Unmarshal(data, target); err != nil {
			return BadParam(field, "%v", err)
		}
		return nil
	}
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		var entries map[string]json.RawMessage
		if json.Unmarshal(data, &entries) != nil || entries == nil {
			return mistyped(field, "an object", data)
		}
		if t.Kind() == reflect.Struct {
			return checkFields(t, entries, field)
		}
		var errs []error
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			errs = append(errs, checkShape(t.Elem(), entries[key], fieldpath.Child(field, key)))
		}
		return errors.Join(errs...)
	case reflect.Slice, reflect.Array:
		var items []json.RawMessage
		if json.Unmarshal(data, &items) != nil {
			return mistyped(field, "a list", data)
		}
		var errs []error
		for i, item := range items {
			errs = append(errs, checkShape(t.Elem(), item, fieldpath.Index(field, i)))
		}
		return errors.Join(errs...)
	default:
		if isNull(data) || json.Unmarshal(data, target) != nil {
			return mistyped(field, scalarName(t), data)
		}
		return nil
	}
}

func checkFields(t reflect.Type, entries map[string]json.RawMessage, field string) error {
	fields := jsonFields(t)
	names := slices.Sorted(maps.Keys(fields))
	var errs []error
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		f, known := fields[key]
		switch {
		case !known:
			errs = append(errs, BadParam(fieldpath.Child(field, key), "unknown parameter: %s", suggest(key, names)))
		case !isNull(entries[key]) && !f.quoted:
			errs = append(errs, checkShape(f.typ, entries[key], fieldpath.Child(field, key)))
		}
	}
	for _, name := range names {
		if fields[name].required && isNull(entries[name]) {
			errs = append(errs, BadParam(fieldpath.Child(field, name), "is required"))
		}
	}
	return errors.Join(errs...)
}

type jsonField struct {
	typ              reflect.Type
	required, quoted bool
}

func jsonFields(t reflect.Type) map[string]jsonField {
	fields := map[string]jsonField{}
	for f := range t.Fields() {
		tag := strings.Split(f.Tag.Get("json"), ",")
		name, options := tag[0], tag[1:]
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			promoted := jsonFields(inner)
			maps.Copy(promoted, fields)
			fields = promoted
		case f.IsExported() && name != "-":
			if name == "" {
				name = f.Name
			}
			// Kubernetes' types mark some optional fields in comments alone.
			optional := slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero") ||
				strings.HasPrefix(t.PkgPath(), "k8s.io/")
			fields[name] = jsonField{typ: f.Type, required: !optional, quoted: slices.Contains(options, "string")}
		}
	}
	return fields
}

func suggest(key string, names []string) string {
	if len(names) == 0 {
		return "none is taken here"
	}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, key) }); i >= 0 {
		return "did you mean " + names[i] + "?"
	}
	return "use one of " + strings.Join(names, ", ")
}

func scalarName(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Float32, reflect.Float64:
		return "a number"
	default:
		return "an integer (" + t.Kind().String() + ")"
	}
}

func mistyped(field, want string, data json.RawMessage) error {
	got := strings.TrimSpace(string(data))
	switch got[0] {
	case '{':
		got = "an object"
	case '[':
		got = "a list"
	case '"':
		got = "a string"
	}
	return BadParam(field, "must be %s, not %s", want, got)
}
