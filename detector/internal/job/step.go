package job

import (
	"fmt"
	"path/filepath"
)

// KeepSteps has the steps from here on kept in a folder, as those of a stage that counts from 1.
func (r *Run) KeepSteps(dir string, stage int) { r.dir, r.stage, r.steps = dir, stage, 0 }

// Step is the start of the names of a step's files, or "" if none are kept.
type Step string

// Step begins one. A resumed stage takes the same steps in the same order, and so finds their files.
func (r *Run) Step(name string) Step {
	if r.dir == "" {
		return ""
	}
	r.steps++
	return Step(filepath.Join(r.dir, fmt.Sprintf("%d-%02d-%s", r.stage, r.steps, name)))
}

func (s Step) path(part int) string { return fmt.Sprintf("%s-%d.hdet", s, part) }

// Remember returns a part of a step's result from its file, or else computes and saves it.
// T must be a wire type.
func Remember[T any](step Step, part int, compute func() (T, error)) (T, error) {
	if step == "" {
		return compute()
	}
	value, found, err := Load[T](step.path(part))
	if found || err != nil {
		return value, err
	}
	if value, err = compute(); err != nil {
		return value, err
	}
	return value, Save(step.path(part), value)
}
