package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/hierdet/hdet/oneshot"
)

// generateMotion is `hdet oneshot generate` for a model of clips.
func (a *app) generateMotion(ctx context.Context, m *oneshot.Model, f *generateFlags) error {
	switch {
	case !(f.seconds >= 0 && f.seconds <= 3600):
		return usagef("--seconds must be more than 0, and at most 3600")
	case hasSuffix(f.out, append(pictureSuffixes, ".gif", ".amc")...):
		return usagef("motion is written to a .bvh, .csv or .npy file; `hdet mocap render` draws the first")
	}
	examples, err := a.findItems(ctx, f.examples)
	if err != nil {
		return err
	}
	if len(examples) != 1 || !examples[0].IsClip() {
		return usagef("this model continues motion; name one BVH or AMC clip with --examples")
	}
	path := examples[0].Where()
	example, err := a.loadClip(path, f.clip)
	if err != nil {
		return err
	}
	out, err := a.prepareFile(f.out, "generated.bvh", ".bvh", ".csv", ".npy")
	if err != nil {
		return err
	}
	meter := a.report.startMeter()
	made, group, err := m.Continue(ctx, example, cmp.Or(f.seconds, 10), a.oneshotOptions(oneshot.Options{}, meter))
	if meter.stop(); err != nil {
		return fmt.Errorf("cannot continue %s: %w", path, err)
	}
	return a.finishGenerating(out, m, group, func(string) error { return writeClip(out, made) })
}
