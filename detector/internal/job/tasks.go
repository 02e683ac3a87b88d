package job

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/task"
)

// taskInput is what the tasks of one step share. A task's arguments are its list of photos.
type taskInput[I any] struct {
	Set   wire.Set `json:"set"`
	Input I        `json:"input"`
}

func taskKind(name string) string { return "train-" + name }

// openedInput is that of some tasks, as it was when they read it.
type openedInput[I any] struct {
	value I
	file  os.FileInfo
}

func openInput[I any](path string) (in openedInput[I], err error) {
	if in.file, err = os.Stat(path); err != nil {
		return in, err
	}
	var found bool
	if in.value, found, err = Load[I](path); !found {
		return in, errors.Join(err, fmt.Errorf("cannot read the tasks' input %s", path))
	}
	return in, nil
}

// save writes a task's output. A job can outlive a run that was killed, and must not write into the next one.
func (in openedInput[I]) save(t task.Task, write func() error) error {
	if now, err := os.Stat(t.Input); err != nil || !now.ModTime().Equal(in.file.ModTime()) {
		return fmt.Errorf("%s is gone or has changed: training has moved on", t.Input)
	}
	return write()
}

// delegate hands the unfinished shares of a pass to a runner.
func (p Pass[I, R]) delegate(ctx context.Context, r *Run, runner task.Runner, step Step, lists [][]int, set *photos.Set, input I) error {
	path := string(step) + "-input.hdet"
	var tasks []task.Task
	var sizes []int
	for i, list := range lists {
		args, err := json.Marshal(list)
		if err != nil {
			return err
		}
		next := task.Task{Kind: taskKind(p.name), Args: args, Input: path, Output: step.path(i)}
		if next.Done() {
			r.Advance(len(list))
			continue
		}
		for _, photo := range list {
			next.Needs = append(next.Needs, set.Photos[photo].Path)
		}
		next.Needs = task.Existing(next.Needs)
		tasks, sizes = append(tasks, next), append(sizes, len(list))
	}
	if len(tasks) == 0 {
		return nil
	}
	if err := Save(path, taskInput[I]{wire.FromSet(set), input}); err != nil {
		return err
	}
	return runner(ctx, tasks, func(i int) { r.Advance(sizes[i]) })
}

// openTasks reads the input of one step's tasks.
func (p Pass[I, R]) openTasks(path string) (task.Func, error) {
	shared, err := openInput[taskInput[I]](path)
	if err != nil {
		return nil, err
	}
	set := shared.value.Set.Set()
	visitor := p.start(set, shared.value.Input)()
	return func(ctx context.Context, t task.Task) error {
		var list []int
		if err := json.Unmarshal(t.Args, &list); err != nil {
			return fmt.Errorf("the task for %s is malformed", t.Output)
		}
		if slices.ContainsFunc(list, func(i int) bool { return i < 0 || i >= len(set.Photos) }) {
			return fmt.Errorf("the task for %s names a photo that %s lacks", t.Output, path)
		}
		results, err := visitor.visit(ctx, set, &photos.Cache{}, list)
		if err != nil {
			return err
		}
		return shared.save(t, func() error { return Save(t.Output, results) })
	}, nil
}
