package read

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/internal/copies"
)

// Families lists the photos that are near copies of each other, in the order of the first of each.
// A test on a copy of a training photo would say nothing. A large set is not searched. thumbnails may be nil.
func Families(ctx context.Context, jobs int, list []photos.Photo, thumbnails []copies.Thumbnail) ([][]int, error) {
	if len(list) > tuning.mostForCopies {
		return hierprior.Singletons(len(list)).Groups(), nil
	}
	found, err := copies.FindKnowing(ctx, wire.Each(list, func(p photos.Photo) string { return p.Path }), thumbnails, jobs, nil)
	return hierprior.NewTree(wire.Each(found, func(c copies.Copy) int { return c.Of })).Groups(), err
}

// assignFolds holds out one fold of the photos, as far as their classes can spare the
// boxes, and deals the others into the remaining folds. A family stays together.
func assignFolds(set *photos.Set, families [][]int) {
	n := len(set.Where(func(p *photos.Photo) bool { return !p.Guessed }))
	labelled := len(set.Where(func(p *photos.Photo) bool { return !p.Guessed && len(p.Objects) > 0 }))
	all := min((n+photos.Folds/2)/photos.Folds, tuning.mostHeldOut)
	room := (all*labelled + n - 1) / n
	emptyRoom := all - room // photos without objects fit always, and must not crowd out the rest
	taken, dealt := make([]int, len(set.Classes)), 0
	for _, family := range families {
		objects := slices.Concat(wire.Each(family, func(i int) []photos.Object { return set.Photos[i].Objects })...)
		switch testable := !slices.ContainsFunc(family, func(i int) bool { return set.Photos[i].Guessed }); {
		case testable && len(objects) == 0 && emptyRoom > 0:
			emptyRoom -= len(family)
		case testable && len(objects) > 0 && room > 0 && take(objects, set.Classes, taken):
			room -= len(family)
		default:
			for _, i := range family {
				set.Photos[i].Fold = 1 + dealt%(photos.Folds-1)
			}
			dealt++
		}
	}
}

// take counts some boxes as held out, unless a class cannot spare them.
func take(objects []photos.Object, classes []photos.Class, taken []int) bool {
	for _, o := range objects {
		taken[o.Class]++
	}
	if !slices.ContainsFunc(objects, func(o photos.Object) bool { return tuning.spareOneIn*taken[o.Class] > classes[o.Class].Boxes }) {
		return true
	}
	for _, o := range objects {
		taken[o.Class]--
	}
	return false
}
