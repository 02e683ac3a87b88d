package hog

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/boxgrid"
)

// Prepare is part of [candidate.Proposer].
func (m *Model) Prepare(weights candidate.Weights) candidate.Plan {
	p := NewPlan(m)
	p.parts = make([][]partBank, len(m.Stages))
	for k, s := range m.Stages {
		if s.Parts.Count == 0 || weights == nil {
			continue
		}
		p.parts[k] = make([]partBank, len(m.Templates))
		for v, t := range m.Templates {
			if t.Reflected {
				p.parts[k][v] = p.parts[k][v-1]
			} else if w := weights(k, v); w.Weights != nil {
				p.parts[k][v] = s.Parts.pack(w, m.partsStart(k))
			}
		}
	}
	return p
}

// scanner is HOG's [candidate.Scanner].
type scanner struct {
	*Plan
	scan        *Scan
	describers  []describer
	picture     *imaging.Mipmap
	exact, fast bool
	grid        boxgrid.Grid
	crops       map[cropKey][]uint8 // of the picture at hand, if variants share them
}

// describer is one worker's scratch space.
type describer struct {
	candidate.Description
	cropper     *Cropper
	placers     []partPlacer // by stage
	surrounders []surrounder // by stage
}

type cropKey struct {
	box      imaging.Box
	mirrored bool
}

// NewScanner is part of [candidate.Plan].
func (p *Plan) NewScanner(jobs int) candidate.Scanner { return p.newScanner(jobs) }

func (p *Plan) newScanner(jobs int) *scanner {
	s, stages := &scanner{Plan: p, scan: p.NewScan(jobs), describers: make([]describer, jobs)}, len(p.model.Stages)
	for i := range s.describers {
		s.describers[i] = describer{cropper: NewCropper(p.model.Crop), placers: make([]partPlacer, stages), surrounders: make([]surrounder, stages)}
	}
	return s
}

func (s *scanner) Open(_ context.Context, picture *imaging.Mipmap, mode candidate.Mode) error {
	s.picture, s.exact, s.fast = picture, mode.Thorough, mode.Fast
	return nil
}

func (s *scanner) Propose(ctx context.Context, dst []candidate.Candidate) ([]candidate.Candidate, error) {
	peaks, err := s.scan.Peaks(ctx, s.picture, Query{Exact: s.exact, Fast: s.fast})
	for v, ofView := range peaks {
		if err := ctx.Err(); err != nil {
			return dst, err
		}
		dst = s.appendCandidates(dst, v, Distinct(ofView, &s.grid))
	}
	return dst, err
}

func (s *scanner) appendCandidates(dst []candidate.Candidate, view int, peaks []Peak) []candidate.Candidate {
	for _, p := range peaks {
		dst = append(dst, candidate.Candidate{View: view, Box: p.Box, Margin: float64(p.Score - s.model.Templates[view].Threshold)})
	}
	return dst
}

func (s *scanner) Describe(worker int, r candidate.Request) candidate.Description {
	d, stage := &s.describers[worker], &s.model.Stages[r.Stage]
	s.crop(d, cropKey{r.Box, r.Mirrored})
	if stage.Surround.Side > 0 {
		d.Features = d.surrounders[r.Stage].append(d.Features, stage.Surround, s.picture, r.Box, r.Mirrored)
	}
	if d.Parts = d.Parts[:0]; stage.Parts.Count > 0 {
		p := &d.placers[r.Stage]
		p.look(stage.Parts, s.picture, r.Box, r.Mirrored)
		d.Features = p.place(d.Features, stage.Parts, s.parts[r.Stage][r.View], stage.Anchors[s.model.Templates[r.View].Group], s.exact)
		d.Parts = p.appendBoxes(d.Parts, stage.Parts, r.Box, r.Mirrored)
	}
	return d.Description
}

// crop starts the features with a box's crop.
func (s *scanner) crop(d *describer, key cropKey) {
	if known := s.crops[key]; known != nil {
		d.Features = append(d.Features[:0], known...)
		return
	}
	d.Features = d.cropper.Append(d.Features[:0], s.picture, key.box)
	if crop := s.model.Crop; key.mirrored {
		cells := d.Features[:crop.Cells()]
		crop.Spec.Mirror(cells, cells, crop.Side, crop.Side)
	}
	if s.crops != nil {
		s.crops[key] = slices.Clone(d.Features)
	}
}
