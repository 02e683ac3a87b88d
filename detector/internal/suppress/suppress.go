// Package suppress turns scored candidates into detections: non-maximum suppression within
// each group, with box voting; competition between the groups that claim one object; and
// rescoring by what else the picture holds.
package suppress

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/boxgrid"
	"github.com/hierdet/hdet/internal/kernel"
)

// Found is a detection.
type Found struct {
	Class int
	Score float64
	Box   imaging.Box
	// Parts shares memory with the scored candidate.
	Parts []imaging.Box
}

// Suppressor turns scored candidates into detections. It is scratch space; the zero value is ready.
type Suppressor struct {
	// Done, once it is closed, cuts the work short and leaves the result incomplete.
	Done <-chan struct{}

	claims, kept []claim
	// grid holds the boxes of kept, since only those that overlap bear on each other. It has
	// a layer for each group while claims are suppressed, and one for all while they compete.
	grid boxgrid.Grid
	best []float32 // the best score of each class
}

// claim is a candidate's word that an object of some group is there.
type claim struct {
	*classifier.Scored
	group, class int
	unweighted   bool
	odds         float64
	votes        imaging.Box // sum of the voters' boxes, each times its weight
	weight       float64
	// support is the logarithm of 1 + the sum of sqrt(odds of a voter / own odds).
	support float64
	// Under soft suppression, iou is its largest with a stronger box, and inside the largest share of it that
	// lies in one. penalty is what those add to its log-odds, at a weight of 1.
	iou, inside, penalty float64
}

func (c *claim) vote(box imaging.Box, odds float64) {
	w := odds / (1 + odds)
	c.votes = imaging.Box{X: c.votes.X + w*box.X, Y: c.votes.Y + w*box.Y, W: c.votes.W + w*box.W, H: c.votes.H + w*box.H}
	c.weight += w
}

// Detect appends to dst the detections that score at least threshold, best first.
func (d *Suppressor) Detect(dst []Found, m *classifier.Model, scored []classifier.Scored, threshold float64) []Found {
	start := len(dst)
	if len(m.Context.Bias) == 0 {
		dst = d.share(dst, m, scored, threshold)
		slices.SortStableFunc(dst[start:], bestFirst)
		return dst
	}
	dst = d.share(dst, m, scored, min(threshold, tuning.contextFloor))
	d.Rescore(m, dst[start:])
	return dst[:start+len(slices.DeleteFunc(dst[start:], func(f Found) bool { return f.Score < threshold }))]
}

func bestFirst(a, b Found) int { return cmp.Compare(b.Score, a.Score) }

// BestScores sets best[c] to the highest score of class c, or to 0.
func BestScores(best []float32, found []Found) {
	clear(best)
	for _, f := range found {
		best[f.Class] = max(best[f.Class], float32(f.Score))
	}
}

// Rescore shifts each detection's log-odds by what else the picture holds, and sorts them anew.
func (d *Suppressor) Rescore(m *classifier.Model, found []Found) {
	classes := len(m.Context.Bias)
	d.best = slices.Grow(d.best[:0], classes)[:classes]
	BestScores(d.best, found)
	for i := range found {
		f := &found[i]
		shift := kernel.Dot(m.Context.Row(f.Class), d.best) + m.Context.Bias[f.Class]
		raised := f.Score * math.Exp(min(max(float64(shift), -30), 30))
		f.Score = raised / (raised + 1 - f.Score)
	}
	slices.SortStableFunc(found, bestFirst)
}

// share divides the probability of each object among the classes that claim it.
func (d *Suppressor) share(dst []Found, m *classifier.Model, scored []classifier.Scored, threshold float64) []Found {
	d.suppress(m, scored)
	d.grid.Reset(len(d.kept))
	for i := range d.kept {
		d.grid.Add(0, boxgrid.Box(d.kept[i].Box))
	}
	for i := range d.kept {
		c := &d.kept[i]
		if c.odds/(1+c.odds) < threshold || d.stopped() {
			break
		}
		present := c.odds / (1 + c.odds + d.rivalOdds(m, c))
		box := c.votes.Scale(1/c.weight, 1/c.weight)
		if len(c.Siblings) == 0 {
			if present >= threshold {
				dst = append(dst, Found{c.class, present, box, c.Parts})
			}
			continue
		}
		total := 0.0
		for _, s := range c.Siblings {
			total += math.Exp(float64(s - c.Siblings[c.Top]))
		}
		for k, s := range c.Siblings {
			class := m.Groups[c.group].Classes[k]
			score := present * math.Exp(float64(s-c.Siblings[c.Top])) / total
			if score >= threshold && (k == c.Top || !d.claimed(m, c, class)) {
				dst = append(dst, Found{class, score, box, c.Parts})
			}
		}
	}
	return dst
}

// suppress leaves in d.kept, strongest first, one claim for each object of each group.
func (d *Suppressor) suppress(m *classifier.Model, scored []classifier.Scored) {
	stage := &m.Stages[m.Last()]
	d.claims, d.kept = d.claims[:0], d.kept[:0]
	for i := range scored {
		v := &scored[i]
		if v.Box.Area() == 0 {
			continue
		}
		g := m.Views[v.View].Group
		d.claims = append(d.claims, claim{
			Scored: v, group: g, class: m.Groups[g].Classes[v.Top], unweighted: m.Weights(m.Last(), v.View).Unweighted, odds: math.Exp(m.LogOdds(v)),
		})
	}
	slices.SortStableFunc(d.claims, likelierFirst)
	d.grid.Reset(len(d.claims))
next:
	for _, c := range d.claims {
		if d.stopped() {
			break
		}
		for _, i := range d.grid.Near(c.group, boxgrid.Box(c.Box), 0) {
			k := &d.kept[i]
			if m.MayOverlap(k.class, c.class) {
				continue
			}
			if collide(m, c.group, k.Box, c.Box) {
				if k.Box.IoU(c.Box) > tuning.voteIoU {
					k.vote(c.Box, c.odds)
					k.support += math.Sqrt(c.odds / k.odds)
				}
				continue next
			}
			if stage.Layout.Soft > 0 && k.class == c.class {
				c.iou, c.inside = max(c.iou, k.Box.IoU(c.Box)), max(c.inside, k.Box.Intersect(c.Box).Area()/c.Box.Area())
			}
		}
		c.vote(c.Box, c.odds)
		d.kept = append(d.kept, c)
		d.grid.Add(c.group, boxgrid.Box(c.Box))
	}
	for i := range d.kept {
		k := &d.kept[i]
		k.support, k.penalty = math.Log1p(k.support), -k.iou*k.iou-tuning.insideWeight*math.Pow(k.inside, 4)
		shift := stage.Support*k.support + stage.Soft*k.penalty
		if k.unweighted {
			shift = stage.Layout.Soft * k.penalty
		}
		k.odds *= math.Exp(min(shift, 30))
	}
	slices.SortStableFunc(d.kept, likelierFirst)
}

func (d *Suppressor) stopped() bool {
	select {
	case <-d.Done:
		return true
	default:
		return false
	}
}

func likelierFirst(a, b claim) int { return cmp.Compare(b.odds, a.odds) }

func collide(m *classifier.Model, group int, a, b imaging.Box) bool {
	g, both := &m.Groups[group], a.Intersect(b).Area()
	if m.Stages[0].Layout.Soft > 0 {
		return both > tuning.voteIoU*(a.Area()+b.Area()-both)
	}
	return both > g.MaxIoU*(a.Area()+b.Area()-both) || both > g.MaxCover*min(a.Area(), b.Area())
}

// rivalOdds sums the odds of the other groups that claim c's object.
func (d *Suppressor) rivalOdds(m *classifier.Model, c *claim) float64 {
	sum := 0.0
	for _, i := range d.grid.Near(0, boxgrid.Box(c.Box), tuning.rivalIoU) {
		if k := &d.kept[i]; k.group != c.group && !k.unweighted && !c.unweighted && k.Box.IoU(c.Box) > tuning.rivalIoU && !m.MayOverlap(k.class, c.class) {
			sum += k.odds
		}
	}
	return sum
}

// claimed reports whether a class has a claim of its own in c's place.
func (d *Suppressor) claimed(m *classifier.Model, c *claim, class int) bool {
	return m.MayOverlap(c.class, class) && slices.ContainsFunc(d.grid.Near(0, boxgrid.Box(c.Box), 0), func(i int) bool {
		return d.kept[i].class == class && collide(m, c.group, d.kept[i].Box, c.Box)
	})
}

// Survivor is a candidate that suppression leaves, with the support of those that it removed, and its
// penalty for overlapping a stronger one.
type Survivor struct {
	*classifier.Scored
	Support, Penalty float64
}

// Survivors returns them strongest first.
func (d *Suppressor) Survivors(m *classifier.Model, scored []classifier.Scored) []Survivor {
	d.suppress(m, scored)
	out := make([]Survivor, len(d.kept))
	for i, k := range d.kept {
		out[i] = Survivor{k.Scored, k.support, k.penalty}
	}
	return out
}
