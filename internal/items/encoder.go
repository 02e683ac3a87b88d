// Package items turns the items of a set, be they pictures, vectors or motion clips,
// into rows of numbers. A clip gives a row for each window, and any other item one.
package items

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/features/describe"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/mocap"
)

// Progress hears how far a stage of the work has come. Calls never overlap.
type Progress func(stage string, done, total int)

// Report calls p, unless it is nil.
func (p Progress) Report(stage string, done, total int) {
	if p != nil {
		p(stage, done, total)
	}
}

// Options are the settings of an encoder's work.
type Options struct {
	// Descriptor is as [describe.Options.Blocks], or "none" to take arrays as they are.
	Descriptor string
	// Network allows the descriptor [embedding.Name] too.
	Network  bool
	Seed     uint64
	Jobs     int
	Progress Progress
	// Unreadable, if set, hears of each item that is left out.
	Unreadable func(error)
	// Warn, if set, hears once for each skeleton of joints that have no match.
	Warn func(string)
}

// ReportProblems passes on what a set could not read.
func (o Options) ReportProblems(problems []dataset.Problem) {
	for _, p := range problems {
		if p.Unreadable && o.Unreadable != nil {
			o.Unreadable(fmt.Errorf("%s: %s", p.File, p.Message))
		}
	}
}

// Raw is the descriptor that keeps pictures as pictures: "ink" for drawings, else "pixels".
const Raw = "raw"

// Encoder makes rows of one length from items of one kind. It is safe to share.
type Encoder struct {
	// Descriptor or Network is set for pictures.
	Descriptor *describe.Descriptor
	Network    *Network
	// Clips is set for motion clips.
	Clips *mocap.Coder
	Len   int
}

// NewEncoder fits an encoder to some items, of the kind of the first that can be read.
func NewEncoder(ctx context.Context, list []dataset.Example, options Options) (*Encoder, error) {
	if len(list) == 0 {
		return nil, errors.New("there are no items")
	}
	if !list[0].IsPicture() || options.Descriptor == "none" {
		if !slices.Contains([]string{"", "none", Raw}, options.Descriptor) {
			return nil, fmt.Errorf("%s is no picture, so the descriptor %s does not apply", list[0].Where(), options.Descriptor)
		}
		if list[0].IsClip() {
			return newClipEncoder(ctx, list, options)
		}
		v, err := list[0].Vector()
		return &Encoder{Len: len(v)}, err
	}
	if options.Network && options.Descriptor == embedding.Name {
		return NewNetworkEncoder(), nil
	}
	sample, err := samplePictures(ctx, list, options)
	if err != nil {
		return nil, err
	}
	d, err := describe.Learn(ctx, sample, describe.Options{Blocks: options.Descriptor, Seed: options.Seed, Jobs: options.Jobs})
	if err != nil {
		return nil, err
	}
	return &Encoder{Descriptor: d, Len: d.Len()}, nil
}

func samplePictures(ctx context.Context, list []dataset.Example, options Options) ([]*imaging.Image, error) {
	const most, side = 200, 256
	sample := make([]*imaging.Image, min(len(list), most))
	failures := make([]error, len(sample))
	err := parallel.For(ctx, options.Jobs, len(sample), func(_, i int) error {
		if sample[i], failures[i] = list[i*len(list)/len(sample)].Load(); failures[i] == nil {
			sample[i] = Shrink(sample[i], side)
		}
		return nil
	})
	if sample = slices.DeleteFunc(sample, func(m *imaging.Image) bool { return m == nil }); err == nil && len(sample) == 0 {
		err = fmt.Errorf("no picture can be read; the first: %w", failures[0])
	}
	return sample, err
}

// Shrink returns m, reduced if need be so that no side is longer than side.
func Shrink(m *imaging.Image, side int) *imaging.Image {
	if longer := max(m.Width, m.Height); longer > side {
		return imaging.Resize(m, max(m.Width*side/longer, 1), max(m.Height*side/longer, 1))
	}
	return m
}

// Rows are encoded items.
type Rows struct {
	kernel.Matrix
	// Starts holds each item's first row, and then the number of rows. An item that
	// cannot be read has none.
	Starts []int
	// Records holds each item's regions, if the encoder keeps any.
	Records []embedding.Record
}

// Of returns the rows of item i.
func (r *Rows) Of(i int) kernel.Matrix { return r.Slice(r.Starts[i], r.Starts[i+1], 0, r.Cols) }

// Means returns the mean of a value over the rows of each item.
func Means(values []float32, starts []int) []float32 {
	means := make([]float32, len(starts)-1)
	for i := range means {
		for _, v := range values[starts[i]:starts[i+1]] {
			means[i] += v / float32(starts[i+1]-starts[i])
		}
	}
	return means
}

// fatal stops the work: an item of the wrong kind or size, or a network that cannot run.
type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// worker is one goroutine's scratch space.
type worker struct {
	describer *describe.Describer
	scanner   *backbone.Scanner
	// unmatched says which joints of the last clip had no match.
	unmatched string
}

// Encode passes over items that cannot be read, and fails on one that does not fit.
func (e *Encoder) Encode(ctx context.Context, list []dataset.Example, options Options) (*Rows, error) {
	// Each item's first row goes straight to its place, so a large set is held only once.
	first := kernel.NewMatrix(len(list), e.Len)
	rows, failures := make([][]float32, len(list)), make([]error, len(list))
	records, workers := make([]embedding.Record, len(list)), make([]worker, parallel.Jobs(options.Jobs))
	var mu sync.Mutex
	done, unmatched := 0, make([]string, len(list))
	err := parallel.For(ctx, options.Jobs, len(list), func(w, i int) error {
		rows[i], records[i], failures[i] = e.encode(ctx, first.Row(i)[:0:e.Len], &list[i], &workers[w])
		if _, ok := errors.AsType[fatal](failures[i]); ok {
			return failures[i]
		}
		unmatched[i], workers[w].unmatched = workers[w].unmatched, ""
		mu.Lock()
		defer mu.Unlock()
		done++
		options.Progress.Report(describing, done, len(list))
		return nil
	})
	if err != nil {
		return nil, err
	}
	warned := map[string]bool{"": true}
	for i, joints := range unmatched {
		if !warned[joints] && options.Warn != nil {
			options.Warn(list[i].Where() + ": " + joints)
		}
		warned[joints] = true
	}
	return e.join(first.Data, rows, records, failures, options), nil
}

const describing = "describing items"

// join reports the failures and stacks the items' rows, in room if none has more than one.
func (e *Encoder) join(room []float32, rows [][]float32, records []embedding.Record, failures []error, options Options) *Rows {
	for _, failure := range failures {
		if failure != nil && options.Unreadable != nil {
			options.Unreadable(failure)
		}
	}
	r := &Rows{Starts: []int{0}, Records: records}
	data := room[:0]
	if slices.ContainsFunc(rows, func(x []float32) bool { return len(x) > e.Len }) {
		data = nil
	}
	for _, x := range rows {
		data = append(data, x...)
		r.Starts = append(r.Starts, len(data)/e.Len)
	}
	r.Matrix = kernel.Matrix{Rows: len(data) / e.Len, Cols: e.Len, Stride: e.Len, Data: data}
	return r
}

func (e *Encoder) encode(ctx context.Context, dst []float32, item *dataset.Example, w *worker) ([]float32, embedding.Record, error) {
	if e.Network == nil {
		row, err := e.encodePlain(dst, item, w)
		return row, nil, err
	}
	if err := e.RequirePicture(item); err != nil {
		return nil, nil, err
	}
	vector, record, err := e.Network.describe(ctx, item, w)
	return append(dst, vector...), record, err
}

// RequirePicture fails for an item of another kind.
func (e *Encoder) RequirePicture(item *dataset.Example) error {
	if !item.IsPicture() {
		return e.misfit(item, "is no picture")
	}
	return nil
}

func (e *Encoder) encodePlain(dst []float32, item *dataset.Example, w *worker) ([]float32, error) {
	switch clip := item.IsClip(); {
	case clip && e.Clips != nil:
		return e.encodeClip(dst, item, w)
	case clip:
		return nil, e.misfit(item, "is a motion clip")
	case e.Clips != nil:
		return nil, e.misfit(item, "is no motion clip")
	}
	if e.Descriptor != nil {
		if err := e.RequirePicture(item); err != nil {
			return nil, err
		}
		m, err := item.Load()
		if err != nil {
			return nil, err
		}
		if w.describer == nil {
			w.describer = e.Descriptor.NewDescriber()
		}
		return w.describer.Describe(dst, m), nil
	}
	v, err := item.Vector()
	switch {
	case err != nil:
		return nil, err
	case len(v) != e.Len && item.IsPicture():
		return nil, e.misfit(item, "is a picture")
	case len(v) != e.Len:
		return nil, e.misfit(item, fmt.Sprintf("has %d numbers", len(v)))
	case slices.ContainsFunc(v, func(x float32) bool { return !(math.Abs(float64(x)) < 1e15) }):
		return nil, fmt.Errorf("%s: a number is missing or too large", item.Where())
	}
	return append(dst, v...), nil
}

func (e *Encoder) misfit(item *dataset.Example, what string) error {
	return fatal{fmt.Errorf("%s %s, but the model takes %s", item.Where(), what, e)}
}

// Name returns what describes pictures, as [Options.Descriptor] takes it, and "none" for other items.
func (e *Encoder) Name() string {
	switch {
	case e.Network != nil:
		return embedding.Name
	case e.Descriptor != nil:
		return e.Descriptor.String()
	}
	return "none"
}

// OfPhotos reports whether a descriptor's name is one that suits photos, and is hand-made.
func OfPhotos(descriptor string) bool { return strings.Contains(descriptor, "colour") }

// String names the kind of item.
func (e *Encoder) String() string {
	if e.Descriptor != nil || e.Network != nil {
		return fmt.Sprintf("pictures (described by %s)", e.Name())
	}
	if e.Clips != nil {
		return "motion clips"
	}
	return fmt.Sprintf("vectors of %d numbers", e.Len)
}
