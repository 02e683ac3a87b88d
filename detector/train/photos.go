package train

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

const (
	folds      = 6
	heldOut    = 0 // the fold that only the last fit sees
	maxHeldOut = 400
)

type photo struct {
	item        *dataset.Item
	bounds      imaging.Box
	fingerprint uint64
	image       *imaging.Image // nil if the budget had no room for it
	objects     []object
	ignored     []imaging.Box // neither objects nor background
	fold        int
	scanned     bool // its candidates are among the samples
	first, end  int  // its range in trainer.instances
}

type object struct {
	class int
	box   imaging.Box
}

// readPhotos decodes every photo once, and settles the classes and the folds.
func (t *trainer) readPhotos(ctx context.Context) error {
	wanted, err := t.wantedClasses()
	if err != nil {
		return err
	}
	items := t.data.Items
	photos, failures := make([]photo, len(items)), make([]error, len(items))
	var cached atomic.Int64
	t.meter.begin("reading photos", len(items), 0.05)
	err = parallel.For(ctx, t.Jobs, len(items), func(_, i int) error {
		defer t.meter.advance(1)
		if items[i].Unlabelled {
			return nil
		}
		image, err := items[i].Load()
		if err != nil {
			failures[i] = err
			return nil
		}
		photos[i] = photo{item: &items[i], bounds: image.Bounds(), fingerprint: stored.Fingerprint(image)}
		if cached.Add(int64(len(image.Pix))) <= int64(t.share(photoShare)) {
			photos[i].image = image
		}
		return nil
	})
	if err != nil {
		return err
	}
	t.result.Unreadable = slices.DeleteFunc(failures, func(err error) bool { return err == nil })
	t.photos = slices.DeleteFunc(photos, func(p photo) bool { return p.item == nil })
	if len(t.photos) == 0 && len(t.result.Unreadable) > 0 {
		return fmt.Errorf("%s: no photo can be read; the first: %w", t.data.Name, t.result.Unreadable[0])
	}
	// Every leading part of the photos is a fair sample from here on.
	t.random(streamFolds, 0).Shuffle(len(t.photos), func(i, j int) { t.photos[i], t.photos[j] = t.photos[j], t.photos[i] })
	if err := t.readObjects(wanted); err != nil {
		return err
	}
	t.assignFolds()
	return nil
}

func (t *trainer) wantedClasses() ([]bool, error) {
	wanted := make([]bool, len(t.data.Classes))
	for c := range wanted {
		wanted[c] = len(t.Classes) == 0
	}
	for _, name := range t.Classes {
		c := slices.Index(t.data.Classes, name)
		if c < 0 {
			return nil, fmt.Errorf("%s has no class %q", t.data.Name, name)
		}
		wanted[c] = true
	}
	return wanted, nil
}

// smallestSide is that of the smallest box worth learning from, in pixels.
const smallestSide = 3

// readObjects numbers the wanted classes that have usable boxes, and sorts each
// photo's boxes into objects and ignored regions.
func (t *trainer) readObjects(wanted []bool) error {
	counts, tiny := make([]int, len(wanted)), 0
	for i := range t.photos {
		p := &t.photos[i]
		for _, o := range p.item.Objects {
			box := o.Box.Intersect(p.bounds)
			switch {
			case o.Ignore:
				p.ignored = append(p.ignored, box)
			case !wanted[o.Class]:
			case min(box.W, box.H) < smallestSide:
				p.ignored = append(p.ignored, box)
				tiny++
			default:
				p.objects = append(p.objects, object{o.Class, box})
				counts[o.Class]++
			}
		}
	}
	number := make([]int, len(counts))
	for c, n := range counts {
		number[c] = len(t.classes)
		if n > 0 {
			t.classes = append(t.classes, class{name: t.data.Classes[c], boxes: n})
		} else if wanted[c] && len(t.Classes) > 0 {
			t.warn(fmt.Sprintf("class %q has no usable box and is left out", t.data.Classes[c]))
		}
	}
	if len(t.classes) == 0 {
		return fmt.Errorf("%s has no labelled box to learn from (%d photos, %d boxes too small)", t.data.Name, len(t.data.Items), tiny)
	}
	if tiny > 0 {
		t.warn(fmt.Sprintf("%d boxes are under %d pixels on a side, and are ignored", tiny, smallestSide))
	}
	for _, p := range t.photos {
		for i := range p.objects {
			p.objects[i].class = number[p.objects[i].class]
		}
	}
	return nil
}

// assignFolds holds out a sixth of the photos, but never more than a third of a
// class's boxes, and deals the others into the remaining folds.
func (t *trainer) assignFolds() {
	room := min((len(t.photos)+folds/2)/folds, maxHeldOut)
	taken, boxes, dealt := make([]int, len(t.classes)), 0, 0
	emptyRoom := room // photos without objects fit always, and must not crowd out the rest
	for i := range t.photos {
		if len(t.photos[i].objects) > 0 {
			boxes++
		}
	}
	emptyRoom -= (room*boxes + len(t.photos) - 1) / len(t.photos)
	room -= emptyRoom
	for i := range t.photos {
		p := &t.photos[i]
		switch {
		case len(p.objects) == 0 && emptyRoom > 0:
			emptyRoom--
		case len(p.objects) > 0 && room > 0 && t.take(p, taken):
			room--
		default:
			p.fold = 1 + dealt%(folds-1)
			dealt++
		}
	}
}

// take counts a photo's boxes as held out, unless a class cannot spare them.
func (t *trainer) take(p *photo, taken []int) bool {
	for _, o := range p.objects {
		taken[o.class]++
	}
	if !slices.ContainsFunc(p.objects, func(o object) bool { return 3*taken[o.class] > t.classes[o.class].boxes }) {
		return true
	}
	for _, o := range p.objects {
		taken[o.class]--
	}
	return false
}

// photosWhere lists the photos that pass a test.
func (t *trainer) photosWhere(test func(*photo) bool) []int {
	var list []int
	for i := range t.photos {
		if test(&t.photos[i]) {
			list = append(list, i)
		}
	}
	return list
}

func isTaught(p *photo) bool { return p.fold != heldOut }

// visit calls do for each listed photo, in parallel, and advances the meter.
func (t *trainer) visit(ctx context.Context, list []int, do func(worker, photo int, picture *imaging.Mipmap) error) error {
	pictures := make([]imaging.Mipmap, t.Jobs)
	return parallel.For(ctx, t.Jobs, len(list), func(worker, i int) error {
		defer t.meter.advance(1)
		p := &t.photos[list[i]]
		image := p.image
		if image == nil {
			var err error
			if image, err = p.item.Load(); err != nil {
				return fmt.Errorf("a photo became unreadable during training: %w", err)
			}
		}
		pictures[worker].Reset(image)
		return do(worker, list[i], &pictures[worker])
	})
}

const (
	negativeIoU = 0.35 // a box that overlaps every object less is background
	positiveIoU = 0.55
)

// closest returns the object of a group that a box overlaps most, and their IoU.
func (t *trainer) closest(p *photo, group int, box imaging.Box) (best object, iou float64) {
	for _, o := range p.objects {
		if t.classes[o.class].group == group {
			if now := o.box.IoU(box); now > iou {
				best, iou = o, now
			}
		}
	}
	return best, iou
}

func isIgnored(p *photo, box imaging.Box) bool {
	return slices.ContainsFunc(p.ignored, func(region imaging.Box) bool {
		return region.IoU(box) >= negativeIoU || region.Intersect(box).Area() > box.Area()/2
	})
}
