package cli

import (
	"context"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
)

func TestMostFrequent(t *testing.T) {
	d := &dataset.Dataset{
		Classes: []string{"dog", "cat", "unused", "wall"},
		Items:   []dataset.Item{{Objects: []dataset.Object{{Class: 0}, {Class: 1}, {Class: 3}, {Class: 3}}}},
	}
	for n, want := range [][]string{nil, {"wall"}, {"wall", "cat"}, nil, nil} {
		if got := mostFrequent(d, n); !slices.Equal(got, want) {
			t.Errorf("the first %d are %q, want %q", n, got, want)
		}
	}
}

func TestLimitHeap(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(8e9))
	for budget, want := range map[int64]int64{1e9: 9e8, 1e10: 8e9} {
		restore := limitHeap(budget)
		during := debug.SetMemoryLimit(-1)
		restore()
		if after := debug.SetMemoryLimit(-1); during != want || after != 8e9 {
			t.Errorf("a budget of %d gave a limit of %d and left %d, want %d and 8e9", budget, during, after, want)
		}
	}
}

// interrupter ends a context at the first write.
type interrupter struct {
	strings.Builder
	cancel context.CancelFunc
}

func (w *interrupter) Write(p []byte) (int, error) {
	w.cancel()
	return w.Builder.Write(p)
}

func TestInterruptedTrainingLeavesNoModel(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := writeShapes("shapes"); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var stdout strings.Builder
	stderr := &interrupter{cancel: cancel}
	code := run(ctx, []string{"train", "--dataset", "shapes", "--out", "run", "--quiet=false"}, &stdout, stderr)
	if code != exitInterrupted || stdout.Len() > 0 || !strings.HasSuffix(stderr.String(), "\nhdet: interrupted\n") {
		t.Errorf("exit code %d, stdout %q, stderr %q", code, &stdout, stderr)
	}
	if log, err := os.ReadFile(filepath.Join("run", logName)); err != nil || !strings.Contains(string(log), `"msg":"failed"`) {
		t.Errorf("the log is %q, %v", log, err)
	}
	if exists(filepath.Join("run", modelName)) {
		t.Error("a model was written")
	}
}
