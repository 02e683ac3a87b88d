package layout

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kmeans"
)

// chooseGeometry settles the grids, the template shapes and the instances.
func chooseGeometry(ctx context.Context, run *job.Run, set *photos.Set) (*hog.Model, *photos.Set, error) {
	var sizes, aspects, diagonals []float64
	for _, p := range set.Photos {
		diagonals = append(diagonals, math.Hypot(p.Bounds.W, p.Bounds.H))
		for _, o := range p.Objects {
			sizes, aspects = append(sizes, candidate.Size(o.Box)), append(aspects, candidate.LogAspect(o.Box))
		}
	}
	// Templates are as fine as the small objects allow, and crops as the usual ones do.
	side := stats.Clamp(stats.Quantile(sizes, tuning.smallQuantile)/tuning.templatePitch, tuning.leastSide, tuning.mostSide)
	cropSide := stats.Clamp(int(stats.Median(sizes)/tuning.cropPitch), tuning.leastCropSide, tuning.mostCropSide)
	spec := features.Spec{Cell: tuning.cell, Colour: set.Colour}
	m := &hog.Model{
		Coarse: spec, LevelsPerOctave: tuning.levelsPerOctave, Diagonal: stats.Median(diagonals),
		Crop: hog.Crop{Spec: spec, Unit: tuning.sizeUnit, Side: cropSide + 2}, Stages: make([]hog.Stage, 1),
	}
	centres, err := clusterAspects(ctx, aspects)
	for _, aspect := range centres {
		m.Shapes = append(m.Shapes, hog.NewShape(side, aspect))
	}
	smallest := tuning.reach * hog.MinPitch * side
	warnOfSmallBoxes(run, set, smallest)
	return m, set.WithInstances(smallest, tuning.mostInstances), err
}

func warnOfSmallBoxes(run *job.Run, set *photos.Set, smallest float64) {
	var names []string
	all := 0
	for _, p := range set.Photos {
		for _, o := range p.Objects {
			if all++; candidate.Size(o.Box) < smallest {
				names = append(names, p.Name)
			}
		}
	}
	small := len(names)
	if small == 0 {
		return
	}
	const shown = 3
	slices.Sort(names)
	names = slices.Compact(names)
	where := strings.Join(names[:min(len(names), shown)], ", ")
	if len(names) > shown {
		where += fmt.Sprintf(" and %d more photos", len(names)-shown)
	}
	run.Warn(fmt.Sprintf("%d of %d boxes are smaller than %.0f pixels across, which no template reaches, so recall cannot exceed %.3f; they are in %s",
		small, all, smallest*float64(set.Shrink), 1-float64(small)/float64(all), where))
}

// clusterAspects returns the fewest aspects, by k-means, that fit nearly all boxes.
func clusterAspects(ctx context.Context, aspects []float64) ([]float64, error) {
	column := func(values []float64) kernel.Matrix {
		return kernel.Matrix{Rows: len(values), Cols: 1, Stride: 1, Data: wire.Each(values, func(v float64) float32 { return float32(v) })}
	}
	for k := 1; ; k++ {
		centres, members := make([]float64, k), make([][]float64, k)
		for i := range centres {
			centres[i] = stats.Quantile(aspects, (float64(i)+0.5)/float64(k))
		}
		_, labels, err := kmeans.Lloyd(ctx, column(aspects), column(centres), kmeans.Options{Rounds: tuning.shapeRounds})
		if err != nil {
			return nil, err
		}
		for i, c := range labels {
			members[c] = append(members[c], aspects[i])
		}
		fitting := 0
		for c, ofCluster := range members {
			sum := 0.0 // in full precision, since a shape's sides are rounded from the mean
			for _, aspect := range ofCluster {
				sum += aspect
				centres[c] = sum / float64(len(ofCluster))
			}
			for _, aspect := range ofCluster {
				if hog.AspectIoU(aspect, centres[c]) >= tuning.shapeFit {
					fitting++
				}
			}
		}
		if k == tuning.mostShapes || float64(fitting) >= tuning.shapeCover*float64(len(aspects)) {
			return slices.Compact(centres), nil
		}
	}
}
