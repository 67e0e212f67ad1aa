package cel

import (
	"errors"
	"fmt"
	"hash/fnv"
	"regexp"
	"strings"

	celgo "github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/usher-gateway/usher/internal/celbound"
	"github.com/usher-gateway/usher/plugins/internal/fieldpath"
	"github.com/usher-gateway/usher/plugins/sdk"
)

// Compiling cannot be interrupted, so its input is bounded.
const (
	maxExpressions     = 64
	maxExpressionBytes = 8 << 10
)

type params struct {
	Validations []validation `json:"validations" jsonschema:"Expressions that must all be true."`
	Variables   []variable   `json:"variables,omitempty" jsonschema:"Named expressions, read as variables.NAME. Each may use those before it."`
}

type validation struct {
	Expression        string `json:"expression" jsonschema:"A CEL expression that is true for a good object."`
	Message           string `json:"message,omitempty" jsonschema:"What is wrong when it is false."`
	MessageExpression string `json:"messageExpression,omitempty" jsonschema:"A CEL expression that gives the message."`
	FieldPath         string `json:"fieldPath,omitempty" jsonschema:"The field to blame, such as spec.replicas."`
	Fix               string `json:"fix,omitempty" jsonschema:"What to do about it."`

	rule             string
	program, message celgo.Program
}

type variable struct {
	Name       string `json:"name" jsonschema:"A CEL identifier."`
	Expression string `json:"expression" jsonschema:"Evaluated at most once a review, and only if it is used."`

	program celgo.Program
}

const variablePrefix = "variables."

var identifier = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Compile implements sdk.Compiler.
func (p *params) Compile() error {
	if n := len(p.Validations); n == 0 || n > maxExpressions {
		return sdk.BadParam("validations", "must have 1 to %d items, not %d", maxExpressions, n)
	}
	if n := len(p.Variables); n > maxExpressions {
		return sdk.BadParam("variables", "must have at most %d items, not %d", maxExpressions, n)
	}
	env, err := baseEnvironment()
	if err != nil {
		return err
	}
	var errs []error
	declared := map[string]bool{}
	for i := range p.Variables {
		v, field := &p.Variables[i], fieldpath.Index("variables", i)
		if !identifier.MatchString(v.Name) || declared[v.Name] {
			errs = append(errs, sdk.BadParam(field+".name", "%q must be a CEL identifier that no other variable has", v.Name))
			continue
		}
		declared[v.Name] = true
		var t *celgo.Type
		v.program, t, err = compile(env, field+".expression", v.Expression, celgo.DynType)
		errs = append(errs, err)
		if env, err = env.Extend(celgo.Variable(variablePrefix+v.Name, celbound.Declarable(t))); err != nil {
			return err
		}
	}
	for i := range p.Validations {
		errs = append(errs, p.Validations[i].compile(env, fieldpath.Index("validations", i)))
	}
	return errors.Join(errs...)
}

func (v *validation) compile(env *celgo.Env, field string) error {
	// The rule's name is a hash of its expression, so that two rules with one message
	// stay apart, and a rule keeps its name when the list is reordered.
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(v.Expression))
	v.rule = fmt.Sprintf("cel-%08x", hash.Sum32())

	errs := make([]error, 2)
	v.program, _, errs[0] = compile(env, field+".expression", v.Expression, celgo.BoolType)
	if v.MessageExpression != "" {
		v.message, _, errs[1] = compile(env, field+".messageExpression", v.MessageExpression, celgo.StringType)
	}
	if v.FieldPath != "" {
		if _, err := fieldpath.Parse(v.FieldPath); err != nil {
			errs = append(errs, sdk.BadParam(field+".fieldPath", "%v", err))
		}
		v.FieldPath = strings.TrimPrefix(v.FieldPath, ".")
	}
	return errors.Join(errs...)
}

// compile returns the type dyn with an error, so that one bad variable does not
// fault each of its uses.
func compile(env *celgo.Env, field, expression string, want *celgo.Type) (celgo.Program, *celgo.Type, error) {
	if strings.TrimSpace(expression) == "" || len(expression) > maxExpressionBytes {
		return nil, celgo.DynType, sdk.BadParam(field, "must be a CEL expression of at most %d bytes", maxExpressionBytes)
	}
	if err := celbound.Check(expression); err != nil {
		return nil, celgo.DynType, sdk.BadParam(field, "%v", err)
	}
	ast, issues := env.Compile(expression)
	if errs := issues.Errors(); len(errs) > 0 {
		at := errs[0].Location
		return nil, celgo.DynType, sdk.BadParam(field, "does not compile at %d:%d: %s", at.Line(), at.Column()+1, errs[0].Message)
	}
	got := ast.OutputType()
	if !want.IsAssignableType(got) && !got.IsExactType(celgo.DynType) {
		return nil, celgo.DynType, sdk.BadParam(field, "must give a %s, not %s", want, got)
	}
	program, err := env.Program(ast, celgo.InterruptCheckFrequency(celconfig.CheckFrequency))
	if err != nil {
		return nil, celgo.DynType, sdk.BadParam(field, "does not compile: %v", err)
	}
	return program, got, nil
}
