package classify

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// scatter is the class means of a group's positives, and their pooled within-class
// covariance: residuals' residuals + ridge I.
type scatter struct {
	means     kernel.Matrix
	photos    []int // in which each class was seen
	centre    []float32
	residuals kernel.Matrix
	ridge     float32
	singles   []single
}

// single is what the mean of a class of many photos would be, had it only one of them.
type single struct {
	class int
	mean  []float32
}

// isAligned reports whether a positive sits well enough on its object to show
// what the class looks like.
func isAligned(s *propose.Sample) bool {
	c := s.Correction
	return !s.Found || max(abs(c[0]), abs(c[1])) < tuning.alignedShift && max(abs(c[2]), abs(c[3])) < tuning.alignedStretch
}

func abs(x float32) float32 { return max(x, -x) }

// measureScatter takes a group's positives, in the order of their photos.
func measureScatter(classes []int, positives []*propose.Sample, dim int) *scatter {
	s := &scatter{means: kernel.NewMatrix(len(classes), dim), photos: make([]int, len(classes)), centre: make([]float32, dim)}
	byClass := make([][]*propose.Sample, len(classes))
	for _, p := range positives {
		if c := slices.Index(classes, p.Class); isAligned(p) {
			byClass[c] = append(byClass[c], p)
		}
	}
	present := 0
	for c, samples := range byClass {
		for i, p := range samples {
			kernel.AxpyBytes(s.means.Row(c), linear.Unit/float32(len(samples)), p.Features[:dim])
			if i == 0 || p.Photo != samples[i-1].Photo {
				s.photos[c]++
			}
		}
		if present += min(len(samples), 1); s.photos[c] >= tuning.steadyPhotos {
			s.singles = append(s.singles, single{c, meanIn(samples, samples[0].Photo, dim)}, single{c, meanIn(samples, samples[len(samples)/2].Photo, dim)})
		}
	}
	s.singles = stats.AtMost(s.singles, tuning.singlePhotos)
	for c := range classes {
		kernel.Axpy(s.centre, 1/float32(max(present, 1)), s.means.Row(c))
	}
	rows := stats.AtMost(slices.Concat(byClass...), tuning.scatterSamples)
	s.residuals = kernel.NewMatrix(max(len(rows), 1), dim)
	scale, trace := float32(1/math.Sqrt(float64(s.residuals.Rows))), 0.0
	for i, p := range rows {
		kernel.AxpyBytes(s.residuals.Row(i), scale*linear.Unit, p.Features[:dim])
		kernel.Axpy(s.residuals.Row(i), -scale, s.means.Row(slices.Index(classes, p.Class)))
		trace += linear.SquaredLength(s.residuals.Row(i))
	}
	s.ridge = float32(tuning.ridgeShare * max(trace/float64(dim), tuning.leastVariance))
	return s
}

func meanIn(samples []*propose.Sample, photo, dim int) []float32 {
	var features [][]uint8
	for _, s := range samples {
		if s.Photo == photo {
			features = append(features, s.Features[:dim])
		}
	}
	return linear.Mean(features)
}

func (s *scatter) classMeans() []classifier.ClassMean {
	means := make([]classifier.ClassMean, s.means.Rows)
	for c := range means {
		means[c] = classifier.ClassMean{Mean: s.means.Row(c), Photos: s.photos[c]}
	}
	return means
}
