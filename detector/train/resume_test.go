package train_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/task"
)

// errand is work for another process: a task, or training that is killed part way.
type errand struct {
	Task        *task.Task
	Data        *dataset.Dataset
	Checkpoints string
	DieAt       float64
}

const errandVariable = "TRAIN_TEST_ERRAND"

func TestMain(m *testing.M) {
	if text := os.Getenv(errandVariable); text != "" {
		if err := runErrand(text); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

func runErrand(text string) error {
	var e errand
	if err := json.Unmarshal([]byte(text), &e); err != nil {
		return err
	}
	if e.Task != nil {
		return task.Execute(context.Background(), *e.Task)
	}
	options := resumable(e.Checkpoints)
	options.Progress = func(p train.Progress) {
		if self, err := os.FindProcess(os.Getpid()); err == nil && p.Fraction >= e.DieAt {
			_ = self.Kill()
			select {}
		}
	}
	_, err := train.Train(context.Background(), e.Data, options)
	return err
}

func (e errand) send(ctx context.Context) ([]byte, error) {
	text, err := json.Marshal(e)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env = append(os.Environ(), errandVariable+"="+string(text))
	return cmd.CombinedOutput()
}

func resumable(dir string) train.Options {
	return train.Options{Parts: 2, Checkpoints: dir, Resume: dir != ""}
}

func TestBrokenAndSpreadRunsGiveTheSameBytes(t *testing.T) {
	d := toySet(t)
	d.Items = d.Items[:5]
	_, want := saved(t, mustTrain(t, d, resumable("")).Model)

	dir := t.TempDir()
	t.Run("killed six times", func(t *testing.T) {
		for _, at := range []float64{0.02, 0.12, 0.3, 0.5, 0.7, 0.93} {
			if output, err := (errand{Data: d, Checkpoints: dir, DieAt: at}).send(t.Context()); err == nil || len(output) > 0 {
				t.Fatalf("at %g: error %v, output %s", at, err, output)
			}
		}
		options, redone := resumable(dir), false
		options.Progress = func(p train.Progress) { redone = redone || strings.Contains(p.Stage, "mining") }
		if _, got := saved(t, mustTrain(t, d, options).Model); !bytes.Equal(got, want) || redone {
			t.Errorf("same bytes: %v; finished work redone: %v", bytes.Equal(got, want), redone)
		}
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 2 {
			t.Errorf("the folder still holds %v", left)
		}
	})
	t.Run("refuses what has changed", func(t *testing.T) {
		for want, change := range map[string]func(*dataset.Dataset, *train.Options){
			"setting seed was 0 and is now 4": func(_ *dataset.Dataset, o *train.Options) { o.Seed = 4 },
			"had 5 photos and now has 4":      func(d *dataset.Dataset, _ *train.Options) { d.Items = d.Items[:4] },
			"labels of 2 have changed":        func(d *dataset.Dataset, _ *train.Options) { d.Items[2].Objects = d.Items[2].Objects[:1] },
			"photo 3 has changed":             func(d *dataset.Dataset, _ *train.Options) { d.Items[3].Path = d.Items[0].Path },
		} {
			changed, options := *d, resumable(dir)
			changed.Items = slices.Clone(d.Items)
			change(&changed, &options)
			if _, err := train.Train(t.Context(), &changed, options); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want an error with %q", err, want)
			}
		}
	})
	t.Run("with every task in another process", func(t *testing.T) {
		sent := 0
		ctx := task.WithRunner(t.Context(), func(ctx context.Context, tasks []task.Task, finished func(int)) error {
			for i := range slices.Backward(tasks) {
				if output, err := (errand{Task: &tasks[i]}).send(ctx); err != nil || !tasks[i].Done() {
					return fmt.Errorf("%w: %s", err, output)
				}
				sent++
				finished(i)
			}
			return nil
		})
		result, err := train.Train(ctx, d, resumable(t.TempDir()))
		if err != nil {
			t.Fatal(err)
		}
		if _, got := saved(t, result.Model); !bytes.Equal(got, want) || sent < 50 {
			t.Errorf("same bytes: %v, after %d tasks", bytes.Equal(got, want), sent)
		}
	})
}
