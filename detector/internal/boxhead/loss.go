package boxhead

import (
	"math/rand/v2"
)

const (
	trainedGuesses = 40 // of the cells', refined in each photo
	trainedAgain   = 12 // and one more for each object
	mostJittered   = 24
	nearObject     = 0.35 // the overlap from which a box is moved towards an object
	partialWeight  = 0.3  // of background, where objects may be unlabelled
)

const (
	cellBoxWeight   = 5
	cellScoreWeight = 0.5
	boxWeight       = 5
	boxScoreWeight  = 0.5
)

// slotSizes bounds the root of the area, in cells, of the objects that each slot learns.
var slotSizes = [slots][2]float32{{0, 3}, {2, 9}, {6, 1e9}}

// truth is the labels of a window.
type truth struct {
	objects, ignored []rect
	partial          bool
}

// weight returns what each object counts for. Crowded photos count for more, but not in proportion.
func (t *truth) weight() float32 { return 1 / sqrt(float32(max(len(t.objects), 2))) }

// backgroundWeight returns how sure it is that a box which matches no object is not one.
func (t *truth) backgroundWeight(box *rect, overlap float32) float32 {
	for i := range t.ignored {
		if box.shared(&t.ignored[i]) > box.area()/2 || box.iou(&t.ignored[i]) > nearObject {
			return 0
		}
	}
	if t.partial && overlap < 0.1 {
		return partialWeight
	}
	return 1
}

// nearest returns the object that overlaps a box most, or -1, and their IoU.
func (t *truth) nearest(box *rect) (object int, iou float32) {
	object = -1
	for k := range t.objects {
		if v := box.iou(&t.objects[k]); v > iou {
			object, iou = k, v
		}
	}
	return object, iou
}

// target is what one box of either stage should be. Targets are constants to the gradient.
type target struct {
	object             int // or -1
	boxWeight          float32
	score, scoreWeight float32
	quality            float32 // second stage only
}

// cellTargets gives each slot the object, among those of its size that touch its cell, that best
// combines nearness and overlap with its guess.
func (p *pass) cellTargets(t *truth) []target {
	targets, fits := make([]target, len(p.guesses)), make([]float32, len(p.guesses))
	for i := range targets {
		targets[i].object = -1
	}
	for k := range t.objects {
		o := &t.objects[k]
		size := sqrt(o.area())
		left, right := o.span(0, p.grid.Cols)
		top, bottom := o.span(1, p.grid.Rows)
		for row := top; row < bottom; row++ {
			for col := left; col < right; col++ {
				bell := o.bell(0, col) * o.bell(1, row)
				for s, sizes := range slotSizes {
					if size < sizes[0] || size > sizes[1] {
						continue
					}
					i := (row*p.grid.Cols+col)*slots + s
					iou := o.iou(&p.guesses[i].rect)
					if fit := bell * (iou + 0.1) * (iou + 0.1); fit > fits[i] {
						fits[i], targets[i] = fit, target{object: k, boxWeight: bell * (iou + 0.1), score: iou}
					}
				}
			}
		}
	}
	type tally struct{ weight, fit, iou, score float32 }
	tallies := make([]tally, len(t.objects))
	for i, g := range targets {
		if g.object >= 0 {
			o := &tallies[g.object]
			o.weight, o.fit, o.iou = o.weight+g.boxWeight, max(o.fit, fits[i]), max(o.iou, g.score)
		}
	}
	for i := range targets {
		if g := &targets[i]; g.object >= 0 {
			o := &tallies[g.object]
			share := fits[i] / o.fit
			g.score = share * share * max(o.iou, 0.3)
			o.score += share * share
		}
	}
	weight := t.weight()
	for i := range targets {
		g, box := &targets[i], &p.guesses[i].rect
		if g.object < 0 {
			_, overlap := t.nearest(box)
			g.scoreWeight = weight * cellScoreWeight * t.backgroundWeight(box, overlap)
			continue
		}
		o := &tallies[g.object]
		g.boxWeight *= weight * cellBoxWeight / o.weight
		g.scoreWeight = weight * cellScoreWeight * min(4/o.score, 2) // large objects have many cells
	}
	return targets
}

// cellLoss returns the first stage's loss, and sets its gradient.
func (p *pass) cellLoss(t *truth, targets []target) (loss float64) {
	for i, g := range targets {
		gradient := p.outputs.G.Row(i)
		loss += crossEntropy(&gradient[scoreAt], p.outputs.V.Row(i)[scoreAt], g.score, g.scoreWeight)
		if g.object >= 0 {
			box, slope := p.decode(i)
			loss += boxLoss(gradient, box, slope, t.objects[g.object], g.boxWeight)
		}
	}
	return loss
}

// trainingBoxes returns what the second stage learns from: the best guesses, and jittered objects.
func (p *pass) trainingBoxes(t *truth, rng *rand.Rand) []guess {
	boxes := p.shortlist(nil, trainedGuesses+2*min(len(t.objects), 20))
	order := rng.Perm(len(t.objects))
	for i := range min(3*len(order), mostJittered) {
		o := t.objects[order[i%len(order)]]
		box, spread := o, 0.2+rng.Float32()
		for s := range box {
			box[s] += spread * float32(rng.NormFloat64()) * (0.1 + o.size(s%2)/10)
		}
		boxes = append(boxes, guess{rect: box.within(boundsOf(p.grid))})
	}
	return boxes
}

// boxTargets gives each box the object that it overlaps most. Its scores describe the moved box.
func (p *pass) boxTargets(t *truth, boxes []guess, out refined) []target {
	targets, counts, weight := make([]target, len(boxes)), make([]float32, len(t.objects)), t.weight()
	for i := range boxes {
		g, box := &targets[i], &boxes[i].rect
		moved, _ := out.moved(i, *box)
		moved = moved.within(boundsOf(p.grid))
		_, after := t.nearest(&moved)
		object, before := t.nearest(box)
		*g = target{object: -1, quality: after, score: max(0, min(1, (after-0.4)/0.5)), scoreWeight: weight * boxScoreWeight}
		if before < 0.5 {
			g.scoreWeight *= t.backgroundWeight(box, before)
		}
		if boxes[i].score == 0 {
			g.scoreWeight *= 0.3 // jittered boxes would make unlikely objects seem likely
		}
		if before >= nearObject && g.scoreWeight > 0 {
			g.object, g.boxWeight = object, before*before
			counts[object] += g.boxWeight
		}
	}
	for i := range targets {
		if g := &targets[i]; g.object >= 0 {
			g.boxWeight *= weight * boxWeight / max(counts[g.object], 0.5)
		}
	}
	return targets
}

// loss returns the second stage's loss, and sets its gradient.
func (r refined) loss(t *truth, boxes []guess, targets []target) (loss float64) {
	for i, g := range targets {
		logits, gradient := r.logits.V.Row(i), r.logits.G.Row(i)
		loss += crossEntropy(&gradient[objectnessAt], logits[objectnessAt], g.score, g.scoreWeight)
		if g.object >= 0 {
			moved, slope := r.moved(i, boxes[i].rect)
			loss += boxLoss(r.shifts.G.Row(i), moved, slope, t.objects[g.object], g.boxWeight)
			loss += crossEntropy(&gradient[qualityAt], logits[qualityAt], g.quality, g.scoreWeight)
		}
	}
	return loss
}

// crossEntropy returns the weighted loss of a logit against a probability, and sets its gradient.
func crossEntropy(gradient *float32, logit, want, weight float32) float64 {
	*gradient = weight * (sigmoid(logit) - want)
	return float64(weight * (max(logit, 0) - logit*want + log(1+exp(-abs(logit)))))
}

// boxLoss returns the weighted sum over both axes of 1 less the generalised IoU of the two
// intervals, which is the sides' errors over the hull. It sets the gradient by the four outputs.
func boxLoss(gradient []float32, box, slope, want rect, weight float32) (loss float64) {
	for axis := range 2 {
		hull := max(box[axis+2], want[axis+2]) - min(box[axis], want[axis])
		miss := (abs(box[axis]-want[axis]) + abs(box[axis+2]-want[axis+2])) / hull
		loss += float64(weight * miss)
		for _, s := range [2]int{axis, axis + 2} {
			growth := float32(-1)
			if outward[s]*(box[s]-want[s]) > 0 {
				growth = 1 - miss
			}
			gradient[s] = weight * growth / hull * outward[s] * slope[s]
		}
	}
	return loss
}

// learn adds the gradient of one photo's loss to gradient.
func (p *pass) learn(photo Photo, rng *rand.Rand, gradient []float32) {
	w := randomWindow(photo.Cells.Grid, rng)
	t := photo.truth(w)
	p.run(photo.Cells, w, gradient)
	p.cellLoss(t, p.cellTargets(t))
	boxes := p.trainingBoxes(t, rng)
	out := p.refine(boxes)
	targets := p.boxTargets(t, boxes, out)
	out.loss(t, boxes, targets)
	// As in prediction, the first boxes are refined again.
	var again []guess
	for i, b := range boxes[:min(len(boxes), trainedAgain+len(t.objects))] {
		moved, _ := out.moved(i, b.rect)
		again = append(again, guess{rect: moved.within(boundsOf(p.grid)), score: b.score})
	}
	out = p.refine(again)
	out.loss(t, again, p.boxTargets(t, again, out))
	p.Backward()
}
