// Package task describes restartable units of work.
//
// A task is plain data: any process of the same program that sees the same files
// can run it. Its output is renamed into place, so a task is finished exactly when
// its output exists, and running one twice does no harm. Callers merge outputs in
// the order of their tasks, never in the order of finishing.
package task

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
)

// Task is one unit of work.
type Task struct {
	// Kind names the [Func] that does it.
	Kind   string          `json:"kind"`
	Args   json.RawMessage `json:"args"`
	Inputs []string        `json:"inputs"`
	Output string          `json:"output"`
}

// Done reports whether the task's output exists.
func (t Task) Done() bool {
	_, err := os.Stat(t.Output)
	return err == nil
}

// Func does a task of one kind.
type Func func(context.Context, Task) error

var kinds = map[string]Func{}

// Register names a kind of task. Packages call it while they are initialised.
func Register(kind string, do Func) { kinds[kind] = do }

// Execute does a task in this process, unless it is done.
func Execute(ctx context.Context, t Task) error {
	do := kinds[t.Kind]
	switch {
	case do == nil:
		return fmt.Errorf("the task for %s is of the unknown kind %q", t.Output, t.Kind)
	case t.Done():
		return nil
	}
	return do(ctx, t)
}

// Runner has tasks done elsewhere. It returns nil only when all are done, and calls
// finished with the index of each as it ends.
type Runner func(ctx context.Context, tasks []Task, finished func(i int)) error

type runnerKey struct{}

// WithRunner asks the work under a context to hand its tasks to a runner.
func WithRunner(ctx context.Context, r Runner) context.Context {
	return context.WithValue(ctx, runnerKey{}, r)
}

// RunnerOf returns the context's runner, or nil if work stays in this process.
func RunnerOf(ctx context.Context) Runner {
	r, _ := ctx.Value(runnerKey{}).(Runner)
	return r
}
