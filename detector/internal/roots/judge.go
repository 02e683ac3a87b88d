package roots

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
)

// Verdict is what the judge makes of a candidate box.
type Verdict struct {
	View int
	// Box is the refined box.
	Box imaging.Box
	// Presence is the uncalibrated score for an object of the view's group.
	Presence float64
	// Siblings holds the log-odds of the group's classes; it is empty for a class
	// that is alone.
	Siblings []float32
	// Top is the index within the group of the likeliest class.
	Top int
}

// Judge scores a candidate from its crop. It reuses v's memory.
func (m *Model) Judge(v *Verdict, view int, box imaging.Box, crop []uint8, picture imaging.Box) {
	g := &m.Groups[m.Views[view].Group]
	v.View, v.Box = view, correct(box, g.Refine, crop, picture)
	v.Presence = float64(m.Views[view].Presence.At(0, crop))
	v.Siblings, v.Top = g.Compare(v.Siblings[:0], crop)
	if len(v.Siblings) > 0 {
		v.Presence += float64(g.Offsets.At(v.Top, crop))
	}
}

// Compare appends the siblings' log-odds to an empty slice, and names the highest.
func (g *Group) Compare(logOdds []float32, crop []uint8) (_ []float32, top int) {
	for i := range g.Siblings.Bias {
		logOdds = append(logOdds, g.Siblings.At(i, crop))
		if logOdds[i] > logOdds[top] {
			top = i
		}
	}
	return logOdds, top
}

// Found is a detection.
type Found struct {
	Class int
	Score float64
	Box   imaging.Box
}

const (
	rivalIoU = 0.6 // boxes that overlap more claim the same object
	voteIoU  = 0.6 // a suppressed box that overlaps more still has a say in the position
)

// Decider turns verdicts into detections. It is scratch space; the zero value is ready.
type Decider struct {
	claims, kept []claim
}

// claim is a verdict that an object of some group is there.
type claim struct {
	*Verdict
	group, class int
	odds         float64
	votes        imaging.Box // sum of the voters' boxes, each times its weight
	weight       float64
}

func (c *claim) vote(box imaging.Box, odds float64) {
	w := odds / (1 + odds)
	c.votes = imaging.Box{X: c.votes.X + w*box.X, Y: c.votes.Y + w*box.Y, W: c.votes.W + w*box.W, H: c.votes.H + w*box.H}
	c.weight += w
}

// Decide appends to dst the detections that score at least threshold, best first.
func (d *Decider) Decide(dst []Found, m *Model, verdicts []Verdict, threshold float64) []Found {
	d.suppress(m, verdicts)
	start := len(dst)
	for i := range d.kept {
		c := &d.kept[i]
		if c.odds/(1+c.odds) < threshold {
			break
		}
		present := c.odds / (1 + c.odds + d.rivalOdds(m, c))
		box := c.votes.Scale(1/c.weight, 1/c.weight)
		if len(c.Siblings) == 0 {
			if present >= threshold {
				dst = append(dst, Found{c.class, present, box})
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
				dst = append(dst, Found{class, score, box})
			}
		}
	}
	slices.SortStableFunc(dst[start:], func(a, b Found) int { return cmp.Compare(b.Score, a.Score) })
	return dst
}

// suppress leaves in d.kept, strongest first, one claim for each object of each group.
func (d *Decider) suppress(m *Model, verdicts []Verdict) {
	d.claims, d.kept = d.claims[:0], d.kept[:0]
	for i := range verdicts {
		v := &verdicts[i]
		if v.Box.Area() == 0 {
			continue
		}
		view := &m.Views[v.View]
		logOdds := min(max(view.Slope*v.Presence+view.Intercept, -30), 30)
		d.claims = append(d.claims, claim{Verdict: v, group: view.Group, class: m.Groups[view.Group].Classes[v.Top], odds: math.Exp(logOdds)})
	}
	slices.SortStableFunc(d.claims, func(a, b claim) int { return cmp.Compare(b.odds, a.odds) })
next:
	for _, c := range d.claims {
		for i := range d.kept {
			k := &d.kept[i]
			if k.group == c.group && m.Groups[c.group].collide(k.Box, c.Box) && !m.MayOverlap(k.class, c.class) {
				if k.Box.IoU(c.Box) > voteIoU {
					k.vote(c.Box, c.odds)
				}
				continue next
			}
		}
		c.vote(c.Box, c.odds)
		d.kept = append(d.kept, c)
	}
}

func (g *Group) collide(a, b imaging.Box) bool {
	both := a.Intersect(b).Area()
	return both > g.MaxIoU*(a.Area()+b.Area()-both) || both > g.MaxCover*min(a.Area(), b.Area())
}

// rivalOdds sums the odds of the other groups that claim c's object.
func (d *Decider) rivalOdds(m *Model, c *claim) float64 {
	sum := 0.0
	for i := range d.kept {
		if k := &d.kept[i]; k.group != c.group && k.Box.IoU(c.Box) > rivalIoU && !m.MayOverlap(k.class, c.class) {
			sum += k.odds
		}
	}
	return sum
}

// claimed reports whether a class has a claim of its own in c's place.
func (d *Decider) claimed(m *Model, c *claim, class int) bool {
	return m.MayOverlap(c.class, class) && slices.ContainsFunc(d.kept, func(k claim) bool {
		return k.class == class && m.Groups[c.group].collide(k.Box, c.Box)
	})
}

// MayOverlap reports whether objects of two different classes can be in one place.
func (m *Model) MayOverlap(a, b int) bool {
	_, found := slices.BinarySearchFunc(m.Overlapping, [2]int{min(a, b), max(a, b)}, ComparePairs)
	return found
}

// ComparePairs is the order of Model.Overlapping.
func ComparePairs(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }

// Survivors returns the verdicts that suppression leaves, strongest first.
func (d *Decider) Survivors(m *Model, verdicts []Verdict) []*Verdict {
	d.suppress(m, verdicts)
	out := make([]*Verdict, len(d.kept))
	for i := range d.kept {
		out[i] = d.kept[i].Verdict
	}
	return out
}
