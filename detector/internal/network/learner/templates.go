package learner

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// pooled holds the vectors of an instance, or of a box of anything. It is a wire type.
type pooled struct {
	Instance int       `json:"instance"`
	Vector   []float32 `json:"vector"`
	Object   []float32 `json:"object"`
	Samples  []uint8   `json:"samples"`
}

const anything = -1

type poolInput struct {
	Model stored.Cascade `json:"model"`
	Seed  uint64         `json:"seed"`
}

// studied returns the instances whose descriptors make the templates, those of them whose cells
// are pictured, and the photos in which boxes of anything are laid.
func studied(set *photos.Set) (wanted, pictured []bool, background []int) {
	wanted, pictured = make([]bool, len(set.Instances)), make([]bool, len(set.Instances))
	for _, members := range set.TrainingInstances() {
		for i, k := range members[:min(len(members), tree.MostDescriptors)] {
			wanted[k], pictured[k] = true, i < tuning.picturedBoxes
		}
	}
	background = set.Where((*photos.Photo).IsTraining)
	return wanted, pictured, background[:min(len(background), tuning.backgroundPhotos)]
}

var pooling = job.NewPass("pool", func(set *photos.Set, in poolInput) func() job.Visitor[[]pooled] {
	m := in.Model.Proposer.(*network.Model)
	wanted, pictured, background := studied(set)
	return func() job.Visitor[[]pooled] {
		photo := m.NewBoxes(1)
		pool := func(instance int, box imaging.Box) pooled {
			p := pooled{Instance: instance, Vector: make([]float32, m.PooledLen()), Object: make([]float32, m.Channels)}
			photo.Pool(p.Vector, box)
			if photo.Object(p.Object, box, p.Vector); instance != anything && pictured[instance] {
				p.Samples = photo.Sample(box)
			}
			return p
		}
		return job.Seeing(func(ctx context.Context, p job.Photo) (all []pooled, _ error) {
			if err := photo.Open(ctx, p.Picture.Image(), candidate.Mode{}); err != nil {
				return nil, err
			}
			for k := p.First; k < p.End; k++ {
				if wanted[k] {
					all = append(all, pool(k, set.Instances[k].Box))
				}
			}
			rng := job.Random(in.Seed, job.Background, p.Index)
			for i := 0; slices.Contains(background, p.Index) && i < tuning.backgroundBoxes/tuning.backgroundPhotos; i++ {
				like := set.Instances[rng.IntN(len(set.Instances))].Box
				w, h := min(like.W, p.Bounds.W), min(like.H, p.Bounds.H)
				all = append(all, pool(anything, imaging.Box{X: rng.Float64() * (p.Bounds.W - w), Y: rng.Float64() * (p.Bounds.H - h), W: w, H: h}))
			}
			return all, nil
		})
	}
})

// makeTemplates gives a model its space, and a template for each class.
func makeTemplates(ctx context.Context, run *job.Run, set *photos.Set, m *network.Model) ([]tree.Summary, error) {
	wanted, _, background := studied(set)
	order := job.Order{Set: set, Label: "studying the boxes", Share: 0.05}
	for i, p := range set.Photos {
		if slices.Contains(wanted[p.First:p.End], true) || slices.Contains(background, i) {
			order.Photos = append(order.Photos, i)
		}
	}
	byPhoto, err := pooling.Run(ctx, run, order, poolInput{stored.Cascade{Proposer: m}, run.Seed})
	if err != nil {
		return nil, err
	}
	n := len(set.Classes)
	vectors, boxes, samples := make([][][]float32, n+1), make([][]imaging.Box, n), make([][][]uint8, n)
	var all [][]float32
	for _, p := range slices.Concat(byPhoto...) {
		if all = append(all, p.Vector); p.Instance == anything {
			vectors[n] = append(vectors[n], p.Object)
			continue
		}
		in := set.Instances[p.Instance]
		vectors[in.Class], boxes[in.Class] = append(vectors[in.Class], p.Object), append(boxes[in.Class], in.Box)
		if len(p.Samples) > 0 {
			samples[in.Class] = append(samples[in.Class], p.Samples)
		}
	}
	matrices := make([]kernel.Matrix, len(vectors))
	for c := range vectors {
		matrices[c] = linear.FromList(vectors[c], m.Channels)
	}
	if m.Space, err = m.NewSpace(linear.FromList(all, m.PooledLen()), matrices[:n], matrices[n]); err != nil {
		return nil, err
	}
	whitener, summaries := m.Whitener(), make([]tree.Summary, n)
	m.Templates = make([]network.Template, n)
	for c := range n {
		m.Templates[c], summaries[c] = whitener.Template(matrices[c], boxes[c], samples[c])
	}
	return summaries, nil
}
