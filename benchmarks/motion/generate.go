package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/mocap"
	"github.com/hierdet/hdet/oneshot"
)

const exampleFrames = 3 * mocap.WindowFPS

// A trial is one style's real walk at 60 Hz.
type trial struct {
	style          string
	whole, example *mocap.Clip
	// start is the second at which the example begins.
	start float64
	// others are the parts before and after the example, and taught those that the judge learns from.
	others, taught []*mocap.Clip
}

// frames returns a part of a clip, or none if that is shorter than a window.
func frames(c *mocap.Clip, first, end int) []*mocap.Clip {
	cut, err := c.Cut(float64(first)/c.FPS, float64(end)/c.FPS)
	if err != nil || cut.Frames() < mocap.WindowFrames {
		return nil
	}
	return []*mocap.Clip{cut}
}

// newTrial takes as the example the three seconds of the first 60% in which the root goes furthest.
func newTrial(style, path string) (*trial, error) {
	c, err := mocap.Load(path, mocap.Options{})
	if err == nil {
		c, err = c.Resample(mocap.WindowFPS)
	}
	if err != nil {
		return nil, err
	}
	t, early, start, furthest := &trial{style: style, whole: c}, c.Frames()*60/100, 0, 0.0
	for first := 0; first+exampleFrames <= early; first += mocap.WindowFrames {
		if speed := floats.Sum(speeds(frames(c, first, first+exampleFrames)[0])); speed > furthest {
			start, furthest = first, speed
		}
	}
	t.start = float64(start) / c.FPS
	if t.example, t.taught = frames(c, start, start+exampleFrames)[0], frames(c, c.Frames()*65/100, c.Frames()); *tune {
		t.whole = frames(c, 0, early)[0]
	}
	if t.others = append(frames(t.whole, 0, start), frames(t.whole, start+exampleFrames, c.Frames())...); *tune {
		t.taught = t.others
	}
	return t, nil
}

// modelWithout trains on the first 60% of the styles outside one of two folds.
func modelWithout(ctx context.Context, set *dataset.Examples, fold int) (*oneshot.Model, error) {
	path := filepath.Join(*out, fmt.Sprintf("fold%d.hdet", fold))
	if _, err := os.Stat(path); err == nil && *out != "" {
		return oneshot.Load(path)
	}
	known := part(set, 0, 60)
	known.Items = slices.DeleteFunc(known.Items, func(item dataset.Example) bool { return item.Class%2 == fold })
	m, err := oneshot.Train(ctx, known, "hdp-dbm", options())
	if err == nil && *out != "" {
		err = cmp.Or(os.MkdirAll(*out, 0o777), m.Save(path))
	}
	return m, err
}

// prepare returns the styles, a model for each fold, and each style's trial.
func prepare(ctx context.Context) (set *dataset.Examples, models [2]*oneshot.Model, trials []*trial, err error) {
	if set, err = dataset.OpenExamples(ctx, data("walks"), dataset.Options{}); err != nil {
		return nil, models, nil, err
	}
	for fold := 0; fold < len(models) && err == nil; fold++ {
		models[fold], err = modelWithout(ctx, set, fold)
	}
	trials = make([]*trial, len(set.Items))
	for i := 0; i < len(trials) && err == nil; i++ {
		trials[i], err = newTrial(set.Classes[set.Items[i].Class], set.Items[i].Path)
	}
	return set, models, trials, err
}

// generate continues each style for ten seconds, with a model that has never met it.
func generate(ctx context.Context) error {
	set, models, trials, err := prepare(ctx)
	if err != nil {
		return err
	}
	judge := newJudge(trials)
	coder, err := mocap.NewCoder(judge.clips...)
	if err != nil {
		return err
	}
	fmt.Println("Generated / real. Speeds and sliding are in cm/s, jumps in cm, leaning in degrees; the real speed and sliding are the example's.")
	fmt.Println("| Style | Named (votes) | Mean lean / example / trial | Most lean / example / trial | Lowest hips, cm | Speed | Slowest 2 s | Largest jump | Distance ratio: positions, features | Foot sliding |\n|---|---|---|---|---|---|---|---|---|---|")
	for i, t := range trials {
		made, _, err := models[set.Items[i].Class%2].Continue(ctx, t.example, 10, options())
		if err != nil {
			return err
		}
		if err := report(t, made, judge, coder); err != nil {
			return err
		}
		if path := filepath.Join(*out, t.style); *out != "" {
			if err := cmp.Or(atomicfile.Write(path+".bvh", made.WriteBVH), made.Strip(24, 160).Save(path+".png")); err != nil {
				return err
			}
		}
	}
	return nil
}

func report(t *trial, made *mocap.Clip, judge *judge, coder *mocap.Coder) (err error) {
	features := func(c *mocap.Clip) kernel.Matrix {
		encoded, failure := coder.Encode(c)
		err = cmp.Or(err, failure)
		return windows(encoded, coder.Len())
	}
	ratio := func(describe func(*mocap.Clip) kernel.Matrix) float64 {
		var others []kernel.Matrix
		for _, c := range t.others {
			others = append(others, describe(c))
		}
		example := describe(t.example)
		return meanDistance(describe(made), example) / meanDistance(linear.Stack(others), example)
	}
	name, votes := judge.name(made)
	control, _ := judge.name(t.example)
	ours, whole, example := measure(made), measure(t.whole), measure(t.example)
	fmt.Printf("| %s | %s (%.0f%%) / %s | %.0f / %.0f / %.0f | %.0f / %.0f / %.0f | %.0f / %.0f | %.0f / %.0f | %.0f / %.0f | %.1f / %.1f | %.2f, %.2f | %.1f / %.1f |\n",
		t.style, name, 100*votes, control, ours.meanLean, example.meanLean, whole.meanLean, ours.lean, example.lean, whole.lean, ours.hips, whole.hips, ours.speed, example.speed, ours.slowest, example.slowest,
		ours.jump, whole.jump, ratio(postures), ratio(features), ours.sliding, example.sliding)
	return err
}
