package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/imaging"
)

// sample is a crop that the judge learns from, or is tried on.
type sample struct {
	photo, view int
	box         imaging.Box
	crop        []uint8
	// found is true for a candidate of the scan, false for a jittered labelled box.
	found bool
	role  role
	// class and correction are those of the object that a positive shows.
	class      int
	correction []float32
}

type role uint8

const (
	roleUnsure role = iota
	roleBackground
	roleObject
)

// collectSamples crops the labelled boxes, and the scan's candidates in as many
// photos as the budget has room for, the held-out ones first.
func (t *trainer) collectSamples(ctx context.Context) error {
	for k := range t.instances {
		t.instances[k].portrait = nil
	}
	plan := roots.NewPlan(t.model)
	scanners, croppers := make([]*roots.Scanner, t.Jobs), make([]*roots.Cropper, t.Jobs)
	for w := range scanners {
		scanners[w], croppers[w] = plan.NewScanner(1), roots.NewCropper(t.model.Crop)
	}
	byPhoto := make([][]sample, len(t.photos))
	room := t.share(cropShare) / (t.model.Crop.Len() + 160)

	list := t.photosWhere(func(p *photo) bool { return p.first < p.end })
	t.meter.begin("cropping the boxes", len(list), 0.02)
	err := t.visit(ctx, list, func(w, i int, picture *imaging.Mipmap) error {
		byPhoto[i] = t.jitter(croppers[w], picture, i)
		return nil
	})
	if err != nil {
		return err
	}
	labelled := 0
	for _, some := range byPhoto {
		labelled += len(some)
	}
	room = max(room-labelled, room/2)

	list = t.scanOrder()
	perPhoto := 0.0
	for _, q := range t.quotas() {
		perPhoto += q
	}
	t.meter.begin("collecting candidates", min(len(list), int(float64(room)/perPhoto)+1), 0.38)
	for chunk := range slices.Chunk(list, 16) {
		err := t.visit(ctx, chunk, func(w, i int, picture *imaging.Mipmap) error {
			peaks, err := scanners[w].Scan(ctx, picture, roots.Query{})
			for _, ofView := range peaks {
				for _, p := range roots.Distinct(ofView) {
					byPhoto[i] = append(byPhoto[i], t.label(i, p, croppers[w].New(picture, p.Box)))
				}
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, i := range chunk {
			t.photos[i].scanned = true
			for _, s := range byPhoto[i] {
				if s.found {
					room--
				}
			}
		}
		if room <= 0 {
			break
		}
	}
	t.samples = slices.Concat(byPhoto...)
	for i := range t.photos {
		t.photos[i].image = nil
	}
	return nil
}

// scanOrder lists the photos so that every third is held out while there are such.
func (t *trainer) scanOrder() []int {
	taught, held := t.photosWhere(isTaught), t.photosWhere(func(p *photo) bool { return !isTaught(p) })
	var list []int
	for len(held) > 0 && len(taught) >= 2 {
		list = append(list, taught[0], taught[1], held[0])
		taught, held = taught[2:], held[1:]
	}
	return slices.Concat(list, taught, held)
}

func (t *trainer) label(photo int, p roots.Peak, crop []uint8) sample {
	s := sample{photo: photo, view: p.View, box: p.Box, crop: crop, found: true}
	o, iou := t.closest(&t.photos[photo], t.model.Views[p.View].Group, p.Box)
	if iou >= positiveIoU {
		s.role, s.class, s.correction = roleObject, o.class, roots.Correction(p.Box, o.box)
	} else if iou < negativeIoU && !isIgnored(&t.photos[photo], p.Box) {
		s.role = roleBackground
	}
	return s
}

// jitter crops a photo's instances, each a little off its box, as the scan would
// find it. Rare classes get more copies.
func (t *trainer) jitter(cropper *roots.Cropper, picture *imaging.Mipmap, photo int) []sample {
	p, rng := &t.photos[photo], t.random(streamJitter, photo)
	var samples []sample
	for _, in := range t.instances[p.first:p.end] {
		copies := clamp(200/t.classes[in.class].taught, 1, 12)
		for k := range copies {
			side := 0
			if in.views[1] != noView {
				side = (k + photo) % 2
			}
			box := shake(in.box, rng).Intersect(p.bounds)
			if in.views[side] == noView || box.Area() == 0 {
				continue
			}
			s := sample{
				photo: photo, view: in.views[side], box: box, crop: cropper.New(picture, box),
				role: roleObject, class: in.class, correction: roots.Correction(box, in.box),
			}
			if side == 1 {
				s.crop, s.correction[0] = t.model.Crop.Mirror(s.crop), -s.correction[0]
			}
			samples = append(samples, s)
		}
	}
	return samples
}

func shake(b imaging.Box, rng *rand.Rand) imaging.Box {
	const spread = 0.03
	draw := func() float64 { return spread * clamp(rng.NormFloat64(), -2, 2) }
	x, y := b.Centre()
	zoom := draw()
	return imaging.Centred(x+draw()*b.W, y+draw()*b.H, b.W*math.Exp(zoom+draw()), b.H*math.Exp(zoom+draw()))
}
