package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
)

const (
	person, inriaFile = "person", "inriaperson.xml"
	// leastHeight is that of the person in HOGDescriptor's window of 64x128 pixels.
	leastHeight = 96
)

// rootModel is trained without parts on the first 600 photos of trainval that show a person.
// Those too small for HOGDescriptor are ignored, so that both look for the same sizes.
func (b *bench) rootModel(ctx context.Context) (*detector.Model, error) {
	return b.trained(ctx, "person-roots", "voc2007", "trainval", train.Options{Parts: train.NoParts, Mirror: train.MirrorAlways, Turn: train.TurnNever},
		func(data *dataset.Dataset) (items []dataset.Item, classes []string) {
			for _, item := range data.Items {
				if len(items) < 600 && slices.ContainsFunc(item.Objects, func(o dataset.Object) bool { return data.Classes[o.Class] == person }) {
					item.Objects = slices.Clone(item.Objects)
					for i, o := range item.Objects {
						item.Objects[i].Ignore = o.Ignore || o.Box.H < leastHeight
					}
					items = append(items, item)
				}
			}
			return items, []string{person}
		})
}

// people races OpenCV's two people detectors, each side at its default threshold.
func (b *bench) people(ctx context.Context) (err error) {
	inria, err := b.imported(ctx, "inria", 0, true, published(inriaFile))
	if err != nil {
		return err
	}
	roots, err := b.rootModel(ctx)
	if err != nil {
		return err
	}
	photos, err := b.photos(ctx, 80, person)
	if err != nil {
		return err
	}
	openCV, err := peers.NewPeople(ctx, published(inriaFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, openCV.Close()) }()
	theirs := func(method peers.Method) contestant {
		return func(photo *imaging.Image) (time.Duration, error) {
			_, took, err := openCV.Detect(method, photo)
			return took, err
		}
	}
	one := detector.Options{Jobs: 1}
	times, err := race(b.rounds, photos[:min(10, len(photos))],
		theirs(peers.DPM), timed(detecting(ctx, inria, one)), theirs(peers.HOG), timed(detecting(ctx, roots, one)),
		timed(detecting(ctx, inria, detector.Options{Jobs: 1, Fast: true})))
	if err != nil {
		return err
	}
	fmt.Printf("%s: OpenCV's dpm cascade %.0f ms, hdet %.1f ms, and fast %.1f ms\n", inriaFile, times[0], times[1], times[4])
	b.atLeast("inriaperson, times faster than OpenCV", times[0]/times[1], 8)
	b.atLeast("inriaperson, fast, times faster than OpenCV", times[0]/times[4], 15)
	fmt.Printf("Roots alone: HOGDescriptor %.0f ms, hdet %.1f ms\n", times[2], times[3])
	b.atLeast("root-only person model, times faster than HOGDescriptor", times[2]/times[3], 5)
	return b.agreement(ctx, openCV, inria, photos)
}

// agreement counts the boxes that OpenCV's cascade scores above 0, and those of them that
// one of ours overlaps by half, by default and when fast.
func (b *bench) agreement(ctx context.Context, openCV *peers.People, model *detector.Model, photos []*imaging.Image) error {
	scanners := [2]*detector.Scanner{model.NewScanner(detector.Options{}), model.NewScanner(detector.Options{Fast: true})}
	confident, shared := 0, [2]int{}
	for _, photo := range photos {
		theirs, _, err := openCV.Detect(peers.DPM, photo)
		if err != nil {
			return err
		}
		theirs = slices.DeleteFunc(theirs, func(p peers.Person) bool { return p.Score <= 0 })
		confident += len(theirs)
		for i, scanner := range scanners {
			ours, err := scanner.Detect(ctx, photo)
			if err != nil {
				return err
			}
			for _, p := range theirs {
				if slices.ContainsFunc(ours, func(d detector.Detection) bool { return d.Box.IoU(p.Box) >= 0.5 }) {
					shared[i]++
				}
			}
		}
	}
	fmt.Printf("In %d photos, hdet finds %d of the cascade's %d confident boxes, and %d when fast\n", len(photos), shared[0], confident, shared[1])
	b.atLeast("% of OpenCV's confident boxes found", 100*float64(shared[0])/float64(confident), 95)
	return nil
}

// personAP scores HOGDescriptor and the root-only model on the first photos of a split of VOC2007.
// HOGDescriptor's windows have a margin, so it is credited with the best of several crops.
func (b *bench) personAP(ctx context.Context) (err error) {
	model, err := b.rootModel(ctx)
	if err != nil {
		return err
	}
	data, err := run.Open(ctx, "voc2007", b.split)
	if err != nil {
		return err
	}
	data.Items = data.Items[:min(b.scored, len(data.Items))]
	openCV, err := peers.NewPeople(ctx, published(inriaFile))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, openCV.Close()) }()
	crops := [][2]float64{{1, 1}, {0.8, 0.9}, {0.75, 0.8}, {0.65, 0.8}, {0.6, 0.75}, {0.5, 0.75}}
	lists := make([][][]eval.Detection, len(crops))
	for _, item := range data.Items {
		photo, err := item.Load()
		if err != nil {
			return err
		}
		windows, _, err := openCV.Detect(peers.WeakHOG, photo)
		if err != nil {
			return err
		}
		for i, crop := range crops {
			lists[i] = append(lists[i], distinct(windows, crop, photo.Bounds()))
		}
	}
	ours, err := run.Detect(ctx, model, data)
	if err != nil {
		return err
	}
	var aps []float64
	for _, found := range slices.Concat(lists, [][][]eval.Detection{ours}) {
		result, err := eval.Score(data, found, eval.Options{Protocol: eval.VOC07, Classes: []string{person}})
		if err != nil {
			return err
		}
		aps = append(aps, 100*result.MAP)
	}
	fmt.Printf("HOGDescriptor's AP on %d photos, its windows cut to the shares %v: %.1f\n", len(data.Items), crops, aps[:len(crops)])
	b.atLeast("root-only person model, AP", aps[len(crops)], slices.Max(aps[:len(crops)]))
	return nil
}

// distinct crops windows, and suppresses them as voc-release5 does.
func distinct(windows []peers.Person, crop [2]float64, bounds imaging.Box) (kept []eval.Detection) {
	slices.SortStableFunc(windows, func(a, b peers.Person) int { return cmp.Compare(b.Score, a.Score) })
	for _, w := range windows {
		x, y := w.Box.Centre()
		box := imaging.Centred(x, y, w.Box.W*crop[0], w.Box.H*crop[1]).Intersect(bounds)
		if !slices.ContainsFunc(kept, func(k eval.Detection) bool { return k.Box.Intersect(box).Area() > box.Area()/2 }) {
			kept = append(kept, eval.Detection{Class: person, Score: w.Score, Box: box})
		}
	}
	return kept
}
