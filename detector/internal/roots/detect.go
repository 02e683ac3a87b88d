package roots

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// Detector runs the whole cascade. It is scratch space, and serves one call at a time.
type Detector struct {
	scanner    *Scanner
	hearings   []*Hearing
	judging    *parallel.Loop
	picture    imaging.Mipmap
	candidates []Peak
	verdicts   []Verdict
	decider    Decider
	found      []Found
}

// NewDetector returns a Detector that divides each picture among jobs goroutines.
func (p *Plan) NewDetector(jobs int) *Detector {
	d := &Detector{scanner: p.NewScanner(jobs)}
	for range jobs {
		d.hearings = append(d.hearings, p.bench.NewHearing())
	}
	d.judging = parallel.NewLoop(jobs, d.judge)
	return d
}

// Detect returns the detections that score at least threshold, best first. The
// result is valid until the next call.
func (d *Detector) Detect(ctx context.Context, image *imaging.Image, threshold float64, exact bool) ([]Found, error) {
	d.picture.Reset(image)
	peaks, err := d.scanner.Scan(ctx, &d.picture, Query{Exact: exact})
	if err != nil {
		return nil, err
	}
	d.candidates = d.candidates[:0]
	for _, ofView := range peaks {
		d.candidates = append(d.candidates, Distinct(ofView)...)
	}
	d.verdicts = slices.Grow(d.verdicts[:0], len(d.candidates))[:len(d.candidates)]
	if err := d.judging.Run(ctx, len(d.candidates)); err != nil {
		return nil, err
	}
	d.found = d.decider.Decide(d.found[:0], d.scanner.model, d.verdicts, threshold)
	return d.found, nil
}

func (d *Detector) judge(worker, i int) error {
	c := &d.candidates[i]
	d.hearings[worker].Exact = d.scanner.query.Exact
	d.hearings[worker].Try(&d.verdicts[i], 0, &d.picture, c.View, c.Box)
	return nil
}
