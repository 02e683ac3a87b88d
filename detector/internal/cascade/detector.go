package cascade

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// Detector runs the whole cascade. It is scratch space, and serves one call at a time.
type Detector struct {
	scorer     *Scorer
	scoring    *parallel.Loop
	picture    imaging.Mipmap
	candidates []candidate.Candidate
	scored     []classifier.Scored
	suppressor suppress.Suppressor
	found      []suppress.Found
}

// NewDetector returns a Detector that divides each picture among jobs goroutines.
func (p *Plan) NewDetector(jobs int) *Detector {
	d := &Detector{scorer: p.NewScorer(jobs)}
	d.scoring = parallel.NewLoop(jobs, func(worker, i int) error {
		d.scorer.Score(worker, &d.scored[i], 0, d.candidates[i])
		return nil
	})
	return d
}

// Scanner returns the proposer's, which keeps the last picture open.
func (d *Detector) Scanner() candidate.Scanner { return d.scorer.Scanner }

// Detect returns the detections that score at least threshold, best first. The
// result is valid until the next call.
func (d *Detector) Detect(ctx context.Context, image *imaging.Image, threshold float64, mode candidate.Mode) (_ []suppress.Found, err error) {
	d.picture.Reset(image)
	if err = d.scorer.Open(ctx, &d.picture, mode); err != nil {
		return nil, err
	}
	if d.candidates, err = d.scorer.Propose(ctx, d.candidates[:0]); err != nil {
		return nil, err
	}
	d.scored = slices.Grow(d.scored[:0], len(d.candidates))[:len(d.candidates)]
	if err = d.scoring.Run(ctx, len(d.candidates)); err != nil {
		return nil, err
	}
	d.suppressor.Done = ctx.Done()
	d.found = d.suppressor.Detect(d.found[:0], d.scorer.model, d.scored, threshold)
	if err = ctx.Err(); err != nil {
		return nil, err
	}
	return d.found, nil
}
