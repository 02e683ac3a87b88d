package classify

import (
	"math/rand/v2"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// shared is what some classes lend to a discriminant: a centre, a covariance, and how far means lie from that centre.
type shared struct {
	// spread keeps only the directions in which the residuals vary most.
	spread    classifier.Spread
	residuals kernel.Matrix
	// between is B.
	between []float32
}

// share returns what the scatter's classes lend.
func (s *scatter) share(layout grid, rng *rand.Rand) (*shared, error) {
	sketch, err := linear.Sketch(s.residuals, tuning.scatterRank, rng)
	siblings := newContrast(layout)
	siblings.add(s.classMeans(), s.ridge)
	return &shared{classifier.Spread{Centre: s.centre, Scatter: sketch, Ridge: s.ridge}, s.residuals, siblings.between(s.ridge)}, err
}

// shareAll returns what all classes lend, without a fold.
func (p *Problem) shareAll(g groupProblem, fold int) (*shared, error) {
	samples := make([]*propose.Sample, len(p.Samples))
	for i := range samples {
		samples[i] = &p.Samples[i]
	}
	return measureScatter(hierprior.Singletons(len(g.Boxes)), g.outside(fold, samples, true), g.Layout.Len).share(g.Layout, job.Random(g.Seed, job.Sketch, 0))
}

// shareNothing takes the centre and the covariance from the background. The classes tell only how far from it means lie.
func shareNothing(negatives []*propose.Sample, classes []classifier.ClassMean, layout grid, rng *rand.Rand) (*shared, error) {
	background := measureScatter([]int{0}, wire.Each(stats.AtMost(negatives, tuning.scatterSamples), func(s *propose.Sample) *propose.Sample {
		return &propose.Sample{Features: s.Features}
	}), layout.Len)
	s, err := background.share(layout, rng)
	apart, known := newContrast(layout), wellKnown(classes)
	apart.addAbout(background.centre, known, background.ridge, float64(len(known)))
	s.between = apart.between(background.ridge)
	return s, err
}

// discriminant returns that of a scatter's classes.
func (s *shared) discriminant(of *scatter) (*discriminant, error) {
	// Below the classes' offsets stand the errors of those from single photos.
	means := append(of.classMeans(), wire.Each(of.singles, func(one single) classifier.ClassMean { return classifier.ClassMean{Mean: one.mean, Photos: 1} })...)
	offsets, classes := kernel.NewMatrix(len(means), len(s.spread.Centre)), len(of.photos)
	for i, class := range means {
		mu, err := trueOffset(&s.spread, s.between, class)
		if err != nil {
			return nil, err
		}
		if copy(offsets.Row(i), mu); i >= classes {
			kernel.Axpy(offsets.Row(i), -1, offsets.Row(of.singles[i-classes].class))
		}
	}
	d := &discriminant{along: linear.Zero(offsets.Rows, offsets.Cols), length: make([]float64, offsets.Rows), photos: of.photos}
	err := d.fit(s.residuals, s.spread.Ridge, s.spread.Centre, offsets)
	for _, length := range d.length[classes:] {
		d.noise += max(length, 0) / 2 / float64(len(of.singles))
	}
	d.length = d.length[:classes]
	return d, err
}
