// Package manifest is the source of configuration that needs no cluster. It
// reads manifests as kubectl does, remembers the line of every field, and loads
// Usher's own kinds into a policy.Config after the checks that an API server
// would make. It may import the pure packages and the CRDs, and no client.
package manifest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	yaml "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Position is a line of a file. Line is 0 when the whole file is meant.
type Position struct {
	File string `json:"file,omitempty"`
	Line int    `json:"line,omitempty"`
}

func (p Position) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Error is a fault in the input. Its Position is empty if no one file is to blame.
type Error struct {
	Position
	Cause string `json:"message"`
}

func (e *Error) Error() string {
	if e.File == "" {
		return e.Cause
	}
	return e.String() + ": " + e.Cause
}

// Errorf returns an Error at p.
func (p Position) Errorf(format string, args ...any) error {
	return &Error{Position: p, Cause: fmt.Sprintf(format, args...)}
}

// Document is one object of a file. The items of a List are Documents each.
type Document struct {
	// Position is where the object starts.
	Position
	// Object has an apiVersion and a kind. Callers copy it before changing it.
	Object *unstructured.Unstructured

	// tree is parsed on demand, since only a fault needs the line of a field.
	tree func() *yaml.Node
	// offset turns the tree's lines into the file's.
	offset int
}

// Title names the object for people, such as "Pod web".
func (d *Document) Title() string {
	name := cmp.Or(d.Object.GetName(), d.Object.GetGenerateName())
	return strings.TrimSpace(d.Object.GetKind() + " " + name)
}

// At returns the position of a field such as spec.containers[0].image or
// metadata.labels[app.kubernetes.io/name], or of its nearest ancestor that the
// file holds.
func (d *Document) At(path string) Position {
	at := d.Position
	for node := d.tree(); node != nil && path != ""; {
		var line int
		if node, line, path = descend(node, path); node != nil {
			at.Line = d.offset + line
		}
	}
	return at
}

// Embedded returns the object that d holds at path as a Document of its own.
func (d *Document) Embedded(path string, object map[string]any) ([]*Document, error) {
	return flatten(d.child(path), object)
}

// child returns a Document, with no Object yet, for the part of d at path.
func (d *Document) child(path string) *Document {
	return &Document{Position: d.At(path), offset: d.offset, tree: sync.OnceValue(func() *yaml.Node {
		node := d.tree()
		for rest := path; node != nil && rest != ""; {
			node, _, rest = descend(node, rest)
		}
		return node
	})}
}

// descend follows the first step of path. Keys may hold dots and brackets, and
// plugins spell them in several ways, so it looks for the longest key that the
// path starts with rather than parsing the path.
func descend(node *yaml.Node, path string) (child *yaml.Node, line int, rest string) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	path = strings.TrimPrefix(path, ".")
	if node.Kind == yaml.SequenceNode {
		index, after, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		i, err := strconv.Atoi(index)
		if err != nil || i < 0 || i >= len(node.Content) {
			return nil, 0, ""
		}
		return node.Content[i], node.Content[i].Line, after
	}
	rest = path
	for key, value := range entries(node) {
		k := key.Value
		for _, spelling := range []string{k, "[" + k + "]", "['" + k + "']", `["` + k + `"]`} {
			after, ok := strings.CutPrefix(path, spelling)
			if ok && len(after) < len(rest) && (after == "" || after[0] == '.' || after[0] == '[') {
				child, line, rest = value, key.Line, after
			}
		}
	}
	return child, line, rest
}

// entries yields a mapping's own entries, and then those that it merges with <<.
func entries(node *yaml.Node) func(func(key, value *yaml.Node) bool) {
	return func(yield func(key, value *yaml.Node) bool) {
		queue := []*yaml.Node{node}
		for i := 0; i < len(queue); i++ {
			n := queue[i]
			for j := 0; n.Kind == yaml.MappingNode && j+1 < len(n.Content); j += 2 {
				key, value := n.Content[j], n.Content[j+1]
				if key.Tag != "!!merge" {
					if !yield(key, value) {
						return
					}
					continue
				}
				for _, merged := range append([]*yaml.Node{value}, value.Content...) {
					if merged.Kind == yaml.AliasNode && !slices.Contains(queue, merged.Alias) {
						queue = append(queue, merged.Alias)
					}
				}
			}
		}
	}
}

// duplicateKeys reports each key that a mapping holds twice. kubectl keeps the
// last, which in a policy silently drops a rule.
func (d *Document) duplicateKeys(node *yaml.Node) (errs []error) {
	if node == nil {
		return nil
	}
	seen := map[string]int{}
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Tag != "!!merge" {
			if first, ok := seen[child.Value]; ok {
				errs = append(errs, Position{d.File, d.offset + child.Line}.Errorf(
					"%s: %q is already set on line %d; remove one, or put --- between two objects", d.Title(), child.Value, first))
			}
			seen[child.Value] = d.offset + child.Line
		}
		errs = append(errs, d.duplicateKeys(child)...)
	}
	return errs
}
