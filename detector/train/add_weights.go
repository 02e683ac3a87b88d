package train

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// makeRoomForSibling gives each judge a blank row for one more class of a group.
func (a *adder) makeRoomForSibling(g int) {
	m := a.Roots
	classes := m.Groups[g].Classes
	for k := range m.Judges {
		w := &m.Judges[k].Groups[g]
		siblings, offsets := linear.Zero(len(classes)+1, m.Crop.Len()), linear.Zero(len(classes)+1, m.EvidenceLen(k))
		copy(siblings.Weights, w.Siblings.Weights)
		copy(siblings.Bias, w.Siblings.Bias)
		copy(offsets.Weights, w.Offsets.Weights)
		copy(offsets.Bias, w.Offsets.Bias)
		if len(classes) == 1 { // it lies at the centre, so only its prior counts
			siblings.Bias[0] = float32(math.Log(float64(max(a.Notes.Classes[classes[0]].Crop.Photos, 1))) / 2)
		}
		w.Siblings, w.Offsets = siblings, offsets
	}
	if len(classes) > 1 {
		return
	}
	// A class alone was never tempered, so it follows the groups that were.
	var gains, shrinks []float64
	for k, other := range m.Groups {
		if len(other.Classes) > 1 {
			gains, shrinks = append(gains, a.Notes.Groups[k].Gain), append(shrinks, a.Notes.Groups[k].Shrink)
		}
	}
	if notes := &a.Notes.Groups[g]; len(gains) > 0 {
		notes.Gain, notes.Shrink = quantile(gains, 0.5), quantile(shrinks, 0.5)
	}
}

// retell moves a class's mean towards a lesson's, and its row of the group's
// discriminant with it. The other rows stay as they are.
func (a *adder) retell(c, g int, l *lesson) error {
	m, notes, old := a.Roots, &a.Notes.Groups[g], a.Notes.Classes[c].Crop
	now := stored.ClassMean{Mean: slices.Clone(old.Mean), Photos: old.Photos + len(l.items)}
	step := kernel.NewMatrix(1, len(l.crop))
	share := float32(len(l.items)) / float32(now.Photos)
	kernel.Axpy(step.Data, share, l.crop)
	kernel.Axpy(step.Data, -share, old.Mean)
	kernel.Axpy(now.Mean, 1, step.Data)
	a.Notes.Classes[c].Crop = now
	if len(m.Groups[g].Classes) == 1 {
		notes.Centre = now.Mean
		return nil
	}
	weights, err := linear.Precision(notes.Scatter.Matrix(), notes.Ridge, step)
	if err != nil {
		return err
	}
	row, t := slices.Index(m.Groups[g].Classes, c), tempering{notes.Gain, notes.Shrink}
	d := discriminant{along: linear.Zero(1, len(l.crop)), length: []float64{0}, photos: []int{old.Photos}}
	if slope, _ := d.coefficients(0, t); slope > 0 {
		kernel.Axpy(weights.Data, float32(1/slope)/linear.Unit, m.Judges[len(m.Judges)-1].Groups[g].Siblings.Row(row))
	}
	kernel.Axpy(d.along.Weights, linear.Unit, weights.Data)
	d.along.Bias[0] = -kernel.Dot(weights.Data, notes.Centre)
	d.length[0], d.photos[0] = float64(kernel.Dot(weights.Data, now.Mean)+d.along.Bias[0]), now.Photos
	tempered := d.temper(t)
	for k := range m.Judges {
		s := &m.Judges[k].Groups[g].Siblings
		*s = linear.Map{Weights: slices.Clone(s.Weights), Bias: slices.Clone(s.Bias)}
		copy(s.Row(row), tempered.Weights)
		s.Bias[row] = tempered.Bias[0]
	}
	return nil
}

// How a trained judge's presence scores spread over the false alarms of the scan.
const usualPresence, usualPresenceSpread = -1.2, 0.22

// lenderWorth is the number of photos at which a class's own judge weighs as much as its group's.
const lenderWorth = 3

// addView gives a lesson a template of its own, the whitened mean of its windows. Its
// judge is the whitened mean of its crops, blended with the best view of its group.
func (a *adder) addView(ctx context.Context, g int, l *lesson) error {
	m := a.Roots
	shape := m.Shapes[l.shape]
	coarse, err := a.whitener(shape.Cols, shape.Rows)
	if err != nil {
		return err
	}
	fine, err := a.whitener(m.Crop.Side, m.Crop.Side)
	if err != nil {
		return err
	}
	view := roots.View{Group: g, Shape: l.shape, MinSize: math.Inf(1), Template: linear.Map{Weights: coarse.Template(l.window), Bias: []float32{0}}}
	for _, other := range m.Views {
		view.MinSize, view.MaxSize = min(view.MinSize, other.MinSize), max(view.MaxSize, other.MaxSize)
	}
	margin := sizeMargin(len(l.boxes))
	low, high := slices.Min(l.sizes()), slices.Max(l.sizes())
	view.MinSize, view.MaxSize = min(max(view.MinSize, low/margin), low), max(min(view.MaxSize, high*margin), high*1.4)
	alarms, err := a.falseAlarms(ctx, &view, l)
	if err != nil {
		return err
	}
	own := linear.Zero(1, m.Crop.Len())
	copy(own.Weights, fine.Template(l.filled))
	standardise(own, alarms)

	n := float64(len(l.items))
	for k := range m.Judges {
		j := &m.Judges[k]
		w, share := roots.ViewWeights{Presence: linear.Zero(1, m.EvidenceLen(k)), Slope: usualSlope, Floor: -100}, float32(1)
		if g < len(l.heard) {
			lender := j.Views[l.heard[g].view]
			share, w.Slope, w.Intercept = float32(n/(n+lenderWorth)), lender.Slope, lender.Intercept
			kernel.Axpy(w.Presence.Weights, 1-share, lender.Presence.Weights)
			w.Presence.Bias[0] = (1 - share) * lender.Presence.Bias[0]
		}
		kernel.Axpy(w.Presence.Weights[:len(own.Weights)], share, own.Weights)
		w.Presence.Bias[0] += share * own.Bias[0]
		boundMoves(j.Parts, w.Presence)
		j.Views = append(j.Views, w)
	}
	m.Views = append(m.Views, view)
	return nil
}

// falseAlarms scans a lesson's photos with a new view, sets its threshold so that it
// passes its share of the background, and returns the crops of what passes.
func (a *adder) falseAlarms(ctx context.Context, view *roots.View, l *lesson) (crops [][]uint8, _ error) {
	const photos, quota = 6, 30
	m := *a.Roots
	view.Threshold, view.Limit = -math.MaxFloat32, 4*quota
	m.Views, m.Judges = []roots.View{*view}, nil
	scanner, cropper := roots.NewPlan(&m).NewScanner(a.Jobs), roots.NewCropper(m.Crop)
	var weakest []float64
	for _, item := range atMost(l.items, photos) {
		image, err := item.Load()
		if err != nil {
			return nil, err
		}
		picture := imaging.NewMipmap(image)
		peaks, err := scanner.Scan(ctx, picture, roots.Query{Accept: func(p roots.Peak) bool {
			return !slices.ContainsFunc(item.Objects, func(o dataset.Object) bool { return o.Class == l.class && o.Box.IoU(p.Box) >= negativeIoU })
		}})
		if err != nil {
			return nil, err
		}
		distinct := roots.Distinct(peaks[0])
		for _, p := range distinct[:min(len(distinct), 2*quota)] {
			crops = append(crops, cropper.New(picture, p.Box))
		}
		if len(distinct) > 0 {
			weakest = append(weakest, float64(distinct[min(len(distinct), 2*quota)-1].Score))
		}
	}
	if len(weakest) > 0 {
		view.Threshold = float32(slices.Min(weakest))
	}
	view.Limit = 2 * quota
	return crops, nil
}

// standardise scales a score so that false alarms get what a trained judge gives them.
func standardise(score linear.Map, alarms [][]uint8) {
	scores := make([]float64, len(alarms))
	for i, x := range alarms {
		scores[i] = float64(score.At(0, x))
	}
	mean, spread := 0.0, math.Sqrt(norm2(score.Weights))*255*0.1 // a guess, for photos with no background
	if len(scores) >= 5 {
		mean, spread = stat.MeanStdDev(scores, nil)
	}
	scale := usualPresenceSpread / max(spread, 1e-9)
	for i := range score.Weights {
		score.Weights[i] *= float32(scale)
	}
	score.Bias[0] = float32(usualPresence - scale*mean)
}
