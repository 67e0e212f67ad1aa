package cel

import (
	"fmt"
	"strings"
	"testing"
)

func TestTypesCannotExplode(t *testing.T) {
	p := params{Validations: []validation{{Expression: "[1]" + strings.Repeat(".map(a,{a:a})", 8) + ".size() > 0"}}}
	if err := p.Compile(); err == nil || !strings.Contains(err.Error(), "too complex") {
		t.Errorf("in one expression: %v", err)
	}

	// The error for a value that is no bool spells out its type.
	p = params{Variables: []variable{{Name: "v0", Expression: "1"}}, Validations: []validation{{Expression: "[variables.v8]"}}}
	for i := range 8 {
		p.Variables = append(p.Variables, variable{Name: fmt.Sprint("v", i+1), Expression: fmt.Sprintf("{variables.v%d: variables.v%[1]d}", i)})
	}
	if err := p.Compile(); err == nil || !strings.Contains(err.Error(), "not list(dyn)") {
		t.Errorf("through variables: %v", err)
	}
}
