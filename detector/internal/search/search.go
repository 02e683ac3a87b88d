// Package search runs a model over photos that have no labels, so that its sure matches can be learned from.
package search

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
)

// Matches is what a model finds in one photo. It is a wire type.
type Matches struct {
	Width  int `json:"width"`
	Height int `json:"height"`
	// Found has the best first.
	Found []wire.Found `json:"found"`
	// Failure tells why the photo could not be read.
	Failure string `json:"failure"`
}

// Query says what to look for. It is a wire type.
type Query struct {
	Model   stored.Cascade `json:"model"`
	Classes []int          `json:"classes"`
	// Threshold is the least score.
	Threshold float64 `json:"threshold"`
	// Labelled holds the fingerprints of photos to pass over, whose boxes are known already.
	Labelled []uint64 `json:"labelled"`
}

var searching = job.NewPass("search", func(_ *photos.Set, q Query) func() job.Visitor[Matches] {
	plan := cascade.NewPlan(cascade.Model(q.Model))
	return func() job.Visitor[Matches] {
		detector := plan.NewDetector(1)
		return func(ctx context.Context, p job.Photo) (Matches, error) {
			picture, failure := p.Load()
			if failure != nil {
				return Matches{Failure: fmt.Sprint(failure)}, nil // one bad photo does not stop the rest
			}
			if slices.Contains(q.Labelled, stored.Fingerprint(picture)) {
				return Matches{}, nil
			}
			found, err := detector.Detect(ctx, picture, q.Threshold, candidate.Mode{})
			wanted := slices.DeleteFunc(wire.FromFound(found), func(f wire.Found) bool { return !slices.Contains(q.Classes, f.Class) })
			return Matches{Width: picture.Width, Height: picture.Height, Found: wanted}, err
		}
	}
})

// Photos returns the matches in each of some files, and an error for each that cannot be read. The
// search is a share of its stage. A photo that was not searched has a Width of 0.
func Photos(ctx context.Context, run *job.Run, q Query, paths []string, share float64) (_ []Matches, unreadable []error, _ error) {
	set := &photos.Set{Shrink: 1, Photos: wire.Each(paths, func(path string) photos.Photo { return photos.Photo{Name: path, Path: path} })}
	order := job.Order{Set: set, Photos: set.Where(func(*photos.Photo) bool { return true }), Label: "searching the unlabelled photos", Share: share}
	all, err := searching.Run(ctx, run, order, q)
	for _, m := range all {
		if m.Failure != "" {
			unreadable = append(unreadable, errors.New(m.Failure))
		}
	}
	return all, unreadable, err
}
