// Package slurm runs tasks as Slurm job arrays over a shared folder.
//
// Each call of [Cluster.Run] deals its tasks out to the jobs of one array. Only a task's
// output says that it is finished; the queue only says when to stop waiting for one, so
// no accounting is needed. Jobs are never requeued, which would hold them for minutes:
// what a job leaves undone is submitted anew.
//
// The job script is a constant. Paths reach it as arguments and everything else in a
// file, so no shell ever reads a user's text.
package slurm

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/lockfile"
)

// MostJobs is the largest array that Slurm takes by default (MaxArraySize), rounded down.
const MostJobs = 1000

// Command is the word after the program's name that must lead to [Work].
const Command = "slurm-job"

const (
	programName, scriptName, lockName = "hdet", "job.sh", "lock"

	// script takes the program and the plan, and logs beside them.
	script = `#!/bin/sh
exec >>"${2%/*}/${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID.log" 2>&1
exec "$1" ` + Command + ` "$2" "$SLURM_ARRAY_TASK_ID"
`
)

// Options are the settings of a [Cluster].
type Options struct {
	// Dir is a folder of this run's own, which the nodes see under the same path.
	Dir string
	// Resume keeps what an earlier run left in Dir.
	Resume bool
	// Jobs is the most jobs in an array, from 1 to [MostJobs].
	Jobs int
	// Partition, Time and Memory (in bytes) are each job's. Unset, they are the cluster's defaults.
	Partition, Time string
	Memory          int64
	// Note hears of each array, and Warn of jobs that fail or are held up.
	Note, Warn func(string)
}

// Cluster is one run's use of Slurm. It serves one call at a time.
type Cluster struct {
	Options
	name    string // of all its jobs
	workDir string
	lock    *lockfile.Lock
	// checkEvery is the least time between two looks at the queue.
	checkEvery time.Duration
	// patience is how long the controller may be out of reach.
	patience time.Duration
}

// Open takes over a folder. It cancels the jobs that a killed run left behind in it, and
// copies this program there, so that every node runs the very same one.
func Open(ctx context.Context, options Options) (_ *Cluster, err error) {
	for _, program := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(program); err != nil {
			return nil, fmt.Errorf("cannot find Slurm's %s; run this on a machine that can submit jobs", program)
		}
	}
	for _, variable := range []string{"SBATCH_CLUSTERS", "SLURM_CLUSTERS"} {
		if os.Getenv(variable) != "" {
			return nil, errors.New("jobs sent to another cluster cannot be followed; unset " + variable)
		}
	}
	c := &Cluster{Options: options, checkEvery: time.Second, patience: 10 * time.Minute}
	if c.workDir, err = os.Getwd(); err != nil {
		return nil, err
	}
	if err := c.claim(); err != nil {
		return nil, err
	}
	if exists(filepath.Join(c.Dir, scriptName)) {
		err = c.cancel(ctx)
	}
	if err == nil && !c.Resume {
		err = c.empty()
	}
	if err == nil {
		err = c.install()
	}
	if err != nil {
		c.lock.Release()
		return nil, err
	}
	return c, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// claim locks the folder, and names the jobs after it: no other run's have that name.
func (c *Cluster) claim() (err error) {
	if err := os.MkdirAll(c.Dir, 0o777); err != nil {
		return err
	}
	if c.Dir, err = filepath.Abs(c.Dir); err != nil {
		return err
	}
	place, err := filepath.EvalSymlinks(c.Dir)
	if err != nil {
		return err
	}
	c.name = fmt.Sprintf("hdet-%.8x", sha256.Sum256([]byte(place)))
	c.lock, err = lockfile.At(filepath.Join(c.Dir, lockName), c.Dir)
	return err
}

// empty removes the files that runs make, but for the lock.
func (c *Cluster) empty() error {
	entries, err := os.ReadDir(c.Dir)
	for _, e := range entries {
		switch ext := filepath.Ext(e.Name()); {
		case ext == ".hdet", ext == ".log", ext == ".tmp", e.Name() == programName, e.Name() == scriptName:
			err = errors.Join(err, os.Remove(filepath.Join(c.Dir, e.Name())))
		}
	}
	return err
}

func (c *Cluster) install() error {
	path, err := os.Executable()
	if err != nil {
		return err
	}
	program := filepath.Join(c.Dir, programName)
	if err := atomicfile.Copy(path, program); err != nil {
		return err
	}
	return errors.Join(os.Chmod(program, 0o755), atomicfile.WriteBytes(filepath.Join(c.Dir, scriptName), []byte(script)))
}

// Close removes the folder if the work is done, and else leaves it to be resumed.
func (c *Cluster) Close(done bool) {
	// A job that is just ending may still hold its log open. What stays behind does no harm.
	if done {
		_ = c.empty()
	}
	c.lock.Release()
	if done {
		_ = os.Remove(c.Dir)
	}
}
