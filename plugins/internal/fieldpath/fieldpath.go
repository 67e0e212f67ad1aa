// Package fieldpath reads paths such as spec.containers[0].image and
// metadata.labels[example.com/team], and follows them through decoded JSON. It
// imports only the standard library.
package fieldpath

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Each is the step that stands for every item of a list or map.
const Each = "*"

// Path is a list of keys and indexes.
type Path []string

// Parse reads a path. A leading dot is optional.
func Parse(text string) (Path, error) {
	malformed := fmt.Errorf("%q is not a field path: write it like spec.containers[0].image or metadata.labels[example.com/team]", text)
	var path Path
	rest := text
	if !strings.HasPrefix(rest, ".") {
		rest = "." + rest
	}
	for rest != "" {
		var step string
		switch rest[0] {
		case '[':
			var closed bool
			if step, rest, closed = strings.Cut(rest[1:], "]"); !closed {
				return nil, malformed
			}
			step = strings.Trim(step, `'"`)
		case '.':
			end := strings.IndexAny(rest[1:]+".", ".[] \t\n") + 1
			step, rest = rest[1:end], rest[end:]
		}
		if step == "" {
			return nil, malformed
		}
		path = append(path, step)
	}
	return path, nil
}

// Match is a value that a path leads to.
type Match struct {
	// Field is the value's own path, with no wildcard.
	Field string
	// Value is never nil.
	Value any
	// Parent is the map that holds the value, or nil in a list.
	Parent map[string]any
}

// Find returns what the path leads to, in a stable order. A missing or null
// field leads nowhere. A value of the wrong shape on the way is an error.
func (p Path) Find(root map[string]any) ([]Match, error) {
	matches := []Match{{Value: root}}
	for _, step := range p {
		var next []Match
		for _, m := range matches {
			children, err := m.follow(step)
			if err != nil {
				return nil, err
			}
			next = append(next, children...)
		}
		matches = slices.DeleteFunc(next, func(m Match) bool { return m.Value == nil })
	}
	return matches, nil
}

func (m Match) follow(step string) ([]Match, error) {
	var children []Match
	switch v := m.Value.(type) {
	case map[string]any:
		if step != Each {
			return []Match{{Child(m.Field, step), v[step], v}}, nil
		}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			children = append(children, Match{Child(m.Field, key), v[key], v})
		}
	case []any:
		index, err := strconv.Atoi(step)
		if err != nil && step != Each {
			return nil, fmt.Errorf("%s is a list, not an object", m.Field)
		}
		for i, item := range v {
			if step == Each || i == index {
				children = append(children, Match{Field: Index(m.Field, i), Value: item})
			}
		}
	default:
		return nil, fmt.Errorf("%s is neither an object nor a list", m.Field)
	}
	return children, nil
}

// Child is the path of a key under parent, which may be empty.
func Child(parent, key string) string {
	switch {
	case parent == "":
		return key
	case strings.ContainsAny(key, "./ "):
		return Key(parent, key)
	}
	return parent + "." + key
}

// Key is the path of a map's entry, as Kubernetes writes it.
func Key(parent, key string) string { return parent + "[" + key + "]" }

// Index is the path of a list's item.
func Index(parent string, i int) string { return parent + "[" + strconv.Itoa(i) + "]" }
