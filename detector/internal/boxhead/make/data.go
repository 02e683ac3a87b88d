package main

import (
	"context"
	"log"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/parallel"
)

// set is a data set, and how the head is shown it.
type set struct {
	name, split string
	cells       int
	partial     bool // many kinds of object are unlabelled
	repeats     int  // of each photo, in a pass over the data
	*dataset.Dataset
}

type data struct {
	sets     []*set
	scanners []*backbone.Scanner
}

func heldOut(item int) bool { return item < 1200 && item%10 == 0 }

func openData(ctx context.Context, net *backbone.Network, jobs int) (_ *data, err error) {
	d := &data{sets: []*set{
		{name: "voc2007", split: "trainval", cells: 575, partial: true, repeats: 1},
		{name: "cocotail", split: "train", cells: 1023, repeats: 2},
	}}
	for _, s := range d.sets {
		if s.Dataset, err = dataset.Open(ctx, s.name, dataset.Options{Split: s.split, Jobs: jobs}); err != nil {
			return nil, err
		}
	}
	for range parallel.Jobs(jobs) {
		d.scanners = append(d.scanners, net.NewScanner(1))
	}
	return d, nil
}

// training returns the photos that are not held out, with some classes' boxes ignored.
func (d *data) training(ignored []string) boxhead.Photos {
	type place struct {
		set  *set
		item int
	}
	var places []place
	for _, s := range d.sets {
		for i := range s.Items {
			if !heldOut(i) {
				places = append(places, slices.Repeat([]place{{s, i}}, s.repeats)...)
			}
		}
	}
	return boxhead.Photos{Len: len(places), Get: func(ctx context.Context, worker, i int) (boxhead.Photo, error) {
		return places[i].set.photo(ctx, d.scanners[worker], places[i].item, ignored)
	}}
}

func (s *set) photo(ctx context.Context, scanner *backbone.Scanner, item int, ignored []string) (boxhead.Photo, error) {
	file, err := backbone.ReadPhoto(s.Items[item].Path)
	if err != nil {
		return boxhead.Photo{}, err
	}
	photo := boxhead.Photo{Region: imaging.Box{W: float64(file.Width), H: float64(file.Height)}, Partial: s.partial}
	for _, o := range s.Items[item].Objects {
		if o.Ignore || slices.Contains(ignored, s.Classes[o.Class]) {
			photo.Ignored = append(photo.Ignored, o.Box)
		} else {
			photo.Boxes = append(photo.Boxes, o.Box)
		}
	}
	photo.Cells, err = scanner.Cells(ctx, file, backbone.View{Grid: backbone.GridFor(file.Width, file.Height, s.cells)})
	return photo, err
}

// report logs COCO's figures for a set's held-out photos, with all classes taken as one.
func (d *data) report(ctx context.Context, head *boxhead.Head, s *set) error {
	const class = "object"
	held, predictor := &dataset.Dataset{Classes: []string{class}, ClassIDs: []dataset.ID{"1"}}, head.NewPredictor()
	var found [][]dataset.Detection
	for i, item := range s.Items {
		if !heldOut(i) {
			continue
		}
		photo, err := s.photo(ctx, d.scanners[0], i, nil)
		if err != nil {
			return err
		}
		var boxes []dataset.Detection
		for _, p := range predictor.Predict(photo.Cells, photo.Region, 100) {
			boxes = append(boxes, dataset.Detection{Class: class, Score: float64(p.Objectness), Box: p.Box})
		}
		item.Objects = slices.Clone(item.Objects)
		for k := range item.Objects {
			item.Objects[k].Class = 0
		}
		held.Items, found = append(held.Items, item), append(found, boxes)
	}
	strict, err := eval.Score(held, found, eval.Options{Protocol: eval.COCO})
	if err != nil {
		return err
	}
	loose, err := eval.Score(held, found, eval.Options{Protocol: eval.VOC12})
	if err != nil {
		return err
	}
	log.Printf("%s, %d photos: AP50 %.3f, AP50:95 %.3f, recall at 100 boxes %.3f",
		s.name, len(found), strict.Stats[1], strict.MAP, loose.Classes[0].Recall)
	return nil
}
