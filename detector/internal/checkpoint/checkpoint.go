// Package checkpoint keeps what the stages of training hand on, so that a run can go on
// after it was stopped. The folder holds
//
//	key.hdet              the data and the settings that the rest belongs to
//	state.hdet            the state after the last finished stage
//	S-N-NAME[-PART].hdet  the result of step N of stage S, until that stage ends
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/job"
)

const keyName, stateName = "key.hdet", "state.hdet"

// stepFile also matches what a write that was killed leaves behind.
var stepFile = regexp.MustCompile(`^(\d+-\d+-[a-z0-9-]+\.hdet|\.hdet-\w+\.tmp)$`)

// Folder is one of checkpoints, or "" if none are kept.
type Folder string

func (f Folder) path(name string) string { return filepath.Join(string(f), name) }

// Open takes up the run whose checkpoints are in the folder if resume is set, or else starts
// one there. It returns the state to go on from, and has the run keep its steps.
func (f Folder) Open(ctx context.Context, run *job.Run, data *dataset.Dataset, s Settings, resume bool) (State, error) {
	if f == "" {
		return State{}, nil
	}
	if err := os.MkdirAll(string(f), 0o777); err != nil {
		return State{}, fmt.Errorf("cannot make the folder for checkpoints: %w", err)
	}
	now, err := newKey(ctx, run.Jobs, data, s)
	if err != nil {
		return State{}, err
	}
	run.KeepSteps(string(f), 1)
	if resume {
		before, found, err := f.readKey()
		if err != nil {
			return State{}, err
		}
		if found {
			if change := before.change(now); change != "" {
				return State{}, fmt.Errorf("cannot resume from %s: %s", f, change)
			}
			return f.restore(run, data, now)
		}
	}
	// The old key goes first, so that a kill never leaves it beside half of its files.
	for _, stale := range []func(string) bool{
		func(name string) bool { return name == keyName },
		func(name string) bool { return name == stateName || stepFile.MatchString(name) },
	} {
		if err := f.remove(stale); err != nil {
			return State{}, err
		}
	}
	return State{}, job.Save(f.path(keyName), now)
}

func (f Folder) restore(run *job.Run, data *dataset.Dataset, k key) (State, error) {
	if err := f.migrate(k); err != nil {
		return State{}, err
	}
	w, found, err := job.Load[wireState](f.path(stateName))
	if !found {
		return State{}, err
	}
	s, err := w.state()
	if err != nil {
		return State{}, fmt.Errorf("%s: %w (delete it to redo its work)", f.path(stateName), err)
	}
	for i := range s.Set.Photos { // the set may have moved
		p := &s.Set.Photos[i]
		p.Name, p.Path = data.Items[p.Item].Name, data.Items[p.Item].Path
	}
	run.Warnings = w.Warnings
	run.KeepSteps(string(f), s.Stages+1)
	return s, nil
}

// Save replaces the results of a stage's steps by the state that they led to.
func (f Folder) Save(run *job.Run, s State) error {
	if f == "" {
		return nil
	}
	if err := f.save(s, run.Warnings); err != nil {
		return err
	}
	run.KeepSteps(string(f), s.Stages+1)
	return f.remove(stepFile.MatchString)
}

func (f Folder) save(s State, warnings []string) error {
	w, err := newWireState(s, warnings)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path(stateName), err)
	}
	return job.Save(f.path(stateName), w)
}

func (f Folder) remove(match func(name string) bool) error {
	entries, err := os.ReadDir(string(f))
	for _, e := range entries {
		if match(e.Name()) {
			err = errors.Join(err, os.Remove(f.path(e.Name())))
		}
	}
	return err
}
