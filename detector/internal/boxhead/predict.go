package boxhead

import (
	"cmp"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

const (
	// A box goes no further if it overlaps a better one by more than these.
	firstOverlap  = 0.6
	secondOverlap = 0.8
	finalOverlap  = 0.6

	voteOverlap = 0.7
	// The shares of the first and the second refinement in the logarithm of a box's score.
	firstShare  = 0.5
	secondShare = 0.25
)

const (
	agreement  = 0.6 // the overlap at which a cell's box supports a proposal
	leastScore = 0.002
)

// Proposal is a box that may hold an object.
type Proposal struct {
	Box imaging.Box
	// Quality is the expected IoU with the object, given that there is one near.
	Quality float32
	// Objectness is near 1 for a tight box on an object, and near 0 for a loose one or background.
	Objectness float32
	// Support is the number of cells whose own box agrees.
	Support int
}

// Predictor is the scratch space for running a head, for one goroutine at a time.
type Predictor struct {
	pass         pass
	region       imaging.Box
	boxes, spare []guess
	proposals    []Proposal
}

// NewPredictor returns a predictor for the head.
func (h *Head) NewPredictor() *Predictor { return &Predictor{pass: pass{Head: h}} }

// Predict returns up to limit boxes inside the region that the cells show, by falling
// objectness. A limit of 0 means 100, or one for every 6 cells if that is more. The cells must
// have the head's channels. The result is valid until the next call.
func (p *Predictor) Predict(cells *backbone.Cells, region imaging.Box, limit int) []Proposal {
	if limit <= 0 {
		limit = max(100, cells.Rows*cells.Cols/6)
	}
	p.region, p.proposals = region, p.proposals[:0]
	p.pass.run(cells, window{Grid: cells.Grid}, nil)
	p.boxes = p.pass.shortlist(p.boxes[:0], limit+limit/5)
	p.refine(p.boxes, firstShare)
	p.keep(p.pass.suppress(p.boxes, 0, secondOverlap, len(p.boxes)))
	p.refine(p.boxes[:min(len(p.boxes), limit/3+1)], secondShare)
	for _, i := range p.pass.suppress(p.boxes, 0, finalOverlap, limit) {
		box := vote(p.boxes, &p.boxes[i].rect)
		proposal := Proposal{Box: box.box(region, cells.Grid), Quality: p.boxes[i].quality, Objectness: p.boxes[i].score}
		p.pass.agreeing(&box, func(_ int, iou float32) {
			if iou >= agreement {
				proposal.Support++
			}
		})
		p.proposals = append(p.proposals, proposal)
	}
	return p.proposals
}

// keep leaves only the boxes at some places, in that order.
func (p *Predictor) keep(places []int32) {
	p.spare = p.spare[:0]
	for _, i := range places {
		p.spare = append(p.spare, p.boxes[i])
	}
	p.boxes, p.spare = p.spare, p.boxes
}

// refine moves boxes, and gives the second stage a share of their scores' logarithms.
func (p *Predictor) refine(boxes []guess, share float32) {
	out := p.pass.refine(boxes)
	for i, b := range boxes {
		moved, _ := out.moved(i, b.rect)
		logits := out.logits.V.Row(i)
		score := exp(share*log(sigmoid(logits[objectnessAt])) + (1-share)*log(b.score))
		boxes[i] = guess{moved.within(boundsOf(p.pass.grid)), score, sigmoid(logits[qualityAt])}
	}
}

// Membership sets dst[row*Cols+col], for each cell of the last Predict, to the IoU of that
// cell's own box with the given one. Cells that the box does not touch get 0.
func (p *Predictor) Membership(dst []float32, box imaging.Box) {
	g := p.pass.grid
	clear(dst[:g.Rows*g.Cols])
	r := rectOf(box, p.region, g)
	p.pass.agreeing(&r, func(cell int, iou float32) { dst[cell] = iou })
}

// agreeing visits the cells that a box touches, with its overlap with the best of their slots.
func (p *pass) agreeing(box *rect, visit func(cell int, iou float32)) {
	left, right := box.span(0, p.grid.Cols)
	top, bottom := box.span(1, p.grid.Rows)
	for row := top; row < bottom; row++ {
		for cell := row*p.grid.Cols + left; cell < row*p.grid.Cols+right; cell++ {
			best := float32(0)
			for s := range slots {
				best = max(best, box.iou(&p.guesses[cell*slots+s].rect))
			}
			visit(cell, best)
		}
	}
}

// shortlist appends the cells' best distinct guesses to dst: at least one, and at most limit.
func (p *pass) shortlist(dst []guess, limit int) []guess {
	top := float32(0)
	for _, g := range p.guesses {
		top = max(top, g.score)
	}
	for _, i := range p.suppress(p.guesses, top*leastScore, firstOverlap, limit) {
		dst = append(dst, p.guesses[i])
	}
	return dst
}

// suppress returns the places of up to limit boxes, best first, that score at least floor and
// overlap no better survivor by more than is given. The result is valid until the next call.
func (p *pass) suppress(boxes []guess, floor, overlap float32, limit int) []int32 {
	p.order = p.order[:0]
	for i, b := range boxes {
		if !(b.score < floor) {
			p.order = append(p.order, int32(i))
		}
	}
	slices.SortFunc(p.order, func(i, j int32) int { return cmp.Or(cmp.Compare(boxes[j].score, boxes[i].score), int(i-j)) })
	kept := p.order[:0]
	for _, i := range p.order {
		if len(kept) == limit {
			break
		}
		if !slices.ContainsFunc(kept, func(k int32) bool { return boxes[k].iou(&boxes[i].rect) > overlap }) {
			kept = append(kept, i)
		}
	}
	return kept
}

// vote returns the mean of the boxes that are near one of them, weighted by their squared scores.
func vote(boxes []guess, near *rect) (mean rect) {
	total := float32(0)
	for i := range boxes {
		if b := &boxes[i]; b.iou(near) >= voteOverlap {
			weight := b.score*b.score + 1e-20
			total += weight
			for s := range mean {
				mean[s] += (b.rect[s] - mean[s]) * (weight / total)
			}
		}
	}
	return mean
}
