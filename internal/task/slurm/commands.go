package slurm

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/task"
)

// call runs one of Slurm's commands, and returns what it printed.
func call(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	// The user's defaults for sbatch apply, such as SBATCH_ACCOUNT, but for those that would
	// block it or divert the log. Defaults for the other two would hide some of the jobs.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return slices.ContainsFunc([]string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ERROR="}, func(prefix string) bool { return strings.HasPrefix(v, prefix) })
	})
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s failed (%w): %s", program, err, strings.Join(strings.Fields(complaint.String()), " "))
	}
	return string(out), nil
}

// sbatch submits an array with a job for each list of tasks, and returns its id.
func (c *Cluster) sbatch(ctx context.Context, lists [][]task.Task) (string, error) {
	mark := "plan-" + rand.Text()[:10]
	planPath := filepath.Join(c.Dir, mark+".hdet")
	if err := modelfile.WriteGob(planPath, planKind, planVersion, plan{c.workDir, lists}); err != nil {
		return "", err
	}
	// Slurm adds its own words to the log, as on a time limit. It reads the whole path as a
	// pattern, in which not every name can be spelled.
	log := filepath.Join(c.Dir, "%A_%a.log")
	if strings.ContainsAny(c.Dir, `%\`) {
		log = os.DevNull
	}
	args := []string{
		"--parsable", "--job-name=" + c.name, fmt.Sprintf("--array=0-%d", len(lists)-1), "--no-requeue",
		"--nodes=1", "--ntasks=1", "--cpus-per-task=1", "--chdir=" + c.Dir, "--output=" + log, "--open-mode=append",
	}
	if c.Partition != "" {
		args = append(args, "--partition="+c.Partition)
	}
	if c.Time != "" {
		args = append(args, "--time="+c.Time)
	}
	if c.Memory > 0 {
		args = append(args, fmt.Sprintf("--mem=%dM", c.Memory>>20))
	}
	return c.submitOnce(ctx, mark, append(args, filepath.Join(c.Dir, scriptName), filepath.Join(c.Dir, programName), planPath))
}

// parseArrayID reads "ID" or "ID;CLUSTER". Sites make sbatch print notices before it.
func parseArrayID(out string) (string, error) {
	id, _, _ := strings.Cut(lastLine(out), ";")
	if _, err := strconv.ParseUint(id, 10, 32); err != nil {
		return "", fmt.Errorf("sbatch printed %q in place of a job's id", out)
	}
	return id, nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndex(text, "\n")+1:]
}

// status is what the queue says of a job. It is blank once Slurm has forgotten the job.
type status struct{ state, reason string }

// ended reports whether the job will do no more. One that is completing can stay so
// for as long as its node is out of reach.
func (s status) ended() bool {
	return slices.Contains([]string{
		"", "BOOT_FAIL", "CANCELLED", "COMPLETED", "COMPLETING", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "TIMEOUT",
	}, s.state)
}

func (c *Cluster) own() []string {
	return []string{"--name=" + c.name, "--user=" + strconv.Itoa(os.Getuid())}
}

// squeue returns the status of this run's jobs, by "ARRAY_INDEX".
func (c *Cluster) squeue(ctx context.Context) (map[string]status, error) {
	var out string
	err := c.persist(ctx, func() (err error) {
		out, err = call(ctx, "squeue", append(c.own(), "--all", "--array", "--noheader", "--states=all", "--format=%F_%K %T %r")...)
		return err
	})
	return parseQueue(out), err
}

func parseQueue(out string) map[string]status {
	queue := map[string]status{}
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) >= 2 {
			queue[words[0]] = status{words[1], strings.Join(words[2:], " ")}
		}
	}
	return queue
}

// cancel goes by name, which also finds an array whose sbatch was interrupted before it told the id.
func (c *Cluster) cancel(ctx context.Context) error {
	if err := c.persist(ctx, func() error {
		_, err := call(ctx, "scancel", append(c.own(), "--quiet")...)
		return err
	}); err != nil {
		return fmt.Errorf("%w; end the jobs with `scancel --name=%s`", err, c.name)
	}
	return nil
}
