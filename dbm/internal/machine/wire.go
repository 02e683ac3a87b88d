package machine

import "github.com/hierdet/hdet/dbm/temper"

// The JSON of machines and their checkpoints. The tags are the file format.

type wireLayer struct {
	Unit   string `json:"Unit"`
	Size   int    `json:"Size"`
	Draws  int    `json:"Draws"`
	Parent int    `json:"Parent"`
}

type wireScaler struct {
	Unit  string `json:"Unit"`
	Len   int    `json:"Len"`
	Draws int    `json:"Draws"`
}

type wireCheckpoint struct {
	Plan    wirePlan     `json:"plan"`
	Data    uint32       `json:"data"` // a checksum
	History WireHistory  `json:"history"`
	Walkers *wireWalkers `json:"walkers,omitempty"`
}

type wireWalkers struct {
	Levels     []int       `json:"levels"`
	LogWeights [][]float64 `json:"logWeights"`
	Lowest     float64     `json:"lowest"`
	Walked     int         `json:"walked"`
}

type wirePlan struct {
	Pretraining     int     `json:"Pretraining"`
	Epochs          int     `json:"Epochs"`
	Batch           int     `json:"Batch"`
	Rate            float64 `json:"Rate"`
	PretrainingRate float64 `json:"PretrainingRate"`
	Steps           int     `json:"Steps"`
	Sampler         string  `json:"Sampler"`
	Levels          int     `json:"Levels"`
	Lowest          float64 `json:"Lowest"`
	Acceptance      float64 `json:"Acceptance,omitempty"`
	Seed            uint64  `json:"Seed"`
}

func (p Plan) wire() wirePlan {
	return wirePlan{
		Pretraining: p.Pretraining, Epochs: p.Epochs, Batch: p.Batch, Rate: p.Rate, PretrainingRate: p.PretrainingRate,
		Steps: p.Steps, Sampler: string(p.Sampler), Levels: p.Levels, Lowest: p.Lowest, Acceptance: p.Acceptance, Seed: p.Seed,
	}
}

// WireHistory is the learning curves, as models and checkpoints store them.
type WireHistory []wireEpoch

type wireEpoch struct {
	Layer   int         `json:"layer"`
	Error   float64     `json:"error"`
	Gap     float64     `json:"gap"`
	Sampler wireSampler `json:"sampler,omitzero"`
}

type wireSampler struct {
	Acceptance float64   `json:"acceptance"`
	Betas      []float64 `json:"betas"`
	Occupancy  []float64 `json:"occupancy"`
	Steps      int       `json:"steps"`
}

// NewWireHistory returns the stored form of some epochs.
func NewWireHistory(epochs []Epoch) (h WireHistory) {
	for _, e := range epochs {
		s := wireSampler{Acceptance: e.Sampler.Acceptance, Betas: e.Sampler.Betas, Occupancy: e.Sampler.Occupancy, Steps: e.Sampler.Steps}
		h = append(h, wireEpoch{Layer: e.Layer, Error: e.Error, Gap: e.Gap, Sampler: s})
	}
	return h
}

// Epochs undoes [NewWireHistory].
func (h WireHistory) Epochs() (epochs []Epoch) {
	for _, e := range h {
		s := temper.Stats{Acceptance: e.Sampler.Acceptance, Betas: e.Sampler.Betas, Occupancy: e.Sampler.Occupancy, Steps: e.Sampler.Steps}
		epochs = append(epochs, Epoch{Layer: e.Layer, Error: e.Error, Gap: e.Gap, Sampler: s})
	}
	return epochs
}
