// Package read is the first stage of training. It decodes every photo once, numbers the
// classes that have usable boxes, and deals the photos into folds.
package read

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/copies"
	"github.com/hierdet/hdet/internal/reduced"
)

// Options say what to read.
type Options struct {
	// Only names the classes to learn, unless it is empty. The others become background.
	Only []string
	// The photos are to be seen Shrink times smaller.
	Shrink int
	// Guessed counts the items at the end whose labels a model gave.
	Guessed int
}

// Photos reads a data set.
func Photos(ctx context.Context, run *job.Run, data *dataset.Dataset, o Options) (*photos.Set, error) {
	for _, name := range o.Only {
		if !slices.Contains(data.Classes, name) {
			return nil, fmt.Errorf("%s has no class %q", data.Name, name)
		}
	}
	all := &photos.Set{Shrink: o.Shrink}
	for i, it := range data.Items {
		if !it.Unlabelled {
			all.Photos = append(all.Photos, photos.Photo{Item: i, Name: it.Name, Path: it.Path, Stored: it.Stored, Guessed: i >= len(data.Items)-o.Guessed})
		}
	}
	job.Random(run.Seed, job.Folds, 0).Shuffle(len(all.Photos)-o.Guessed, func(i, j int) { all.Photos[i], all.Photos[j] = all.Photos[j], all.Photos[i] })
	results, err := decoding.Run(ctx, run, job.Order{Set: all, Photos: all.Where(func(*photos.Photo) bool { return true }), Label: "reading photos", Share: 1}, struct{}{})
	if err != nil {
		return nil, err
	}
	set := &photos.Set{Shrink: all.Shrink}
	var readable []decoded
	for i, d := range results {
		p := all.Photos[i]
		if d.Failure != "" {
			if _, known := data.Items[p.Item].Load(); known != nil { // the set may know better why, and where else it looked
				d.Failure = known.Error()
			}
			set.Unreadable = append(set.Unreadable, d.Failure)
			continue
		}
		// A checkpoint from within this pass may be of a release that shrank the photos less.
		d.Shrunk = wire.Box{W: float64(max(int(d.Whole.W)/o.Shrink, 1)), H: float64(max(int(d.Whole.H)/o.Shrink, 1))}
		p.Bounds, p.Fingerprint = imaging.Box(d.Shrunk), d.Fingerprint
		set.Photos, set.Colour, readable = append(set.Photos, p), set.Colour || d.Colour, append(readable, d)
	}
	slices.Sort(set.Unreadable)
	if len(set.Photos) == 0 && len(set.Unreadable) > 0 {
		return nil, fmt.Errorf("%s: no photo can be read; the first: %s", data.Name, set.Unreadable[0])
	}
	if err := readObjects(run, set, data, o.Only, readable); err != nil {
		return nil, err
	}
	families, err := Families(ctx, run.Jobs, set.Photos, wire.Each(readable, func(d decoded) copies.Thumbnail { return copies.Thumbnail(d.Thumbnail) }))
	if err != nil {
		return nil, err
	}
	assignFolds(set, families)
	warnOfNoBackground(run, set)
	warnOfNoAbsence(run, set)
	return set, nil
}

// decoded is what decoding a photo tells.
type decoded struct {
	Whole       wire.Box `json:"whole"`
	Shrunk      wire.Box `json:"shrunk"`
	Lost        wire.Box `json:"lost"`
	Fingerprint uint64   `json:"fingerprint"`
	Colour      bool     `json:"colour"`
	Failure     string   `json:"failure"`
	// Thumbnail is empty if the set is not searched for copies.
	Thumbnail thumbnail `json:"thumbnail"`
}

// thumbnail is the wire type of a [copies.Thumbnail].
type thumbnail struct {
	Pixels []uint8 `json:"pixels"`
	Side   int     `json:"side"`
}

var decoding = job.NewPass("read", func(set *photos.Set, _ struct{}) func() job.Visitor[decoded] {
	return func() job.Visitor[decoded] {
		return func(_ context.Context, p job.Photo) (decoded, error) {
			d := decode(p, set.Shrink)
			if len(set.Photos) <= tuning.mostForCopies {
				d.Thumbnail = thumbnail(copies.NewThumbnail(p.Path))
			}
			return d, nil
		}
	}
})

func decode(p job.Photo, shrink int) decoded {
	if m := p.LoadReduced(shrink); m != nil {
		header, err := imaging.LoadHeader(p.Path)
		if fingerprint, ok := stored.FileFingerprint(p.Path); ok && err == nil {
			p.Cache.Offer(p.Photo, m)
			whole := wire.Box{W: float64(header.Width), H: float64(header.Height)}
			return decoded{Whole: whole, Shrunk: wire.Box(m.Bounds()), Fingerprint: fingerprint, Colour: hasColour(m)}
		}
	}
	load := p.Load
	if shrink == 1 {
		load = func() (*imaging.Image, error) { return p.Cache.Picture(p.Photo, 1) }
	}
	whole, err := load()
	if err != nil {
		return decoded{Failure: err.Error()}
	}
	m := photos.Reduce(whole, shrink)
	p.Cache.Offer(p.Photo, m)
	return decoded{Whole: wire.Box(whole.Bounds()), Shrunk: wire.Box(m.Bounds()), Lost: wire.Box(whole.Lost), Fingerprint: stored.Fingerprint(whole), Colour: hasColour(m)}
}

func hasColour(m *imaging.Image) bool {
	return m.Channels == 3 && (!bytes.Equal(m.Plane(0), m.Plane(1)) || !bytes.Equal(m.Plane(0), m.Plane(2)))
}

func wanted(data *dataset.Dataset, only []string) []bool {
	return wire.Each(data.Classes, func(name string) bool { return len(only) == 0 || slices.Contains(only, name) })
}

// Sizes lists those of the boxes of some classes, in the photos' own pixels.
func Sizes(data *dataset.Dataset, only []string) (sizes []float64) {
	classes := wanted(data, only)
	for i := range data.Items {
		for _, o := range data.Items[i].Objects {
			if !o.Ignore && classes[o.Class] {
				sizes = append(sizes, candidate.Size(o.Box))
			}
		}
	}
	return sizes
}

// Shrink returns the largest power of two by which the photos can be reduced
// while the usual object, and nearly every small one, keeps the detail that counts.
func Shrink(sizes []float64) int {
	shrink := 1
	for len(sizes) > 0 && stats.Median(sizes) >= float64(2*shrink*tuning.usualSize) &&
		stats.Quantile(sizes, tuning.smallQuantile) >= float64(2*shrink*tuning.smallSize) {
		shrink *= 2
	}
	return shrink
}

// ShrinkTo returns the largest power of two by which the photos can be reduced while nearly all keep so many pixels.
func ShrinkTo(data *dataset.Dataset, pixels float64) int {
	var factors []float64
	for _, it := range data.Items {
		if it.Width > 0 && !it.Unlabelled {
			factors = append(factors, float64(reduced.Factor(it.Width, it.Height, pixels)))
		}
	}
	if len(factors) == 0 {
		return 1
	}
	slices.Sort(factors)
	return int(factors[int(tuning.smallQuantile*float64(len(factors)))])
}
