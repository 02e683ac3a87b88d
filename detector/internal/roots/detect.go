package roots

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

// Detector runs both stages. It is scratch space, and serves one call at a time.
type Detector struct {
	scanner    *Scanner
	croppers   []*Cropper
	crops      [][]uint8
	picture    imaging.Mipmap
	candidates []Peak
	verdicts   []Verdict
	decider    Decider
	found      []Found
}

// NewDetector returns a Detector that divides each picture among jobs goroutines.
func (p *Plan) NewDetector(jobs int) *Detector {
	d := &Detector{scanner: p.NewScanner(jobs), crops: make([][]uint8, jobs)}
	for range jobs {
		d.croppers = append(d.croppers, NewCropper(p.model.Crop))
	}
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
	if err := parallel.For(ctx, len(d.croppers), len(d.candidates), d.judge); err != nil {
		return nil, err
	}
	d.found = d.decider.Decide(d.found[:0], d.scanner.model, d.verdicts, threshold)
	return d.found, nil
}

func (d *Detector) judge(worker, i int) error {
	c := &d.candidates[i]
	d.crops[worker] = d.croppers[worker].Append(d.crops[worker][:0], &d.picture, c.Box)
	d.scanner.model.Judge(&d.verdicts[i], c.View, c.Box, d.crops[worker], d.picture.Image().Bounds())
	return nil
}
