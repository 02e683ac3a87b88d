package slurm

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
)

// isBusy reports whether a command failed in one of the ways of a controller that is
// overloaded, restarting or handing over to its backup.
func isBusy(err error) bool {
	return err != nil && slices.ContainsFunc([]string{
		"Socket timed out", "Unable to contact slurm controller", "Resource temporarily unavailable", "Zero Bytes were transmitted",
		"in standby mode", "Communication connection failure", "Connection refused", "Connection reset", "Transport endpoint is not connected",
	}, func(words string) bool { return strings.Contains(err.Error(), words) })
}

// persist tries again, after ever longer pauses, for as long as the controller is busy and patience lasts.
func (c *Cluster) persist(ctx context.Context, try func() error) error {
	start := time.Now()
	for pause := c.checkEvery; ; pause = min(2*pause, longestPause) {
		err := try()
		if !isBusy(err) {
			return err
		}
		if time.Since(start) >= c.patience {
			return fmt.Errorf("the controller has not answered for %v: %w", c.patience, err)
		}
		if pause == c.checkEvery {
			c.Warn("waiting for Slurm's controller: " + err.Error())
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// submitOnce calls sbatch with args until the controller has an array with the given mark, and
// returns its id. A submission whose answer was lost may have been taken, so the queue is asked first.
func (c *Cluster) submitOnce(ctx context.Context, mark string, args []string) (id string, err error) {
	calls := 0
	err = c.persist(ctx, func() error {
		if calls > 0 {
			if taken, err := c.marked(ctx, mark); err != nil {
				return err
			} else if len(taken) > 0 {
				id = taken[0]
				return nil
			}
		}
		calls++
		out, err := call(ctx, "sbatch", append([]string{"--comment=" + mark}, args...)...)
		if err == nil {
			id, err = parseArrayID(out)
		}
		return err
	})
	if err == nil && calls > 1 {
		c.cancelTwins(ctx, mark, id)
	}
	return id, err
}

// cancelTwins cancels what the controller took only after it had been asked. A twin that
// stays costs time and changes no result, since a task's output appears whole.
func (c *Cluster) cancelTwins(ctx context.Context, mark, id string) {
	taken, _ := c.marked(ctx, mark)
	for _, twin := range taken {
		if twin != id {
			_, _ = call(ctx, "scancel", "--quiet", twin)
		}
	}
}

// marked returns the ids of this run's arrays whose comment is mark.
func (c *Cluster) marked(ctx context.Context, mark string) (ids []string, _ error) {
	out, err := call(ctx, "squeue", append(c.own(), "--all", "--noheader", "--states=all", "--format=%F %k")...)
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); slices.Index(words, mark) > 0 && !slices.Contains(ids, words[0]) {
			ids = append(ids, words[0])
		}
	}
	return ids, err
}
