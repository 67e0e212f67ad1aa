package celbound

import (
	"context"
	"errors"
	"fmt"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

const (
	// workPerCost relates work to CEL's cost, so that one limit serves for both.
	workPerCost = 4
	// maxEvalWork is the work that one evaluation may do. A unit is a value
	// visited, 256 bytes read or 16 written: at most a second or two, and 64 MiB.
	maxEvalWork = workPerCost * celconfig.PerCallLimit

	// meterName is no identifier, so no expression can name or shadow it.
	meterName = "@meter"
)

// ErrCost is the error of an evaluation that passed its limit.
var ErrCost = errors.New("the cost limit is exceeded")

// Eval runs a program from an environment that Guard made. The cost is CEL's
// own, or that of the work on large values where that is more.
func Eval(ctx context.Context, program cel.Program, variables interpreter.Activation) (value ref.Val, cost uint64, err error) {
	m := &meter{Activation: variables, ctx: ctx}
	value, details, err := program.ContextEval(ctx, m)
	cost = uint64(min(m.work, maxEvalWork)) / workPerCost //nolint:gosec // Work is never negative.
	if actual := details.ActualCost(); actual != nil {
		cost = max(cost, *actual)
	}
	if cancelled, ok := errors.AsType[interpreter.EvalCancelledError](err); ok {
		if err = ErrCost; cancelled.Cause == interpreter.ContextCancelled {
			err = fmt.Errorf("%w: %w", interpreter.InterruptError{}, context.Cause(ctx))
		}
	}
	return value, cost, err
}

// meter counts one evaluation's work. It reaches the calls as a variable, since
// CEL hands them nothing else of the caller's.
type meter struct {
	interpreter.Activation
	ctx  context.Context
	work int64
}

func (m *meter) ResolveName(name string) (any, bool) {
	if name == meterName {
		return m, true
	}
	return m.Activation.ResolveName(name)
}

func meterOf(frame *interpreter.ExecutionFrame) *meter {
	found, _ := frame.ResolveName(meterName)
	if m, ok := found.(*meter); ok {
		return m
	}
	// The planner is folding a constant.
	return &meter{ctx: context.Background()}
}

func (m *meter) left() int64 { return maxEvalWork - m.work }

// charge ends the evaluation if the work is too much, or its time is over. It
// panics as CEL's own limit does, since || would swallow an error.
func (m *meter) charge(work int64) {
	if m.work += min(work, maxEvalWork+1); m.work > maxEvalWork {
		panic(interpreter.EvalCancelledError{Cause: interpreter.CostLimitExceeded})
	}
	if m.ctx.Err() != nil {
		panic(interpreter.EvalCancelledError{Cause: interpreter.ContextCancelled})
	}
}
