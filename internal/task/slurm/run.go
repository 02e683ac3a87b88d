package slurm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/textfile"
)

const (
	// mostTries is how many jobs in a row may end without finishing any of the same tasks.
	mostTries = 3
	// mostSilences is how many times in a row squeue may fail for a cause that [isBusy] does not know.
	mostSilences = 10
	// longestPause is the most time between two questions to the controller.
	longestPause = 30 * time.Second
)

// ownLimit matches the reasons for which Slurm holds a job that breaks a limit all by itself. Limits on
// a group, a user or a number of jobs clear as other jobs end, and PartitionNodeLimit as nodes come back.
var ownLimit = regexp.MustCompile(`^((QOS|Assoc)Max\w+Per(Job|Node)(Limit)?|QOSMin\w+|MaxMemPerLimit)$`)

// A share is the tasks of one job, and of those that take its place.
type share struct {
	left  []int  // the unfinished tasks
	job   string // "ARRAY_INDEX", or "" if it is to be submitted
	tries int    // jobs that have ended since it last advanced
}

// A watch is the state of one call of Run.
type watch struct {
	*Cluster
	tasks    []task.Task
	finished func(int)
	shares   []*share // with tasks left
	silences int
	told     map[string]bool // the reasons for waiting
}

// Run is a [task.Runner]. If it fails or ctx ends, it cancels its jobs.
func (c *Cluster) Run(ctx context.Context, tasks []task.Task, finished func(i int)) error {
	w := &watch{Cluster: c, tasks: tasks, finished: finished, told: map[string]bool{}}
	for i := range tasks {
		if i < c.Jobs {
			w.shares = append(w.shares, &share{})
		}
		s := w.shares[i%c.Jobs]
		s.left = append(s.left, i)
	}
	err := w.wait(ctx)
	if err != nil {
		ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer stop()
		if err := c.cancel(ctx); err != nil {
			c.Warn(err.Error())
		}
	}
	return err
}

// wait looks at the folder often and at the queue seldom, and at both less as time goes by:
// the manual asks that programs spare the controller.
func (w *watch) wait(ctx context.Context) error {
	start := time.Now()
	checked := start
	for w.collect(); len(w.shares) > 0; w.collect() {
		pause := min(max(time.Since(start)/4, w.checkEvery), longestPause)
		if time.Since(checked) >= pause {
			if err := w.check(ctx); err != nil {
				return err
			}
			checked = time.Now()
		}
		if err := w.submit(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause / 10):
		}
	}
	return nil
}

// collect notes the tasks that have finished. It lists their folder, since NFS
// remembers for a while that a name was missing, but lists afresh.
func (w *watch) collect() {
	listed, present := map[string]bool{}, map[string]bool{}
	done := func(i int) bool {
		output := filepath.Clean(w.tasks[i].Output)
		if dir := filepath.Dir(output); !listed[dir] {
			listed[dir] = true
			entries, _ := os.ReadDir(dir) // if it is gone, the jobs fail and say so
			for _, e := range entries {
				present[filepath.Join(dir, e.Name())] = true
			}
		}
		return present[output]
	}
	w.shares = slices.DeleteFunc(w.shares, func(s *share) bool {
		var left []int
		for _, i := range s.left {
			if done(i) {
				s.tries = 0
				w.finished(i)
			} else {
				left = append(left, i)
			}
		}
		s.left = left
		return len(left) == 0
	})
}

// submit makes an array of the shares that have no job.
func (w *watch) submit(ctx context.Context) error {
	var idle []*share
	var lists [][]task.Task
	count := 0
	for _, s := range w.shares {
		if s.job == "" {
			list := make([]task.Task, len(s.left))
			for k, i := range s.left {
				list[k] = w.tasks[i]
			}
			idle, lists, count = append(idle, s), append(lists, list), count+len(list)
		}
	}
	if len(idle) == 0 {
		return nil
	}
	array, err := w.sbatch(ctx, lists)
	if err != nil {
		return err
	}
	for k, s := range idle {
		s.job = fmt.Sprintf("%s_%d", array, k)
	}
	w.Note(fmt.Sprintf("Slurm array %s: %s in %s", array, textfile.Count(count, "task"), textfile.Count(len(idle), "job")))
	return nil
}

// check frees the shares whose jobs have ended early.
func (w *watch) check(ctx context.Context) error {
	queue, err := w.squeue(ctx)
	if err != nil {
		if w.silences++; w.silences == mostSilences || isBusy(err) {
			return err
		}
		return ctx.Err()
	}
	w.silences = 0
	w.collect() // a job may have finished since the last look
	var failures []string
	for _, s := range w.shares {
		now := queue[s.job]
		if !now.ended() {
			if err := w.explainWait(now); err != nil {
				return err
			}
			continue
		}
		failure := w.describeEnd(s.job, now)
		if s.tries++; s.tries == mostTries {
			return fmt.Errorf("gave up on a task after %d tries, whose logs are in %s: %s", mostTries, w.Dir, failure)
		}
		s.job, failures = "", append(failures, failure)
	}
	if len(failures) > 0 {
		w.Warn(fmt.Sprintf("trying the work of %s again: %s", textfile.Count(len(failures), "job"), failures[0]))
	}
	return nil
}

// explainWait tells once of each unusual reason for which jobs wait, and fails if they would for ever.
func (w *watch) explainWait(s status) error {
	switch {
	case s.state != "PENDING" || w.told[s.reason] || slices.Contains([]string{"", "None", "Priority", "Resources"}, s.reason):
	case s.reason == "PartitionTimeLimit":
		return fmt.Errorf("the jobs would never start, as their time limit is over the partition's (%s)", s.reason)
	case ownLimit.MatchString(s.reason):
		return fmt.Errorf("the jobs would never start, as each alone breaks a limit (%s); change --slurm-time, --slurm-memory or SBATCH_QOS", s.reason)
	default:
		w.told[s.reason] = true
		w.Note("Slurm holds jobs back: " + s.reason)
	}
	return nil
}

// describeEnd gives a job's state and its last words.
func (w *watch) describeEnd(job string, s status) string {
	text := "job " + job + " ended"
	if s.state != "" && s.state != "COMPLETING" {
		text += " as " + s.state
	}
	log, err := os.ReadFile(filepath.Join(w.Dir, job+".log"))
	if words := lastLine(string(log)); words != "" {
		return text + " (" + words + ")"
	}
	if err != nil && s.state == "FAILED" {
		return text + " and left no log; the nodes must be able to write to " + w.Dir
	}
	return text
}
