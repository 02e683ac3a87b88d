package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/rerig"
	"github.com/hierdet/hdet/mocap"
	"github.com/hierdet/hdet/oneshot"
	"github.com/hierdet/hdet/similarity"
)

// rewritten saves a clip under a rig's conventions, and reads it back.
func rewritten(rig rerig.Rig, c *mocap.Clip, path string) (*mocap.Clip, error) {
	text, err := rig.BVH(c)
	if err = cmp.Or(err, os.WriteFile(path, []byte(text), 0o666)); err != nil {
		return nil, err
	}
	return mocap.Load(path, mocap.Options{})
}

// indexOf indexes some parts of clips, in a folder for each style.
func indexOf(ctx context.Context, set *dataset.Examples, dir string) (*similarity.Index, error) {
	for _, item := range set.Items {
		c, err := item.Clip()
		if err != nil {
			return nil, err
		}
		folder := filepath.Join(dir, set.Classes[item.Class])
		if err := cmp.Or(os.MkdirAll(folder, 0o777), atomicfile.Write(filepath.Join(folder, "walk.bvh"), c.WriteBVH)); err != nil {
			return nil, err
		}
	}
	return similarity.Build(ctx, dir, nil, similarity.Options{Seed: *seed, Jobs: 1})
}

// skeletons rewrites the last 35% of each trial for other skeletons, to query an index of the trials as they were.
func skeletons(ctx context.Context) error {
	set, err := dataset.OpenExamples(ctx, data("walks"), dataset.Options{})
	if err != nil {
		return err
	}
	early, late := part(set, 0, 60), part(set, 65, 100)
	if *tune {
		early, late = part(set, 0, 36), part(set, 39, 60)
	}
	dir, err := os.MkdirTemp("", "skeletons")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	index, err := indexOf(ctx, early, filepath.Join(dir, "gallery"))
	if err != nil {
		return err
	}
	fmt.Println("| Skeleton | Styles whose query brings another first |\n|---|---|")
	for _, rig := range append([]rerig.Rig{{Name: "original"}}, rerig.Rigs...) {
		var missed []string
		for _, query := range late.Items {
			style := set.Classes[query.Class]
			if rig.Name != "original" {
				c, err := query.Clip()
				if query = (dataset.Example{Path: filepath.Join(dir, "query.bvh")}); err == nil {
					_, err = rewritten(rig, c, query.Path)
				}
				if err != nil {
					return err
				}
			}
			found, err := index.Retrieve(ctx, []dataset.Example{query}, similarity.RetrieveOptions{Top: 1, Jobs: 1})
			if err != nil {
				return err
			}
			if first := filepath.Base(filepath.Dir(found.Matches[0].Path)); first != style {
				missed = append(missed, style+" ("+first+")")
			}
		}
		fmt.Printf("| %s | %v |\n", rig.Name, missed)
	}
	return nil
}

// retargeted continues each style on other skeletons, with a model that has met neither.
func retargeted(ctx context.Context) error {
	set, models, trials, err := prepare(ctx)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "skeletons")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fmt.Println("| Skeleton | Largest jump over the real trial's, at worst |\n|---|---|")
	for _, rig := range rerig.Rigs {
		worst := 0.0
		for i, t := range trials {
			jump, err := relativeJump(ctx, models[set.Items[i].Class%2], t, rig, filepath.Join(dir, "trial.bvh"))
			if worst = max(worst, jump); err != nil {
				return err
			}
		}
		fmt.Printf("| %s | %.3f |\n", rig.Name, worst)
	}
	return nil
}

// relativeJump continues a rewritten example, and returns its largest jump over that of the rewritten trial.
func relativeJump(ctx context.Context, m *oneshot.Model, t *trial, rig rerig.Rig, path string) (float64, error) {
	whole, err := rewritten(rig, t.whole, path)
	if err == nil {
		whole, err = whole.Resample(mocap.WindowFPS)
	}
	if err != nil {
		return 0, err
	}
	example, err := whole.Cut(t.start, t.start+t.example.Seconds())
	if err != nil {
		return 0, err
	}
	made, _, err := m.Continue(ctx, example, 10, options())
	if err == nil && *out != "" {
		err = made.Strip(24, 160).Save(filepath.Join(*out, t.style+"-"+rig.Name+".png"))
	}
	if err != nil {
		return 0, err
	}
	return largestJump(made) / largestJump(whole), nil
}
