// Package house holds the rules of this repository as tests: which packages are
// pure, who may import what, that packages are documented, and that links in
// the docs resolve.
package house

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const (
	root   = "../.."
	module = "github.com/usher-gateway/usher/"
)

// goPackage is a package as `go list` describes it, with the module's own name
// left off every path.
type goPackage struct {
	ImportPath, Name, Doc, Dir                        string
	GoFiles, TestGoFiles, XTestGoFiles, Imports, Deps []string
}

func goList(t *testing.T, args ...string) []goPackage {
	t.Helper()
	cmd := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Doc,Dir,GoFiles,TestGoFiles,XTestGoFiles,Imports,Deps"}, args...)...)
	cmd.Dir, cmd.Stderr = root, t.Output()
	output, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var all []goPackage
	for decoder := json.NewDecoder(bytes.NewReader(bytes.ReplaceAll(output, []byte(`"`+module), []byte(`"`)))); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(p.ImportPath, "node_modules") {
			all = append(all, p)
		}
	}
	return all
}

// packages lists the module's packages that have more than tests.
func packages(t *testing.T) []goPackage {
	t.Helper()
	return slices.DeleteFunc(goList(t, "./..."), func(p goPackage) bool { return len(p.GoFiles) == 0 })
}

func under(importPath string, trees []string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool {
		return importPath == tree || strings.HasPrefix(importPath, tree+"/")
	})
}

// use is one place where a file refers to another package.
type use struct {
	// from is the package that the file is in, and place its file and line.
	from, place string
	importPath  string
	// name is empty for the import itself, and "." for a dot import, whose names
	// cannot be told from the file's own.
	name string
}

func (u use) String() string {
	if u.name == "" {
		return fmt.Sprintf("%s imports %s", u.place, u.importPath)
	}
	return fmt.Sprintf("%s uses %s of %s", u.place, u.name, u.importPath)
}

// uses returns what some packages, without their tests, use of other packages.
func uses(t *testing.T, patterns ...string) []use {
	t.Helper()
	declaredNames := map[string]string{}
	for _, p := range goList(t, append([]string{"-deps"}, patterns...)...) {
		declaredNames[p.ImportPath] = p.Name
	}
	var all []use
	for _, p := range goList(t, patterns...) {
		for _, name := range p.GoFiles {
			file, place := parse(t, p, name)
			imported := map[string]string{}
			for _, spec := range file.Imports {
				path, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
				path = strings.TrimPrefix(path, module)
				local := declaredNames[path]
				if spec.Name != nil {
					local = spec.Name.Name
				}
				imported[local] = path
				if all = append(all, use{p.ImportPath, place(spec), path, ""}); local == "." {
					all = append(all, use{p.ImportPath, place(spec), path, "."})
				}
			}
			for node := range ast.Preorder(file) {
				if selector, ok := node.(*ast.SelectorExpr); ok {
					if x, ok := selector.X.(*ast.Ident); ok && imported[x.Name] != "" {
						all = append(all, use{p.ImportPath, place(node), imported[x.Name], selector.Sel.Name})
					}
				}
			}
		}
	}
	return all
}

// parse returns a file's syntax tree, and a function that says where a node is.
func parse(t *testing.T, p goPackage, name string) (*ast.File, func(ast.Node) string) {
	t.Helper()
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return file, func(node ast.Node) string {
		return fmt.Sprintf("%s/%s:%d", p.ImportPath, name, files.Position(node.Pos()).Line)
	}
}
