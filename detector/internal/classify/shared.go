package classify

import (
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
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
	// between is B, or nil if means are not shrunk.
	between []float32
}

// share returns what the scatter's classes lend.
func (s *scatter) share(layout candidate.Layout, rng *rand.Rand) (*shared, error) {
	sketch, err := linear.Sketch(s.residuals, tuning.scatterRank, rng)
	siblings := newContrast(layout)
	siblings.add(s.classMeans(), s.ridge)
	return &shared{classifier.Spread{Centre: s.centre, Scatter: sketch, Ridge: s.ridge}, s.residuals, siblings.between(s.ridge)}, err
}

// shareAll returns what all classes lend, without a fold.
func (p *Problem) shareAll(fold int, seed uint64) (*shared, error) {
	samples, layout := make([]*propose.Sample, len(p.Samples)), p.Model.Stages[0].Layout
	for i := range samples {
		samples[i] = &p.Samples[i]
	}
	return measureScatter(hierprior.Singletons(len(p.Set.Classes)), p.outside(fold, samples, true), layout.Common).share(layout, job.Random(seed, job.Sketch, 0))
}

// shareNothing takes the covariance from the background.
func shareNothing(negatives []*propose.Sample, centre []float32) *shared {
	background := wire.Each(stats.AtMost(negatives, tuning.scatterSamples), func(s *propose.Sample) *propose.Sample {
		return &propose.Sample{Features: s.Features}
	})
	s := measureScatter([]int{0}, background, len(centre))
	return &shared{spread: classifier.Spread{Centre: centre, Ridge: s.ridge}, residuals: s.residuals}
}

func (s *shared) discriminant(means []classifier.ClassMean) (d *discriminant, err error) {
	offsets := kernel.NewMatrix(len(means), len(s.spread.Centre))
	d = &discriminant{along: linear.Zero(offsets.Rows, offsets.Cols), length: make([]float64, offsets.Rows)}
	for c, class := range means {
		mu := slices.Clone(class.Mean)
		if s.between == nil {
			kernel.Axpy(mu, -1, s.spread.Centre)
		} else if mu, err = trueOffset(&s.spread, s.between, class); err != nil {
			return nil, err
		}
		copy(offsets.Row(c), mu)
		d.photos = append(d.photos, class.Photos)
	}
	return d, d.fit(s.residuals, s.spread.Ridge, s.spread.Centre, offsets)
}
