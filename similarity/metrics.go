package similarity

import (
	"cmp"
	"context"
	"math"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/topk"
)

// scorer sets dst to the scores of the gallery's rows from one on.
type scorer func(dst []float32, from int)

// searchByMetrics is the rest of [Index.Search] for an index that is not on the network.
func (x *Index) searchByMetrics(ctx context.Context, query Query, options RetrieveOptions) (*Retrieval, error) {
	var warnings []string
	rows, err := x.encodeExamples(ctx, query.Examples, items.Options{Jobs: options.Jobs, Warn: func(w string) { warnings = append(warnings, w) }})
	if err != nil {
		return nil, err
	}
	score, group := x.byDistance(rows), -1
	if options.Method == NormalGamma {
		score, group = x.byClass(x.model.Apply(rows))
	}
	scores := x.scoreItems(score)
	if len(query.Not) > 0 {
		if err := x.contrast(ctx, scores, rows, query.Not, options); err != nil {
			return nil, err
		}
	}
	var copies []topk.Scored
	if options.Method == NormalGamma && items.OfPhotos(x.Descriptor()) {
		copies = x.copiesOf(rows)
	}
	r := x.answer(rankWithCopies(scores, copies, options.Top))
	r.Warnings = warnings
	if groups := x.Groups(); group >= 0 && group < len(groups) && x.Source() != Clusters {
		r.Group = groups[group]
	}
	return r, nil
}

// encodeExamples returns the rows of some examples, and fails on one that cannot be read.
func (x *Index) encodeExamples(ctx context.Context, examples []Example, settings items.Options) (kernel.Matrix, error) {
	var list []dataset.Example
	var parts []kernel.Matrix
	for _, e := range examples {
		if e.Picture == nil {
			list = append(list, e.Item)
			continue
		}
		if x.encoder.Descriptor == nil {
			return kernel.Matrix{}, badQuery("the query is a picture, but the index takes %s", x.encoder)
		}
		rows := &items.Rows{Matrix: linear.FromList([][]float32{x.encoder.Descriptor.NewDescriber().Describe(nil, e.Picture)}, x.encoder.Len)}
		x.shorten(rows)
		parts = append(parts, rows.Matrix)
	}
	var failure error
	settings.Unreadable = func(err error) { failure = cmp.Or(failure, err) }
	rows, err := x.encode(ctx, list, settings)
	if err = cmp.Or(err, failure); err != nil {
		return kernel.Matrix{}, err
	}
	return linear.Stack(append(parts, rows.Matrix)), nil
}

// contrast lowers the scores of the items that a counter-example explains better than the query does.
func (x *Index) contrast(ctx context.Context, scores []float32, query kernel.Matrix, counters []Example, options RetrieveOptions) error {
	fit := func(rows kernel.Matrix) []float32 {
		if options.Method == Nearest {
			return x.scoreItems(x.byDistance(rows))
		}
		class := x.model.Infer(x.model.Apply(rows))
		return x.scoreItems(func(dst []float32, from int) {
			class.Score(dst, x.projected.Slice(from, from+len(dst), 0, x.projected.Cols))
		})
	}
	own := fit(query)
	for _, e := range counters {
		rows, err := x.encodeExamples(ctx, []Example{e}, items.Options{Jobs: options.Jobs})
		if err != nil {
			return err
		}
		for i, other := range fit(rows) {
			scores[i] -= max(other-own[i], 0)
		}
	}
	return nil
}

// copiesOf returns the photos whose descriptors all but equal a query's, with how near they come.
func (x *Index) copiesOf(queries kernel.Matrix) (copies []topk.Scored) {
	// near is a share of the query's distance from the centre of the known classes.
	const near = 0.35
	likeness := make([]float32, x.Len())
	for q := range queries.Rows {
		query := queries.Slice(q, q+1, 0, queries.Cols)
		reach := near * distance(make([]float32, query.Cols), query.Row(0), x.model.Centre)
		for i, score := range x.scoreItems(x.byDistance(query)) {
			if -score < reach {
				likeness[i] = max(likeness[i], 1+score/reach)
			}
		}
	}
	for i, l := range likeness {
		if l > 0 {
			copies = append(copies, topk.Scored{Item: i, Score: l})
		}
	}
	return copies
}

func distance(scratch, a, b []float32) float32 {
	copy(scratch, a)
	kernel.Axpy(scratch, -1, b)
	return float32(math.Sqrt(float64(kernel.Dot(scratch, scratch))))
}

func (x *Index) byDistance(examples kernel.Matrix) scorer {
	mean, scratch := linear.MeanRow(examples), make([]float32, examples.Cols)
	return func(dst []float32, from int) {
		for i := range dst {
			dst[i] = -distance(scratch, mean, x.vectors.Row(from+i))
		}
	}
}

// byClass takes projected examples, and also returns their group.
func (x *Index) byClass(examples kernel.Matrix) (scorer, int) {
	// An index that learned from its own gallery has probably met the query's class.
	chanceOfNew := 0.5
	if x.catalogue.Teacher == Folders {
		chanceOfNew = 0.05
	}
	class := x.model.Infer(examples)
	asKnown, asNew := x.model.Recognise(examples, chanceOfNew)
	const closeness = 0.3
	return func(dst []float32, from int) {
		class.Score(dst, x.projected.Slice(from, from+len(dst), 0, x.projected.Cols))
		for i, f := range x.familiarities[from : from+len(dst)] {
			odds := dst[i] - f.Score
			// Within a known class, which all its items fit, closeness decides.
			if dst[i] = odds + asNew; asKnown[f.Class]+f.LogChance+closeness*odds > dst[i] {
				dst[i] = asKnown[f.Class] + f.LogChance + closeness*odds
			}
		}
	}, class.Group
}

// scoreItems returns the mean score of each item's rows.
func (x *Index) scoreItems(score scorer) []float32 {
	const batch = 1024
	scores := make([]float32, x.projected.Rows)
	for from := 0; from < len(scores); from += batch {
		score(scores[from:min(from+batch, len(scores))], from)
	}
	if len(scores) > x.Len() {
		return items.Means(scores, x.starts)
	}
	return scores
}
