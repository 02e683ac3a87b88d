package calibrate

import (
	"context"
	"fmt"

	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/binomial"
)

// Bound gives a result its 95% interval, and warns if that is too wide to tell much. The result comes
// from so many independent photos of objects.
//
// A bootstrap can only redraw what it has seen: five photos that were all right stay so in every draw.
// So the interval also holds Wilson's, for a share of that many trials.
func Bound(ctx context.Context, run *job.Run, result *eval.Result, photos int) error {
	draws, err := eval.Resample(ctx, eval.CompareOptions{Samples: tuning.resamplings, Seed: run.Seed}, result)
	if err != nil {
		return err
	}
	low, high := binomial.Wilson(result.MAP, float64(max(photos, 1)))
	result.Interval = &eval.Interval{Low: low, High: high}
	if drawn := draws.Of(0).Interval; drawn != nil {
		result.Interval = &eval.Interval{Low: min(drawn.Low, result.Interval.Low), High: max(drawn.High, result.Interval.High)}
	}
	if result.Interval.High-result.Interval.Low >= tuning.widestInterval {
		run.Warn(fmt.Sprintf("there are too few photos to tell how good the model is: its AP may be anything from %.2f to %.2f", result.Interval.Low, result.Interval.High))
	}
	return nil
}
