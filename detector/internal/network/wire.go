package network

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/tensors"
)

const kind = "network"

// The tensors. A model in training may lack those of its head, its space or its templates.
const (
	headPrefix       = "proposer.head."
	centreTensor     = "proposer.centre"
	deviationTensor  = "proposer.deviation"
	originTensor     = "proposer.origin"
	whiteningTensor  = "proposer.whitening"
	backgroundTensor = "proposer.background"
	meansTensor      = "proposer.means"
	heatTensor       = "proposer.heat"
	// These are by the number of an added class.
	lentTensor        = "proposer.added.%d.lent"
	addedOriginTensor = "proposer.added.%d.origin"
	// This is by the number of a class that has a correction, and ends with the bias.
	correctionTensor = "proposer.correction.%d"
)

type wireModel struct {
	Network   string         `json:"network"`
	SHA256    string         `json:"sha256"`
	Channels  int            `json:"channels"`
	Cells     int            `json:"cells"`
	HasHead   bool           `json:"has_head"`
	Templates []wireTemplate `json:"templates"`
	Crop      wireCrop       `json:"crop"`
	Sharpness float64        `json:"sharpness"`
	Bonus     float64        `json:"bonus"`
	Lent      float64        `json:"lent"`
	Trained   wireCurve      `json:"trained"`
	Added     wireCurve      `json:"added"`
}

type wireCurve struct {
	Cosine       float64 `json:"cosine"`
	Share        float64 `json:"share"`
	Background   float64 `json:"background"`
	Objectness   float64 `json:"objectness"`
	Support      float64 `json:"support"`
	Intercept    float64 `json:"intercept"`
	FewCosine    float64 `json:"few_cosine"`
	FewIntercept float64 `json:"few_intercept"`
}

type wireTemplate struct {
	Boxes  float64 `json:"boxes"`
	Added  bool    `json:"added,omitempty"`
	Shift  float64 `json:"shift,omitempty"`
	Aspect float64 `json:"aspect"`
}

type wireCrop struct {
	Side   int  `json:"side"`
	Cell   int  `json:"cell"`
	Colour bool `json:"colour"`
}

func init() { stored.Register(kind, load) }

// Kind is part of [stored.Proposer].
func (*Model) Kind() string { return kind }

// Store is part of [stored.Proposer].
func (m *Model) Store(w *tensors.Writer) (json.RawMessage, error) {
	if m.Head != nil {
		m.Head.Store(w, headPrefix)
	}
	if m.Centre != nil {
		w.Vector(centreTensor, m.Centre)
		w.Vector(deviationTensor, m.Deviation)
		w.Vector(originTensor, m.Origin)
		w.Rounded(whiteningTensor, m.Whitening)
		w.Vector(backgroundTensor, m.Background)
	}
	if m.Templates != nil {
		w.Matrix(meansTensor, linear.FromList(wire.Each(m.Templates, func(t Template) []float32 { return t.Mean }), m.Channels))
		w.Matrix(heatTensor, linear.FromList(wire.Each(m.Templates, func(t Template) []float32 { return t.Heat }), HeatSide*HeatSide))
	}
	templates := make([]wireTemplate, len(m.Templates))
	for v, t := range m.Templates {
		if templates[v] = (wireTemplate{Boxes: t.Boxes, Added: t.Added != nil, Aspect: t.Aspect}); t.Added != nil {
			templates[v].Shift = t.Added.Shift
			w.Vector(fmt.Sprintf(lentTensor, v), t.Added.Lent)
			w.Vector(fmt.Sprintf(addedOriginTensor, v), t.Added.Origin)
		}
		if t.Correction != nil {
			w.Vector(fmt.Sprintf(correctionTensor, v), t.Correction)
		}
	}
	return json.Marshal(wireModel{
		Network: m.Name, SHA256: m.SHA256, Channels: m.Channels, Cells: m.Cells, HasHead: m.Head != nil,
		Sharpness: m.Matching.Sharpness, Bonus: m.Matching.Bonus, Lent: m.Matching.Lent,
		Trained: wireCurve(m.Matching.Trained), Added: wireCurve(m.Matching.Added),
		Crop:      wireCrop{m.Crop.Side, m.Crop.Spec.Cell, m.Crop.Spec.Colour},
		Templates: templates,
	})
}

func load(settings json.RawMessage, r *tensors.Reader) candidate.Proposer {
	const mostChannels = 1 << 14
	var s wireModel
	if !r.Require(json.Unmarshal(settings, &s) == nil && s.Channels > 0 && s.Channels <= mostChannels, "the network's settings") {
		return nil
	}
	m := &Model{
		Backbone: &Backbone{Name: s.Network, SHA256: s.SHA256, Channels: s.Channels}, Cells: s.Cells,
		Matching: Matching{s.Sharpness, s.Bonus, s.Lent, Curve(s.Trained), Curve(s.Added)},
		Crop:     hog.Crop{Spec: features.Spec{Cell: s.Crop.Cell, Colour: s.Crop.Colour}, Side: s.Crop.Side, Unit: 1},
	}
	if s.HasHead {
		m.Head = boxhead.Load(r, headPrefix)
	}
	n := m.Channels
	if r.Has(centreTensor) {
		m.Space = Space{
			r.Vector(centreTensor, m.PooledLen()), r.Vector(deviationTensor, m.PooledLen()),
			r.Vector(originTensor, n), r.Rounded(whiteningTensor, n, n), r.Vector(backgroundTensor, n),
		}
		r.Require(slices.Min(m.Deviation) > 0, deviationTensor)
	}
	if len(s.Templates) > 0 {
		means, heat := r.Matrix(meansTensor, len(s.Templates), n), r.Matrix(heatTensor, len(s.Templates), HeatSide*HeatSide)
		for v := 0; v < len(s.Templates) && r.Err() == nil; v++ {
			t := s.Templates[v]
			m.Templates = append(m.Templates, Template{Mean: means.Row(v), Boxes: t.Boxes, Aspect: t.Aspect, Heat: heat.Row(v)})
			if t.Added {
				m.Templates[v].Added = &Added{r.Vector(fmt.Sprintf(lentTensor, v), n), r.Vector(fmt.Sprintf(addedOriginTensor, v), n), t.Shift}
			}
			if name := fmt.Sprintf(correctionTensor, v); r.Has(name) {
				m.Templates[v].Correction = r.Vector(name, n+1)
			}
		}
	}
	return m
}
