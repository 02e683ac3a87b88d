package main

import (
	"context"
	"fmt"

	"github.com/hierdet/hdet/detector"
)

// directWork is the multiply-adds of correlating the twenty models directly with a padded
// pyramid of 640x480 pixels and 5 levels an octave.
const directWork = 108e9

const exactModel, prunedModel = "voc-exact-5", "voc"

func (b *bench) vocModels(ctx context.Context) (exact, pruned *detector.Model, err error) {
	if exact, err = b.imported(ctx, exactModel, 5, false); err != nil {
		return nil, nil, err
	}
	pruned, err = b.imported(ctx, prunedModel, 0, true)
	return exact, pruned, err
}

// parts times the twenty imported models, at the threshold that their AP is measured at.
func (b *bench) parts(ctx context.Context) error {
	exact, pruned, err := b.vocModels(ctx)
	if err != nil {
		return err
	}
	photos, err := b.photos(ctx, 10, "")
	if err != nil {
		return err
	}
	one, two := detector.Options{Threshold: detector.WeakThreshold, Jobs: 1}, detector.Options{Threshold: detector.WeakThreshold, Jobs: 2}
	oneFast, twoFast := one, two
	oneFast.Fast, twoFast.Fast = true, true
	var peak float64
	times, err := race(b.rounds, photos, timed(detecting(ctx, exact, one)), timed(detecting(ctx, pruned, one)),
		elapsed(detecting(ctx, exact, two)), elapsed(detecting(ctx, pruned, two)),
		timed(detecting(ctx, pruned, oneFast)), elapsed(detecting(ctx, pruned, twoFast)), b.peak(&peak))
	if err != nil {
		return err
	}
	bound := 1000 * directWork / peak
	fmt.Printf("The core's peak is %.1f G multiply-adds a second, so direct correlation takes %.0f ms at best\n", peak/1e9, bound)
	fmt.Printf("Exact, 5 levels an octave: %.0f ms, and %.0f ms on two cores\n", times[0], times[2])
	b.atLeast("exact, times faster than the direct bound", bound/times[0], 1.5)
	fmt.Printf("Cascade, 10 levels an octave: %.0f ms, and %.0f ms on two cores\n", times[1], times[3])
	b.atLeast("cascade, times faster than the direct bound", bound/times[1], 9)
	note("cascade, frames a second on two cores", 1000/times[3])
	fmt.Printf("Fast, 3 levels an octave: %.0f ms, and %.0f ms on two cores\n", times[4], times[5])
	b.atLeast("fast, times faster than the direct bound", bound/times[4], 12)
	b.atLeast("fast, frames a second on two cores", 1000/times[5], 15)
	return nil
}
