package house

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"
	"testing"
)

// A test that reads an object and then updates it fails now and then, when the
// gateway or a controller has written the object in between.
func TestEndToEndTestsCannotLoseAnUpdateRace(t *testing.T) {
	dryRun := func(arg ast.Expr) bool { return strings.HasSuffix(types.ExprString(arg), ".DryRunAll") }
	for _, p := range goList(t, "./test/e2e/...", "./test/soak", "./test/bench") {
		for _, name := range slices.Concat(p.TestGoFiles, p.XTestGoFiles) {
			file, place := parse(t, p, name)
			for node := range ast.Preorder(file) {
				call, ok := node.(*ast.CallExpr)
				if !ok {
					continue
				}
				if method, ok := call.Fun.(*ast.SelectorExpr); ok && matchesAny([]string{"Update", "UpdateStatus"}, method.Sel.Name) && !slices.ContainsFunc(call.Args, dryRun) {
					t.Errorf("%s calls %s; use harness.Edit or a patch", place(call), method.Sel.Name)
				}
			}
		}
	}
}
