package network

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// matcher compares descriptors with the templates. An added class competes with all others, and
// a trained one only with its like: so adding classes changes no candidate of the trained ones.
type matcher struct {
	Matching
	templates  []Template
	background []float32
	// trained and added list the views of each kind.
	trained, added []int
	// directions has a row for each view. For each that was added, expected has the direction from its origin to its posterior mean.
	directions, expected, origins kernel.Matrix
	bonuses                       []float64
	// offsets holds the products of those two, and squares the origins' squared lengths.
	offsets, squares []float32
	// rivals weighs, for each added view, each view in its softmax.
	rivals kernel.Matrix
}

func newMatcher(model *Model) matcher {
	m := matcher{Matching: model.Matching, templates: model.Templates, background: model.Background, bonuses: make([]float64, len(model.Templates))}
	m.directions = linear.FromList(wire.Each(m.templates, func(t Template) []float32 { return t.Mean }), model.Channels)
	noise := usualNoise(m.templates)
	for v, t := range m.templates {
		if t.Added != nil {
			m.added, m.bonuses[v] = append(m.added, v), m.Bonus*noise/math.Sqrt(t.Boxes)
		} else {
			m.trained = append(m.trained, v)
		}
	}
	m.expected, m.origins = linear.Pick(m.directions, m.added), kernel.NewMatrix(len(m.added), model.Channels)
	for k, v := range m.added {
		copy(m.origins.Row(k), m.templates[v].Added.Origin)
		kernel.Axpy(m.expected.Row(k), float32(m.Lent), m.templates[v].Added.Lent)
		kernel.Axpy(m.expected.Row(k), -1, m.origins.Row(k))
	}
	linear.UnitRows(m.directions)
	linear.UnitRows(m.expected)
	for k := range m.added {
		m.offsets, m.squares = append(m.offsets, kernel.Dot(m.expected.Row(k), m.origins.Row(k))), append(m.squares, kernel.Dot(m.origins.Row(k), m.origins.Row(k)))
	}
	m.rivals = linear.Product(linear.Pick(m.directions, m.added), m.directions)
	reliability := func(v int) float64 { return (1 - noise) / (1 - noise + noise/m.templates[v].Boxes) }
	for k, v := range m.added {
		for rival, cosine := range m.rivals.Row(k) {
			// A trained class that may be the same as the added one, under another name, must not take its boxes.
			excess := 0.0
			if m.templates[rival].Added == nil {
				excess = max(float64(cosine)/math.Sqrt(reliability(v)*reliability(rival))-tuning.sameCosine, 0)
			}
			m.rivals.Row(k)[rival] = float32(math.Exp(-m.Sharpness * tuning.sameDiscount * excess))
		}
	}
	return m
}

// usualNoise returns the median, over the trained classes, of the share of a descriptor's squared
// length that is not its class's. With none to go by, it is that of everyday objects.
func usualNoise(templates []Template) float64 {
	const everyday, most, leastBoxes = 0.65, 0.95, 3
	var shares []float64
	for _, t := range templates {
		if n := t.Boxes; t.Added == nil && n >= leastBoxes {
			shares = append(shares, (1-linear.SquaredLength(t.Mean))*n/(n-1))
		}
	}
	if shares == nil {
		return everyday
	}
	return min(stats.Median(shares), most)
}

// appendCandidates appends the likeliest pairs of a box and a class.
func (m matcher) appendCandidates(dst []candidate.Candidate, proposals []boxhead.Proposal, descriptors kernel.Matrix) []candidate.Candidate {
	if len(proposals) == 0 {
		return dst
	}
	trained, added := m.compare(descriptors)
	if dst = m.appendKind(dst, m.Trained, m.trained, proposals, descriptors, trained); len(m.added) == 0 {
		return dst
	}
	return m.appendKind(dst, m.Added, m.added, proposals, descriptors, added)
}

// compare returns the terms of each box with the k-th view of each kind.
func (m matcher) compare(descriptors kernel.Matrix) (trained, added func(box, k int) terms) {
	cosines, weights := linear.Product(descriptors, m.directions), kernel.NewMatrix(descriptors.Rows, len(m.templates))
	ofTrained := make([]float64, descriptors.Rows)
	for i := range descriptors.Rows {
		for v, cosine := range cosines.Row(i) {
			weight := math.Exp(m.Sharpness * (float64(cosine) + m.bonuses[v]))
			if weights.Row(i)[v] = float32(weight); m.templates[v].Added == nil {
				ofTrained[i] += weight
			}
		}
		ofTrained[i] = math.Log(ofTrained[i])
	}
	trained = func(i, k int) terms {
		cosine := float64(cosines.Row(i)[m.trained[k]])
		return terms{cosine: cosine, share: m.Sharpness*cosine - ofTrained[i]}
	}
	if len(m.added) == 0 {
		return trained, nil
	}
	totals, along, common := linear.Product(weights, m.rivals), linear.Product(descriptors, m.expected), linear.Product(descriptors, m.origins)
	return trained, func(i, k int) terms {
		v, distance := m.added[k], math.Sqrt(float64(max(1-2*common.Row(i)[k]+m.squares[k], 1e-6)))
		return terms{float64(along.Row(i)[k]-m.offsets[k]) / distance, math.Log(float64(weights.Row(i)[v] / totals.Row(i)[k])), m.templates[v].Added.Shift}
	}
}

// terms are what a [Curve] weighs of a box and a template.
type terms struct{ cosine, share, shift float64 }

// appendKind appends the candidates of the added classes, or of the others.
func (m matcher) appendKind(dst []candidate.Candidate, c Curve, views []int, proposals []boxhead.Proposal, descriptors kernel.Matrix, of func(box, k int) terms) []candidate.Candidate {
	start := len(dst)
	var ofBox []candidate.Candidate
	for i, p := range proposals {
		box := m.rate(c, p, descriptors.Row(i))
		ofBox = ofBox[:0]
		for k, v := range views {
			ofBox = keepBest(ofBox, candidate.Candidate{View: v, Box: p.Box, LogOdds: m.logOdds(c, box, v, of(i, k))}, tuning.classesPerBox)
		}
		dst = append(dst, ofBox...)
	}
	slices.SortStableFunc(dst[start:], likelierFirst)
	dst = dst[:min(len(dst), start+tuning.pairsPerBox*len(proposals))]
	for i := start; i < len(dst); i++ {
		dst[i].Margin = dst[i].LogOdds - dst[len(dst)-1].LogOdds
	}
	return dst
}

// rated is what a [Curve] makes of a box, whatever the class.
type rated struct {
	base, objectness float64
	descriptor       []float32
}

func (m *matcher) rate(c Curve, p boxhead.Proposal, descriptor []float32) rated {
	return rated{c.Intercept + c.Support*math.Log(float64(max(p.Support, 1))) + c.Background*float64(kernel.Dot(descriptor, m.background)), logObjectness(p), descriptor}
}

func (m *matcher) logOdds(c Curve, box rated, view int, t terms) float64 {
	own := &m.templates[view]
	return box.base + c.Objectness*raise(box.objectness, t.shift) + c.Cosine*t.cosine + c.Share*t.share + (c.FewCosine*t.cosine+c.FewIntercept)/own.Boxes + own.Correction.At(box.descriptor)
}

func likelierFirst(a, b candidate.Candidate) int { return cmp.Compare(b.LogOdds, a.LogOdds) }

// keepBest puts a candidate into a sorted list of at most n.
func keepBest(best []candidate.Candidate, c candidate.Candidate, n int) []candidate.Candidate {
	at := len(best)
	for at > 0 && c.LogOdds > best[at-1].LogOdds {
		at--
	}
	if at == n {
		return best
	}
	return slices.Insert(best[:min(len(best), n-1)], at, c)
}

// CandidatesPerPhoto estimates how many a photo of the usual shape gives.
func (m *Model) CandidatesPerPhoto() float64 {
	const cellsPerBox, leastBoxes = 6, 100
	return float64(tuning.pairsPerBox * max(m.Cells/cellsPerBox, leastBoxes))
}
