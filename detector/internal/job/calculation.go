package job

import (
	"context"

	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/task"
)

// A Calculation gives a result R from an input I alone, without any photo, so any process can do it. I and R must be wire types.
type Calculation[I, R any] struct {
	name    string
	compute func(I) (R, error)
}

// NewCalculation returns one, and lets tasks name it. Packages call it while they are initialised.
func NewCalculation[I, R any](name string, compute func(I) (R, error)) Calculation[I, R] {
	task.Register(taskKind(name), func(path string) (task.Func, error) {
		input, err := openInput[I](path)
		return func(_ context.Context, t task.Task) error {
			result, err := compute(input.value)
			if err != nil {
				return err
			}
			return input.save(t, func() error { return Save(t.Output, result) })
		}, err
	})
	return Calculation[I, R]{name, compute}
}

// Run returns the result for each input. Unless they are worth a wait in a queue, it keeps them from any runner.
func (c Calculation[I, R]) Run(ctx context.Context, r *Run, inputs []I, worthAQueue bool) ([]R, error) {
	step := r.Step(c.name)
	if runner := task.RunnerOf(ctx); runner != nil && step != "" && worthAQueue {
		if err := c.delegate(ctx, runner, step, inputs); err != nil {
			return nil, err
		}
	}
	results := make([]R, len(inputs))
	return results, parallel.For(ctx, r.Jobs, len(inputs), func(_, i int) (err error) {
		defer r.Advance(1)
		results[i], err = Remember(step, i, func() (R, error) { return c.compute(inputs[i]) })
		return err
	})
}

// delegate gives each unfinished task an input of its own, so that a job needs memory for that alone.
func (c Calculation[I, R]) delegate(ctx context.Context, runner task.Runner, step Step, inputs []I) error {
	var tasks []task.Task
	for i, input := range inputs {
		if next := (task.Task{Kind: taskKind(c.name), Input: (step + "-input").path(i), Output: step.path(i)}); !next.Done() {
			if err := Save(next.Input, input); err != nil {
				return err
			}
			tasks = append(tasks, next)
		}
	}
	if len(tasks) == 0 {
		return nil
	}
	return runner(ctx, tasks, func(int) {})
}
