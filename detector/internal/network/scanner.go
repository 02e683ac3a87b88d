package network

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

type plan struct {
	model    *Model
	whitener Whitener
	matcher  matcher
}

// Prepare is part of [candidate.Proposer].
func (m *Model) Prepare(candidate.Weights) candidate.Plan {
	return &plan{m, m.Whitener(), newMatcher(m)}
}

// shared holds all of a picture that no class has a say in.
type shared struct {
	*Boxes
	whitener Whitener
	picture  *imaging.Mipmap
	workers  []worker
	// descriptors is nil until the head's boxes are described. pooled holds their vectors, and rows their numbers.
	descriptors *kernel.Matrix
	pooled      []float32
	rows        map[imaging.Box]int
}

// worker is the scratch space for describing boxes.
type worker struct {
	cropper *hog.Cropper
	pooled  []float32
	crop    []uint8
	// known holds the features of the picture's boxes so far, since each is a candidate of several classes.
	known map[describedBox][]uint8
}

type describedBox struct {
	box      imaging.Box
	mirrored bool
}

// Scanner is the network's [candidate.Scanner].
type Scanner struct {
	*shared
	matcher matcher
	// follower is set if another scanner opens the pictures.
	follower bool
}

func (p *plan) NewScanner(jobs int) candidate.Scanner { return p.newScanner(jobs) }

func (p *plan) newScanner(jobs int) *Scanner {
	return &Scanner{shared: &shared{Boxes: p.model.NewBoxes(jobs), whitener: p.whitener, workers: make([]worker, jobs), rows: map[imaging.Box]int{}}, matcher: p.matcher}
}

// NewScanners is part of [candidate.Sharing].
func (p *plan) NewScanners(plans []candidate.Plan) []candidate.Scanner {
	first := p.newScanner(1)
	scanners := []candidate.Scanner{first}
	for _, other := range plans[1:] {
		scanners = append(scanners, &Scanner{shared: first.shared, matcher: other.(*plan).matcher, follower: true})
	}
	return scanners
}

// Open is part of [candidate.Scanner].
func (s *Scanner) Open(ctx context.Context, picture *imaging.Mipmap, mode candidate.Mode) error {
	if s.follower {
		return nil
	}
	s.picture, s.descriptors = picture, nil
	clear(s.rows)
	for _, w := range s.workers {
		clear(w.known)
	}
	return s.Boxes.Open(ctx, picture.Image(), mode)
}

// Propose is part of [candidate.Scanner].
func (s *Scanner) Propose(ctx context.Context, dst []candidate.Candidate) ([]candidate.Candidate, error) {
	proposals := s.Proposals()
	if s.descriptors == nil {
		n := s.model.PooledLen()
		s.pooled = slices.Grow(s.pooled[:0], n*len(proposals))[:n*len(proposals)]
		objects := kernel.NewMatrix(len(proposals), s.model.Channels)
		for i, p := range proposals {
			s.Pool(s.pooled[i*n:][:n], p.Box)
			s.Object(objects.Row(i), p.Box, s.pooled[i*n:][:n])
			s.rows[p.Box] = i
		}
		s.descriptors = new(s.whitener.Descriptors(objects))
	}
	return s.matcher.appendCandidates(dst, proposals, *s.descriptors), ctx.Err()
}

// Describe is part of [candidate.Scanner]. Only the crop shows whether a box is mirrored.
func (b *shared) Describe(worker int, r candidate.Request) candidate.Description {
	w, m, key := &b.workers[worker], b.model, describedBox{r.Box, r.Mirrored}
	if w.known == nil {
		if w.known, w.pooled = map[describedBox][]uint8{}, make([]float32, m.PooledLen()); m.Crop.Side > 0 {
			w.cropper = hog.NewCropper(m.Crop)
		}
	}
	if w.known[key] != nil {
		return candidate.Description{Features: w.known[key]}
	}
	pooled := w.pooled
	if row, proposed := b.rows[r.Box]; proposed {
		pooled = b.pooled[row*len(pooled):][:len(pooled)]
	} else {
		b.Pool(pooled, r.Box)
	}
	x := m.appendBytes(make([]uint8, 0, m.Layouts()[0].Len), pooled)
	// Sizes run from a 256th of the photo's to the whole, and aspects from 1:6 to 6:1.
	x = candidate.AppendRamps(x, candidate.RampSteps+math.Log2(r.Box.Area()/b.Tiles[0].Box.Area()))
	x = candidate.AppendRamps(x, 3*math.Log2(r.Box.W/r.Box.H)+candidate.RampSteps/2)
	if w.cropper != nil {
		if w.crop = w.cropper.Append(w.crop[:0], b.picture, r.Box)[:m.Crop.Cells()]; r.Mirrored {
			m.Crop.Spec.Mirror(w.crop, w.crop, m.Crop.Side, m.Crop.Side)
		}
		x = append(x, w.crop...)
	}
	w.known[key] = x
	return candidate.Description{Features: x}
}
