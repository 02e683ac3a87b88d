package slurm

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/toy"
)

var onCluster = flag.Bool("cluster", false, "run the tests that need the cluster of .ci/cluster")

// A chore notes each of its starts, and fails or hangs at the first few.
type chore struct{ Fails, Hangs int }

func TestMain(m *testing.M) {
	task.Register("chore", func(string) (task.Func, error) { return doChore, nil })
	if len(os.Args) == 4 && os.Args[1] == Command {
		if err := Work(context.Background(), os.Args[2], os.Args[3]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		return
	}
	os.Exit(m.Run())
}

// starts lists the nodes on which a chore has started.
func starts(t task.Task) []string {
	text, _ := os.ReadFile(t.Output + ".starts") // missing before the first
	return strings.Fields(string(text))
}

func doChore(_ context.Context, t task.Task) error {
	var c chore
	toy.Check(json.Unmarshal(t.Args, &c))
	before := starts(t)
	toy.Check(os.WriteFile(t.Output+".starts", []byte(strings.Join(append(before, os.Getenv("SLURMD_NODENAME")), " ")), 0o666))
	if len(before) < c.Fails {
		return errors.New("the chore went wrong")
	}
	if len(before) < c.Hangs {
		time.Sleep(time.Hour)
	}
	return os.WriteFile(t.Output, nil, 0o666)
}

// trial is a run in a folder whose name a shell or Slurm would misread.
type trial struct {
	*Cluster
	tasks    []task.Task
	finished []int
	warnings []string
}

func newTrial(t *testing.T, options Options, chores ...chore) *trial {
	if !*onCluster {
		t.Skip("run `bash .ci/run slurm`")
	}
	dir, r := t.TempDir(), &trial{}
	if options.Dir == "" {
		options.Dir = filepath.Join(dir, `it's "$(exit)" %j \`)
	}
	options.Note, options.Warn = func(text string) { t.Log(text) }, func(text string) { r.warnings = append(r.warnings, text) }
	r.Cluster = toy.Must(Open(t.Context(), options))
	t.Cleanup(func() { r.Close(true) })
	for i, c := range chores {
		r.tasks = append(r.tasks, task.Task{Kind: "chore", Args: toy.Must(json.Marshal(c)), Output: filepath.Join(dir, fmt.Sprint(i))})
	}
	return r
}

func (r *trial) run(ctx context.Context) error {
	return r.Run(ctx, r.tasks, func(i int) { r.finished = append(r.finished, i) })
}

// start runs in the background, and returns once the first chore has begun.
func (r *trial) start(ctx context.Context, t *testing.T) <-chan error {
	ended := make(chan error, 1)
	go func() { ended <- r.run(ctx) }()
	eventually(t, "the first chore starts", func() bool { return len(starts(r.tasks[0])) > 0 })
	return ended
}

func (r *trial) alive(t *testing.T) (n int) {
	for _, s := range toy.Must(r.squeue(t.Context())) {
		if !s.ended() {
			n++
		}
	}
	return n
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("waited in vain until ", what)
		}
	}
}

func TestAFailedTaskIsTriedAgainAndOthersAreNot(t *testing.T) {
	t.Setenv("SQUEUE_PARTITION", "closed") // a user's default, which would hide the jobs
	r := newTrial(t, Options{Jobs: 2}, chore{}, chore{}, chore{Fails: 2}, chore{}, chore{})
	toy.Check(r.run(t.Context()))
	for i, want := range []int{1, 1, 3, 1, 1} {
		if got := starts(r.tasks[i]); len(got) != want {
			t.Errorf("task %d started on %v", i, got)
		}
	}
	if slices.Sort(r.finished); !slices.Equal(r.finished, []int{0, 1, 2, 3, 4}) || len(r.warnings) != 2 {
		t.Errorf("finished %v, with warnings %q", r.finished, r.warnings)
	}
}

func TestTriesAreBounded(t *testing.T) {
	r := newTrial(t, Options{Jobs: 2}, chore{Fails: 99}, chore{Hangs: 1})
	err := r.run(t.Context())
	if err == nil || !strings.Contains(err.Error(), "(the chore went wrong)") || len(starts(r.tasks[0])) != mostTries || r.alive(t) > 0 {
		t.Errorf("got %v after starts on %v, with %d jobs left", err, starts(r.tasks[0]), r.alive(t))
	}
}

func TestTheWorkOfALostNodeMovesToTheOther(t *testing.T) {
	r := newTrial(t, Options{Jobs: 1}, chore{Hangs: 1}, chore{})
	ended := r.start(t.Context(), t)
	node := starts(r.tasks[0])[0]
	toy.Check(exec.Command("kill-node", node).Run())
	defer func() { toy.Check(exec.Command("start-node", node).Run()) }()
	if err, on := <-ended, starts(r.tasks[0]); err != nil || len(on) != 2 || on[1] == node || !r.tasks[1].Done() {
		t.Errorf("got %v after starts on %v", err, on)
	}
}

func TestAControllerThatStallsOrRestartsGetsOneArray(t *testing.T) {
	for signal, revive := range map[string][]string{"STOP": {"signal-controller", "CONT"}, "TERM": {"slurmctld"}} {
		r := newTrial(t, Options{Jobs: 2}, chore{}, chore{})
		r.Warn = func(text string) {
			if r.warnings = append(r.warnings, text); len(r.warnings) == 1 {
				toy.Check(exec.Command(revive[0], revive[1:]...).Run())
			}
		}
		toy.Check(exec.Command("signal-controller", signal).Run())
		if err := r.run(t.Context()); err != nil || len(r.warnings) == 0 {
			t.Fatalf("%s: got %v, with warnings %q", signal, err, r.warnings)
		}
		if jobs := toy.Must(r.squeue(t.Context())); len(jobs) != 2 || len(starts(r.tasks[0])) != 1 || len(starts(r.tasks[1])) != 1 {
			t.Errorf("%s: the jobs are %v, after %q", signal, jobs, r.warnings)
		}
		t.Log(r.warnings)
	}
}

func TestAnInterruptCancelsThisRunsJobsAndNoOthers(t *testing.T) {
	other, r := newTrial(t, Options{Jobs: 1}, chore{Hangs: 1}), newTrial(t, Options{Jobs: 3}, slices.Repeat([]chore{{Hangs: 1}}, 3)...)
	otherCtx, stopOther := context.WithCancel(t.Context())
	otherEnded := other.start(otherCtx, t)
	ctx, stop := context.WithCancel(t.Context())
	ended := r.start(ctx, t)
	stop()
	if err := <-ended; err == nil || r.alive(t) != 0 || other.alive(t) != 1 {
		t.Errorf("got %v, with %d jobs of this run and %d of the other left", err, r.alive(t), other.alive(t))
	}
	stopOther()
	<-otherEnded
}

func TestAFolderServesOneRunAndTheNextCancelsWhatItLeft(t *testing.T) {
	killed := newTrial(t, Options{Partition: "closed", Time: "7", Memory: 300 << 20}, chore{})
	id := toy.Must(killed.sbatch(t.Context(), [][]task.Task{killed.tasks}))
	if asked := toy.Must(call(t.Context(), "squeue", "--noheader", "--jobs="+id, "--format=%P %l %m")); asked != "closed 7:00 300M\n" {
		t.Errorf("the job asks for %q", asked)
	}
	if _, err := Open(t.Context(), killed.Options); err == nil || killed.alive(t) != 1 {
		t.Fatalf("a second run got %v, and left %d jobs", err, killed.alive(t))
	}
	killed.Close(false)
	if next := newTrial(t, killed.Options); next.alive(t) != 0 {
		t.Error("the killed run's job is still there")
	}
}

func TestSettingsThatCannotWorkFailAtOnce(t *testing.T) {
	for want, options := range map[string]Options{
		"nvalid partition": {Jobs: 1, Partition: "absent"}, "Invalid --time": {Jobs: 1, Time: "soon"}, "would never start": {Jobs: 1, Time: "2:00:00"},
	} {
		r := newTrial(t, options, chore{})
		if err := r.run(t.Context()); err == nil || !strings.Contains(err.Error(), want) || r.alive(t) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTheLargestArrayIsTaken(t *testing.T) {
	r := newTrial(t, Options{Jobs: MostJobs, Partition: "closed"}, make([]chore, 2*MostJobs+1)...)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- r.run(ctx) }()
	eventually(t, "the array is queued", func() bool { return r.alive(t) == MostJobs })
	stop()
	if <-ended; r.alive(t) > 0 {
		t.Errorf("%d jobs are left", r.alive(t))
	}
}
