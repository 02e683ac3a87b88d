package boxhead

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
)

func TestGradientEqualsFiniteDifferences(t *testing.T) {
	h, photo := New(toyChannels, 1), toyPhoto(1)
	for _, l := range h.layers { // so that every path carries a gradient well above the rounding
		if l.length < 0.1 {
			w := l.Matrix(h.weights).Data
			kernel.Axpy(w, 5, slices.Clone(w))
		}
	}
	w := window{Grid: backbone.Grid{Rows: 7, Cols: 8}, col: 1, mirror: true}
	labels, p := photo.truth(w), pass{Head: h}
	gradient, spare := make([]float32, h.size()), make([]float32, h.size())
	p.run(photo.Cells, w, spare)
	cellTargets, boxes := p.cellTargets(labels), p.trainingBoxes(labels, rand.New(rand.NewPCG(1, 1)))
	boxTargets := p.boxTargets(labels, boxes, p.refine(boxes))
	loss := func(gradient []float32) float64 {
		p.run(photo.Cells, w, gradient)
		return p.cellLoss(labels, cellTargets) + p.refine(boxes).loss(labels, boxes, boxTargets)
	}
	loss(gradient)
	p.Backward()

	// Along the gradient, the loss must rise by its length.
	check := func(name string, part func([]float32) []float32) {
		const step = 4e-4
		g, weights := part(gradient), part(h.weights)
		length, saved := sqrt(kernel.Dot(g, g)), slices.Clone(weights)
		kernel.Axpy(weights, step/length, g)
		above := loss(spare)
		kernel.Axpy(weights, -2*step/length, g)
		slope := (above - loss(spare)) / (2 * step)
		copy(weights, saved)
		if !(math.Abs(slope/float64(length)-1) < 0.03) {
			t.Errorf("%s: the gradient's length is %g, and the slope %g", name, length, slope)
		}
	}
	for _, l := range h.layers {
		check(l.name, func(list []float32) []float32 { return l.Matrix(list).Data })
		check(l.name+" bias", l.Bias)
	}
}

func TestLearnsTightBoxes(t *testing.T) {
	h, err := Train(t.Context(), New(toyChannels, 1), toyPhotos(300), Options{Steps: 80, Rate: 0.01})
	if err != nil {
		t.Fatal(err)
	}
	const trials = 20
	p, mean := h.NewPredictor(), 0.0
	for i := range trials {
		photo := toyPhoto(1000 + i)
		best := p.Predict(photo.Cells, photo.Region, 0)[0]
		mean += best.Box.IoU(photo.Boxes[0]) / trials
		membership := make([]float32, 63)
		p.Membership(membership, best.Box)
		if best.Support == 0 || slices.Max(membership) < agreement || !slices.Contains(membership, 0) {
			t.Errorf("photo %d: support %d, membership %v", i, best.Support, membership)
		}
	}
	if mean < 0.8 {
		t.Errorf("the best box has a mean IoU of %.2f", mean)
	}
	tuning, _ := Options{}.complete(t.Context(), h, toyPhotos(20))
	learning, _ := Options{}.complete(t.Context(), New(toyChannels, 1), toyPhotos(20))
	if tuning.Steps >= learning.Steps || tuning.Rate >= learning.Rate {
		t.Errorf("a head that fits gets %+v, and a fresh one %+v", tuning, learning)
	}
}

func TestTrainingIgnoresJobsAndKeepsItsStart(t *testing.T) {
	start := New(toyChannels, 1)
	var heads [2]*Head
	for i, jobs := range []int{1, 3} {
		var err error
		if heads[i], err = Train(t.Context(), start, toyPhotos(5), Options{Steps: 3, Jobs: jobs}); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(heads[0].weights, heads[1].weights) || slices.Equal(heads[0].weights, start.weights) {
		t.Error("the weights depend on the jobs, or did not move")
	}
	if !start.fresh() || !slices.Equal(start.weights, New(toyChannels, 1).weights) {
		t.Error("the start changed")
	}
}

func TestTrainingFailures(t *testing.T) {
	if _, err := Train(t.Context(), New(toyChannels, 1), Photos{}, Options{}); err == nil {
		t.Error("trained on nothing")
	}
	if _, err := Train(t.Context(), New(4, 1), toyPhotos(2), Options{}); err == nil || !strings.Contains(err.Error(), "4 channels") {
		t.Errorf("other channels: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	if _, err := Train(ctx, New(toyChannels, 1), toyPhotos(2), Options{Progress: func(int, int) { cancel() }}); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestWindowMovesLabels(t *testing.T) {
	photo := toyPhoto(1)
	photo.Boxes = []imaging.Box{{X: 140, Y: 70, W: 40, H: 10}, {X: 100, Y: 60, W: 25, H: 10}, {X: 100, Y: 50, W: 10, H: 5}, {X: 150, Y: 70}}
	got := photo.truth(window{Grid: backbone.Grid{Rows: 5, Cols: 6}, col: 1, row: 1, mirror: true})
	if len(got.objects) != 1 || got.objects[0] != (rect{3, 1, 5, 2}) || len(got.ignored) != 1 || got.ignored[0] != (rect{5.75, 0, 6, 1}) {
		t.Errorf("got %+v", got)
	}
}

func TestIgnoredRegionsTeachNothing(t *testing.T) {
	photo := toyPhoto(1)
	photo.Boxes, photo.Ignored = nil, []imaging.Box{photo.Region}
	p := pass{Head: New(toyChannels, 1)}
	gradient := make([]float32, p.size())
	p.learn(photo, rand.New(rand.NewPCG(1, 1)), gradient)
	if length := kernel.Dot(gradient, gradient); length != 0 {
		t.Errorf("the squared gradient is %g", length)
	}
}
