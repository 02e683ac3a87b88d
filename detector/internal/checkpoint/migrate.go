package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"

	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/modelfile"
)

// readV1 returns the value in a file of version 1. A missing file, or a later one, gives false.
func readV1[T any](path string) (value T, isV1 bool, _ error) {
	f, err := modelfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && f.Version > 1 {
		return value, false, nil
	}
	if value, err = modelfile.ReadGob[T](path, job.Kind, 1); err != nil {
		return value, false, fmt.Errorf("%w (delete it to redo its work)", err)
	}
	return value, true, nil
}

func (f Folder) readKey() (key, bool, error) {
	old, isV1, err := readV1[v1Key](f.path(keyName))
	if isV1 || err != nil {
		return old.key(), isV1, err
	}
	return job.Load[key](f.path(keyName))
}

var v1StepFile = regexp.MustCompile(`^(\d+-\d+-)([a-z]+)(-\d+\.hdet)$`)

// migrate rewrites a folder of version 1, the key last: so a kill leaves it to be finished.
func (f Folder) migrate(k key) error {
	if _, isV1, err := readV1[v1Key](f.path(keyName)); !isV1 {
		return err
	}
	old, isV1, err := readV1[v1Snapshot](f.path(stateName))
	if isV1 {
		err = f.save(old.State.state(), old.State.Warnings)
	}
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := v1StepFile.FindStringSubmatch(e.Name())
		if name == nil || v1Steps[name[2]].rewrite == nil {
			continue
		}
		step := v1Steps[name[2]]
		from, to := f.path(e.Name()), f.path(name[1]+step.name+name[3])
		if err = step.rewrite(from, to); err == nil && to != from {
			err = os.Remove(from)
		}
		if err != nil {
			return err
		}
	}
	return job.Save(f.path(keyName), k)
}

// v1Steps tells, by a step's name in version 1, what it is called now and how its files are rewritten.
var v1Steps = map[string]struct {
	name    string
	rewrite func(from, to string) error
}{
	"read":       {"read", rewritePass[v1Glance]},
	"background": {"background", rewritePass[[]v1Patch]},
	"portraits":  {"warp", rewritePass[[][]uint8]},
	"turn":       {"turn", rewritePass[[]v1TurnedPortraits]},
	"place":      {"place", rewritePass[[]v1Positive]},
	"mine":       {"mine", rewritePass[[][]v1Peak]},
	"audition":   {"respond", rewritePass[[]v1Fitting]},
	"scan":       {"scan", rewritePass[[]v1Candidate]},
	"sift":       {"sift", rewritePass[[]v1Candidate]},
	"gather":     {"gather", rewritePass[[]v1Sample]},
	"review":     {"score", rewritePass[[]v1Verdict]},
	"templates":  {"templates", rewrite(func(m []v1Map) []v1Map { return m })},
	"presence":   {"presence", rewrite(func(p v1Presence) v1Presence { return p })},
	"groups": {"groups", rewrite(func(g v1GroupFit) v2GroupFit {
		out := v2GroupFit{Statistics: wire.FromStatistics(v1Statistics(g.Means, []v1GroupNotes{g.Notes}))}
		for _, w := range g.Weights {
			out.Siblings, out.Refine = append(out.Siblings, w.Siblings), append(out.Refine, w.Refine)
		}
		return out
	})},
}

type v2GroupFit struct {
	Siblings   []v1Map         `json:"siblings"`
	Refine     []v1Map         `json:"refine"`
	Statistics wire.Statistics `json:"statistics"`
}

func rewrite[Old, New any](convert func(Old) New) func(from, to string) error {
	return func(from, to string) error {
		old, isV1, err := readV1[Old](from)
		if !isV1 {
			return err
		}
		return job.Save(to, convert(old))
	}
}

func rewritePass[R any](from, to string) error {
	return rewrite(func(shard struct{ Results []R }) []R { return shard.Results })(from, to)
}
