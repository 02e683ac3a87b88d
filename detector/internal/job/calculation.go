package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/task"
)

// A Calculation gives results R from a problem P and a list of items E alone, without any photo,
// so any process can do it. All three must be wire types.
type Calculation[P, E, R any] struct {
	name    string
	compute func(P, context.Context, []E, int) (R, error)
}

// Input is what the parts of a calculation share.
type Input[P, E any] struct {
	Problem P
	Items   []E
}

// storedInput has its items in files of their own, so that writing and reading them takes little more memory than they do.
type storedInput[P any] struct {
	Problem P   `json:"problem"`
	Files   int `json:"files"`
}

const itemsInFile = 1024

func itemsOf(input string) Step { return Step(strings.TrimSuffix(input, ".hdet")) }

// NewCalculation returns one, and lets tasks name it. Packages call it while they are initialised.
// The last argument of compute numbers the part that is wanted.
func NewCalculation[P, E, R any](name string, compute func(P, context.Context, []E, int) (R, error)) Calculation[P, E, R] {
	c := Calculation[P, E, R]{name, compute}
	task.Register(taskKind(name), c.openTasks)
	return c
}

// Run computes so many parts for each input, and hands each to take, from any goroutine. Unless they are worth a wait in
// a queue, it keeps them from any runner. What a runner fails at is done here, since jobs may lack the memory.
func (c Calculation[P, E, R]) Run(ctx context.Context, r *Run, inputs []Input[P, E], parts int, worthAQueue bool, take func(input, part int, result R)) error {
	step := r.Step(c.name)
	if runner := task.RunnerOf(ctx); runner != nil && step != "" && worthAQueue {
		tasks, err := c.tasks(step, inputs, parts)
		if err != nil {
			return err
		}
		if len(tasks) > 0 {
			if err := runner(ctx, tasks, func(int) {}); ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			} else if err != nil {
				r.Warn(fmt.Sprintf("fitting on this machine, since the jobs failed: %v", err))
			}
		}
	}
	return parallel.For(ctx, r.Jobs, len(inputs)*parts, func(_, i int) error {
		defer r.Advance(1)
		in := inputs[i/parts]
		result, err := Remember(step, i, func() (R, error) { return c.compute(in.Problem, ctx, in.Items, i%parts) })
		if err == nil {
			take(i/parts, i%parts, result)
		}
		return err
	})
}

// tasks returns the unfinished ones, and stores their inputs apart, so that a job needs memory for its own alone.
func (c Calculation[P, E, R]) tasks(step Step, inputs []Input[P, E], parts int) (tasks []task.Task, _ error) {
	for i, input := range inputs {
		path, before := (step + "-input").path(i), len(tasks)
		for part := range parts {
			next := task.Task{Kind: taskKind(c.name), Args: []byte(strconv.Itoa(part)), Input: path, Output: step.path(i*parts + part)}
			if !next.Done() {
				tasks = append(tasks, next)
			}
		}
		if len(tasks) > before {
			if err := input.save(path); err != nil {
				return nil, err
			}
		}
	}
	return tasks, nil
}

func (in Input[P, E]) save(path string) error {
	stored := storedInput[P]{Problem: in.Problem}
	for items := range slices.Chunk(in.Items, itemsInFile) {
		if err := Save(itemsOf(path).path(stored.Files), items); err != nil {
			return err
		}
		stored.Files++
	}
	return Save(path, stored)
}

func (c Calculation[P, E, R]) openTasks(path string) (task.Func, error) {
	input, err := openInput[storedInput[P]](path)
	if err != nil {
		return nil, err
	}
	var items []E
	for i := range input.value.Files {
		more, err := openInput[[]E](itemsOf(path).path(i))
		if err != nil {
			return nil, err
		}
		items = append(items, more.value...)
	}
	return func(ctx context.Context, t task.Task) error {
		var part int
		if json.Unmarshal(t.Args, &part) != nil {
			return fmt.Errorf("the task for %s is malformed", t.Output)
		}
		result, err := c.compute(input.value.Problem, ctx, items, part)
		if err != nil {
			return err
		}
		return input.save(t, func() error { return Save(t.Output, result) })
	}, nil
}
