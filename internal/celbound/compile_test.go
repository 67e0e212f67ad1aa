package celbound

import (
	"strings"
	"testing"

	"github.com/google/cel-go/cel"
)

func TestExpressionsWhoseTypesExplodeAreRefused(t *testing.T) {
	for name, expression := range map[string]string{
		"map keys":        "[1]" + strings.Repeat(".map(a,{a:a})", 10),
		"shadowing":       "[1]" + strings.Repeat(".map(object,{object:object})", 10),
		"unification":     strings.Repeat("[[]].all(a,[[]].all(b,a==[{b:b}]&&", 10) + "true" + strings.Repeat("))", 10),
		"transformMap":    "[1]" + strings.Repeat(".transformMap(i,v,v)", 10),
		"optMap":          "object.?a" + strings.Repeat(".optMap(a,a)", 10),
		"a copied target": "object[?" + strings.Repeat("1==1||", 100) + "true]" + strings.Repeat(".optMap(a,a)", 5),
		"many uses":       "[1]" + strings.Repeat(".map(a,[[[[[[a]]]]]])", 9) + ".all(a," + strings.Repeat("a==a||", 600) + "true)",
		"depth":           "[1]" + strings.Repeat(".map(a,[[[[a]]]])", 20),
	} {
		if err := Check(expression); err == nil || !strings.Contains(err.Error(), "too complex") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOrdinaryExpressionsPass(t *testing.T) {
	for _, expression := range []string{
		"object.spec.containers.map(c, {c.name: c.image}).all(m, m.all(k, m[k] != ''))",
		"object.metadata.labels.transformMap(k, v, v.lowerAscii()).size() > 0",
		strings.Repeat("'a' in object.metadata.?labels.orValue({}) && ", 70) + "true",
		"object.x in [" + strings.Repeat("{'a': ['b']}, ", 200) + "]",
	} {
		if err := Check(expression); err != nil {
			t.Errorf("%.60s: %v", expression, err)
		}
	}
}

func TestALargeTypeIsDeclaredAsDyn(t *testing.T) {
	env, err := cel.NewEnv()
	if err != nil {
		t.Fatal(err)
	}
	for steps, want := range map[int]int{1: 4, 2: 8, 3: 16, 6: 128} {
		checked, issues := env.Compile("[1]" + strings.Repeat(".map(a,{a:a})", steps))
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		got := checked.OutputType()
		if size(got) != want || (Declarable(got) == cel.DynType) != (want > maxVariableSize) {
			t.Errorf("%d steps give a type of size %d, declared as %s", steps, size(got), Declarable(got))
		}
	}
}
