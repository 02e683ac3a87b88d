package layout

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kmeans"
	"github.com/hierdet/hdet/internal/linear"
)

// divideByLooks halves a view, up to depth times, where 2-means on one half of
// the boxes finds a difference that also holds in the other half.
func (w warps) divideByLooks(ctx context.Context, examples []example, depth int, rng *rand.Rand) ([][]example, error) {
	whole := [][]example{examples}
	if depth <= 0 || w.countTraining(examples) < 2*tuning.viewBoxes {
		return whole, nil
	}
	all := make([][]uint8, len(examples))
	var halves [2][][]uint8
	for i, e := range examples {
		if all[i] = w.warp[e.instance]; e.side == 1 {
			all[i] = w.crop.Mirror(all[i])
		}
		if half := w.set.Instances[e.instance].Photo % 2; w.set.IsTraining(e.instance) {
			halves[half] = append(halves[half], all[i])
		}
	}
	if min(len(halves[0]), len(halves[1])) < tuning.viewBoxes/2 {
		return whole, nil
	}
	fit, check := w.whiten(stats.AtMost(halves[0], tuning.splitSample)), w.whiten(stats.AtMost(halves[1], tuning.splitSample))
	centres, _, err := kmeans.Lloyd(ctx, fit, splitAlongMainAxis(fit, rng), kmeans.Options{Rounds: tuning.splitRounds})
	if err != nil {
		return nil, err
	}
	// The two sides' means, from one half and the other, have independent noise.
	a, _ := kmeans.Means(fit, kmeans.Assign(fit, centres), 2)
	b, _ := kmeans.Means(check, kmeans.Assign(check, centres), 2)
	dot := func(i, j int) float64 { return float64(kernel.Dot(a.Row(i), b.Row(j))) }
	if (dot(0, 1)+dot(1, 0))/2/math.Sqrt(max(dot(0, 0)*dot(1, 1), 1e-9)) > tuning.splitCosine {
		return whole, nil
	}
	const batch = 512
	var sides [2][]example
	for start := 0; start < len(all); start += batch {
		for i, side := range kmeans.Assign(w.whiten(all[start:min(start+batch, len(all))]), centres) {
			sides[side] = append(sides[side], examples[start+i])
		}
	}
	if min(w.countTraining(sides[0]), w.countTraining(sides[1])) < tuning.viewBoxes {
		return whole, nil
	}
	first, err := w.divideByLooks(ctx, sides[0], depth-1, rng)
	if err != nil {
		return nil, err
	}
	second, err := w.divideByLooks(ctx, sides[1], depth-1, rng)
	return slices.Concat(first, second), err
}

// splitAlongMainAxis returns the means of the rows on either side of the direction in which they vary most.
func splitAlongMainAxis(x kernel.Matrix, rng *rand.Rand) kernel.Matrix {
	mean, axis := linear.MeanRow(x), make([]float32, x.Cols)
	for i := range x.Rows {
		kernel.Axpy(axis, float32(rng.NormFloat64()), x.Row(i))
	}
	for range tuning.axisRounds {
		next, offset := make([]float32, x.Cols), kernel.Dot(mean, axis)
		scale := float32(1 / max(math.Sqrt(linear.SquaredLength(axis)), 1e-9))
		for i := range x.Rows {
			kernel.Axpy(next, scale*(kernel.Dot(x.Row(i), axis)-offset), x.Row(i))
		}
		axis = next
	}
	means, _ := kmeans.Means(x, sidesOfPlane(x, axis, kernel.Dot(mean, axis)), 2)
	return means
}
