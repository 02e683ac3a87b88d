package mine

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// positive is a window on an instance. It is a wire type.
type positive struct {
	View   int     `json:"view"`
	Class  int     `json:"class"`
	Window []uint8 `json:"window"`
	// Correction leads from the window's box to the instance's.
	Correction []float32 `json:"correction"`
	// RunnerUp marks a window that only teaches the box regression.
	RunnerUp bool `json:"runner_up"`
}

type placeInput struct {
	Model     stored.Cascade `json:"model"`
	ViewBoxes []int          `json:"view_boxes"`
	Seed      uint64         `json:"seed"`
	Round     int            `json:"round"`
}

// placing returns the windows on a photo's instances: the centred ones in round 0,
// and later the ones that the templates prefer.
var placing = job.NewPass("place", func(set *photos.Set, o placeInput) func() job.Visitor[[]positive] {
	return func() job.Visitor[[]positive] {
		p := NewPlacer(o.Model.Proposer.(*hog.Model))
		return job.Seeing(func(_ context.Context, photo job.Photo) (windows []positive, _ error) {
			rng := job.Random(o.Seed, job.Placement+job.Stream(o.Round), photo.Index)
			for _, in := range set.InstancesOf(photo.Photo) {
				for side, v := range in.Views {
					if v == candidate.NoView {
						continue
					}
					copies := min(tuning.wantedWindows/float64(o.ViewBoxes[v]), tuning.mostCopies)
					if in.Views[0] == in.Views[1] {
						copies /= 2
					}
					if o.Round == 0 {
						copies = min(copies, 1)
					}
					for range int(copies + rng.Float64()) {
						if o.Round == 0 {
							windows = append(windows, positive{View: v, Window: p.Centred(photo.Picture, p.model.Templates[v].Shape, in.Box, side)})
						} else {
							windows = p.place(windows, photo.Picture, in, side, rng)
						}
					}
				}
			}
			return windows, nil
		})
	}
})

// placePositives returns each view's windows on its instances.
func (t *templates) placePositives(ctx context.Context, run *job.Run, round int) ([][]positive, error) {
	list := t.Set.Where(func(p *photos.Photo) bool { return p.IsTraining() && p.HasInstances() })
	byPhoto, err := placing.Run(ctx, run, job.Order{Set: t.Set, Photos: list, Label: "placing positives", Share: 0.04},
		placeInput{stored.Cascade{Proposer: t.model}, t.ViewBoxes, run.Seed, round})
	byView := make([][]positive, len(t.model.Templates))
	for _, p := range slices.Concat(byPhoto...) {
		byView[p.View] = append(byView[p.View], p)
	}
	return byView, err
}

// Placer is the scratch space for finding the windows on instances.
type Placer struct {
	model     *hog.Model
	extractor *features.Extractor
	cells     [3]features.ByteMap // one for each scale
	mirrored  []uint8
	window    []uint8
	spots     []spot
}

// NewPlacer returns a Placer for one goroutine.
func NewPlacer(m *hog.Model) *Placer {
	return &Placer{model: m, extractor: features.NewExtractor(m.Coarse)}
}

// spot is a window within one of a Placer's maps.
type spot struct {
	scale, x, y int
	box         imaging.Box
	score       float32
}

// Centred returns the window of a shape that is centred on a box, mirrored if side is 1.
func (p *Placer) Centred(picture *imaging.Mipmap, shapeIndex int, box imaging.Box, side int) []uint8 {
	shape := p.model.Shapes[shapeIndex]
	pitch := candidate.Size(box) / shape.Size()
	x, y := box.Centre()
	p.extract(&p.cells[0], picture, imaging.Centred(x, y, pitch*float64(shape.Cols), pitch*float64(shape.Rows)), shape.Cols, shape.Rows, side)
	return hog.AppendWindow(nil, &p.cells[0], 0, 0, shape)
}

// extract computes the cells of a region, mirrored if side is 1.
func (p *Placer) extract(dst *features.ByteMap, picture *imaging.Mipmap, region imaging.Box, cols, rows, side int) {
	p.extractor.Region(dst, picture, region, cols, rows)
	if side == 1 {
		p.mirrored = append(p.mirrored[:0], dst.Data...)
		p.model.Coarse.Mirror(dst.Data, p.mirrored, cols, rows)
	}
}

// place appends the window on an instance that the view's template scores highest,
// and a runner-up. The grid is laid at random, as a pyramid would happen to lie.
// Like the scan, it measures a window by its part within the picture, so that an
// object cut by the edge is placed where the whole of it would be.
func (p *Placer) place(dst []positive, picture *imaging.Mipmap, in photos.Instance, side int, rng *rand.Rand) []positive {
	view, play := &p.model.Templates[in.Views[side]], tuning.play
	shape, bounds := p.model.Shapes[view.Shape], picture.Image().Bounds()
	cols, rows := shape.Cols+2*play, shape.Rows+2*play
	phase, shiftX, shiftY := rng.Float64()-0.5, rng.Float64()-0.5, rng.Float64()-0.5
	p.spots = p.spots[:0]
	bestIoU := 0.0
	for scale := range p.cells {
		step := (float64(scale-1) + phase) / float64(p.model.LevelsPerOctave)
		pitch := max(candidate.Size(in.Box)/shape.Size(), hog.MinPitch) * math.Exp2(step)
		x, y := in.Box.Centre()
		region := imaging.Centred(x+shiftX*pitch, y+shiftY*pitch, pitch*float64(cols), pitch*float64(rows))
		p.extract(&p.cells[scale], picture, region, cols, rows, side)
		for j := range 2*play + 1 {
			for i := range 2*play + 1 {
				s := spot{scale: scale, x: i, y: j}
				if side == 1 {
					s.x = 2*play - i
				}
				s.box = shape.Object(region.X+float64(i)*pitch, region.Y+float64(j)*pitch, pitch).Intersect(bounds)
				bestIoU = max(bestIoU, s.box.IoU(in.Box))
				p.spots = append(p.spots, s)
			}
		}
	}
	if bestIoU < photos.NegativeIoU {
		return dst
	}
	p.spots = slices.DeleteFunc(p.spots, func(s spot) bool { return s.box.IoU(in.Box) < min(tuning.latentIoU, tuning.latentShare*bestIoU) })
	for i := range p.spots {
		s := &p.spots[i]
		p.window = hog.AppendWindow(p.window[:0], &p.cells[s.scale], s.x, s.y, shape)
		s.score = view.Filter.At(0, p.window)
	}
	slices.SortStableFunc(p.spots, func(a, b spot) int { return cmp.Compare(b.score, a.score) })
	picks := []spot{p.spots[0]}
	if len(p.spots) > 1 {
		picks = append(picks, p.spots[1+rng.IntN(min(len(p.spots)-1, tuning.runnersUp))])
	}
	for i, s := range picks {
		dst = append(dst, positive{
			View: in.Views[side], Class: in.Class, Correction: candidate.Correction(side == 1, s.box, in.Box), RunnerUp: i > 0,
			Window: hog.AppendWindow(make([]uint8, 0, p.model.WindowLen(view.Shape)), &p.cells[s.scale], s.x, s.y, shape),
		})
	}
	return dst
}
