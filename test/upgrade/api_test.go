package upgrade

import (
	"fmt"
	"go/constant"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/usher-gateway/usher/test/harness"
)

// testGoAPI keeps all that the public packages export, with its types.
func testGoAPI(t *testing.T, r *release) {
	cmd := exec.Command("go", "list", raceFlag(), "-export", "-f", "{{.ImportPath}} {{.Export}}", "./gateway/api/...", "./plugins/sdk/...", "./proto/...")
	cmd.Dir = harness.Root(t)
	exports := map[string]string{}
	for line := range strings.Lines(harness.Run(t, cmd).OK(t)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	packages := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })
	var lines []string
	for path := range exports {
		if strings.Contains(path, "/internal/") {
			continue
		}
		pkg, err := packages.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, line := range declarationLines(object) {
					lines = append(lines, strings.TrimPrefix(path, "github.com/usher-gateway/usher/")+": "+line)
				}
			}
		}
	}
	r.keepsLines(t, "go-api.txt", lines)
}

func declarationLines(object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		// A string is a name that programs rely on. A number may be a limit that grows.
		if object.Val().Kind() == constant.String {
			return []string{fmt.Sprintf("const %s %s = %s", object.Name(), typeName(object.Type()), object.Val().ExactString())}
		}
		return []string{fmt.Sprintf("const %s %s", object.Name(), typeName(object.Type()))}
	case *types.Func:
		return []string{"func " + object.Name() + signature(object.Signature())}
	case *types.TypeName:
		return typeLines(object)
	default:
		return []string{fmt.Sprintf("var %s %s", object.Name(), typeName(object.Type()))}
	}
}

func typeLines(object *types.TypeName) (lines []string) {
	name := object.Name()
	switch underlying := object.Type().Underlying().(type) {
	case *types.Struct:
		lines = append(lines, "type "+typeName(object.Type())+" struct")
		for i := range underlying.NumFields() {
			if field := underlying.Field(i); field.Exported() {
				key, _, _ := strings.Cut(reflect.StructTag(underlying.Tag(i)).Get("json"), ",")
				lines = append(lines, fmt.Sprintf("field %s.%s %s %q", name, field.Name(), typeName(field.Type()), key))
			}
		}
	case *types.Interface:
		lines = append(lines, "type "+typeName(object.Type())+" interface")
		for method := range underlying.Methods() {
			lines = append(lines, fmt.Sprintf("method (%s) %s%s", name, method.Name(), signature(method.Signature())))
		}
	default:
		lines = append(lines, "type "+typeName(object.Type())+" "+typeName(underlying))
	}
	if named, ok := types.Unalias(object.Type()).(*types.Named); ok {
		for method := range named.Methods() {
			if method.Exported() {
				lines = append(lines, fmt.Sprintf("method (%s) %s%s", typeName(method.Signature().Recv().Type()), method.Name(), signature(method.Signature())))
			}
		}
	}
	return lines
}

// signature leaves out the names of parameters, on which no caller depends.
func signature(s *types.Signature) string {
	list := func(tuple *types.Tuple, variadic bool) string {
		var names []string
		for v := range tuple.Variables() {
			names = append(names, typeName(v.Type()))
		}
		if last := len(names) - 1; variadic {
			names[last] = "..." + strings.TrimPrefix(names[last], "[]")
		}
		return "(" + strings.Join(names, ", ") + ")"
	}
	var text strings.Builder
	for p := range s.TypeParams().TypeParams() {
		fmt.Fprintf(&text, "[%s %s]", p, typeName(p.Constraint()))
	}
	return text.String() + list(s.Params(), s.Variadic()) + " " + list(s.Results(), false)
}

func typeName(t types.Type) string { return types.TypeString(t, (*types.Package).Name) }
