package main

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

// everydayCells is the number that the everyday model divides a photo into.
const everydayCells = 1023

// everyday times detection against the network's pass alone: with the built-in model, and with 920 classes more.
func (b *bench) everyday(ctx context.Context) error {
	photos, err := b.photos(ctx, 5, "")
	if err != nil {
		return err
	}
	net, err := backbone.Open(ctx, "dinov2", backbone.Options{Download: true, NoCache: true})
	if err != nil {
		return err
	}
	few, err := pretrained.Everyday()
	if err != nil {
		return err
	}
	many, err := b.stored("everyday-1000", func() (*detector.Model, error) { return b.withClasses(ctx, few, 1000) })
	if err != nil {
		return err
	}
	scanner, options := net.NewScanner(1), detector.Options{Jobs: 1, NoCache: true}
	pass := func(photo *imaging.Image) error {
		_, err := scanner.Cells(ctx, backbone.PhotoOf(photo), backbone.View{Grid: backbone.GridFor(photo.Width, photo.Height, everydayCells)})
		return err
	}
	times, err := race(1+b.rounds, photos, timed(pass), timed(detecting(ctx, few, options)), timed(detecting(ctx, many, options)))
	if err != nil {
		return err
	}
	note("the network's pass, ms", times[0])
	b.atMost("80 classes, times as long as the pass", times[1]/times[0], 1.2)
	b.atMost("1,000 classes, times as long as the pass", times[2]/times[0], 1.3)
	return nil
}

// withClasses adds classes up to a number, each from a box laid at random in one of a few photos.
func (b *bench) withClasses(ctx context.Context, model *detector.Model, n int) (*detector.Model, error) {
	const photos = 10
	data, err := b.open(ctx, "voc2007", "trainval")
	if err != nil {
		return nil, err
	}
	boxes, rng := &dataset.Dataset{Name: "boxes"}, rand.New(rand.NewPCG(0, 0))
	for c := range n - len(model.Classes()) {
		item := data.Items[c%photos]
		w, h := float64(item.Width)/4, float64(item.Height)/4
		item.Objects = []dataset.Object{{Class: c, Box: imaging.Box{X: 3 * w * rng.Float64(), Y: 3 * h * rng.Float64(), W: w, H: h}}}
		boxes.Classes, boxes.Items = append(boxes.Classes, fmt.Sprint("class ", c)), append(boxes.Items, item)
	}
	added, err := train.Add(ctx, model, boxes, train.AddOptions{})
	if err != nil {
		return nil, err
	}
	return added.Model, nil
}
