package roots

import (
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

// Judge scores candidates from their evidence: the features of the model's Crop,
// followed by those of the parts if it has any.
type Judge struct {
	Parts Parts
	// Groups and Views run parallel to the model's.
	Groups []GroupWeights
	Views  []ViewWeights
}

// GroupWeights is what a judge knows of a group.
type GroupWeights struct {
	// Anchors holds the top left cell of each part at rest.
	Anchors [][2]int
	// Siblings gives the log-odds of each class within the group from the crop, and
	// Offsets each class's own term of the presence score. A class that is alone
	// has neither.
	Siblings linear.Map `json:"-"`
	Offsets  linear.Map `json:"-"`
	// Refine corrects a judged box.
	Refine linear.Map `json:"-"`
}

// ViewWeights is what a judge knows of a view.
type ViewWeights struct {
	// Presence is the global, group and view terms, summed.
	Presence linear.Map `json:"-"`
	// Floor is the least presence score that goes on to the next judge.
	Floor float64
	// Slope and Intercept turn the last judge's presence score into log-odds.
	Slope, Intercept float64
}

// Verdict is what a judge makes of a candidate box.
type Verdict struct {
	View int
	// Box is the refined box. It is empty for a candidate that was dismissed.
	Box imaging.Box
	// Presence is the uncalibrated score for an object of the view's group.
	Presence float64
	// Siblings holds the log-odds of the group's classes; it is empty for a class
	// that is alone.
	Siblings []float32
	// Top is the index within the group of the likeliest class.
	Top   int
	Parts []imaging.Box
}

// EvidenceLen returns the number of features that a judge scores.
func (m *Model) EvidenceLen(judge int) int { return m.Crop.Len() + m.Judges[judge].Parts.Len() }

// Compare appends the siblings' log-odds to an empty slice, and names the highest.
func (g *GroupWeights) Compare(logOdds []float32, crop []uint8) (_ []float32, top int) {
	for i := range g.Siblings.Bias {
		logOdds = append(logOdds, g.Siblings.At(i, crop))
		if logOdds[i] > logOdds[top] {
			top = i
		}
	}
	return logOdds, top
}

// Bench is a model's judges, packed for use. It is safe to share.
type Bench struct {
	model *Model
	parts [][]partBank // by judge and view
}

// NewBench packs the model's judges as they are now.
func NewBench(m *Model) *Bench {
	b := &Bench{model: m, parts: make([][]partBank, len(m.Judges))}
	for i, j := range m.Judges {
		if j.Parts.Count > 0 {
			for _, v := range j.Views {
				b.parts[i] = append(b.parts[i], j.Parts.pack(v.Presence, m.Crop.Len()))
			}
		}
	}
	return b
}

// Hearing is the scratch space for judging. It serves one call at a time.
type Hearing struct {
	*Bench
	// Exact places parts with unrounded weights, and lets every judge hear every candidate.
	Exact    bool
	cropper  *Cropper
	placers  []partPlacer // by judge
	evidence []uint8
}

// NewHearing returns a Hearing for one goroutine.
func (b *Bench) NewHearing() *Hearing {
	return &Hearing{Bench: b, cropper: NewCropper(b.model.Crop), placers: make([]partPlacer, len(b.model.Judges))}
}

// Evidence returns what a judge sees in a box, or in its mirror image. The result is
// valid until the next call.
func (h *Hearing) Evidence(judge int, picture *imaging.Mipmap, view int, box imaging.Box, mirrored bool) []uint8 {
	m, j := h.model, &h.model.Judges[judge]
	h.evidence = h.cropper.Append(h.evidence[:0], picture, box)
	if mirrored {
		cells := h.evidence[:m.Crop.Cells()]
		m.Crop.Spec.Mirror(cells, cells, m.Crop.Side, m.Crop.Side)
	}
	if j.Parts.Count > 0 {
		p := &h.placers[judge]
		p.look(j.Parts, picture, box, mirrored)
		h.evidence = p.place(h.evidence, j.Parts, h.parts[judge][view], j.Groups[m.Views[view].Group].Anchors, h.Exact)
	}
	return h.evidence
}

// Hear lets one judge score a candidate, reusing v's memory. It returns the evidence,
// which is valid until the next call.
func (h *Hearing) Hear(v *Verdict, judge int, picture *imaging.Mipmap, view int, box imaging.Box) []uint8 {
	m, j := h.model, &h.model.Judges[judge]
	g, x := &j.Groups[m.Views[view].Group], h.Evidence(judge, picture, view, box, false)
	v.View, v.Box = view, correct(box, g.Refine, x, picture.Image().Bounds())
	v.Presence = float64(j.Views[view].Presence.At(0, x))
	v.Siblings, v.Top = g.Compare(v.Siblings[:0], x[:m.Crop.Len()])
	if len(v.Siblings) > 0 {
		v.Presence += float64(g.Offsets.At(v.Top, x))
	}
	v.Parts = h.placers[judge].appendBoxes(v.Parts[:0], j.Parts, box)
	return x
}

// Try takes a candidate through the judges from the given one on, reusing v's memory.
func (h *Hearing) Try(v *Verdict, first int, picture *imaging.Mipmap, view int, box imaging.Box) {
	judges := h.model.Judges
	for judge := first; judge < len(judges); judge++ {
		h.Hear(v, judge, picture, view, box)
		dismissed := judge+1 < len(judges) && !h.Exact && v.Presence < judges[judge].Views[view].Floor
		if box = v.Box; dismissed || box.Area() < 1 {
			v.Box = imaging.Box{}
			return
		}
	}
}
