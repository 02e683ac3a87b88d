package similarity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Method is a way to rank.
type Method string

// The methods. Nearest scores by minus the plain distance to the mean of the queries.
const (
	NormalGamma Method = "normal-gamma"
	Nearest     Method = "nearest"
)

// RetrieveOptions are the settings of [Index.Retrieve]. The zero value works.
type RetrieveOptions struct {
	// Top is the number of results, by default 10.
	Top int
	// Method is NormalGamma by default.
	Method Method
}

// Match is a retrieved item.
type Match struct {
	// Path is the item's file, followed by #ROW for a row of an array.
	Path  string  `json:"path"`
	Score float64 `json:"score"`
}

// Retrieval is the answer to a query.
type Retrieval struct {
	// Matches are best first.
	Matches []Match `json:"results"`
	// Group names the known classes of the group that the query's class most likely joins.
	// It is empty if that is a new one, and under Nearest.
	Group []string `json:"group"`
}

// Retrieve ranks the gallery by some examples of one class.
func (x *Index) Retrieve(ctx context.Context, queries []dataset.Example, options RetrieveOptions) (*Retrieval, error) {
	if len(queries) == 0 {
		return nil, errors.New("give at least one query")
	}
	var failure error
	rows, err := x.encode(ctx, queries, items.Options{Unreadable: func(err error) { failure = cmp.Or(failure, err) }})
	if err = cmp.Or(err, failure); err != nil {
		return nil, err
	}
	r := &Retrieval{Group: []string{}}
	best := ranking{top: min(max(cmp.Or(options.Top, 10), 1), x.Len()), floor: float32(math.Inf(-1))}
	switch cmp.Or(options.Method, NormalGamma) {
	case NormalGamma:
		if group := x.rankByClass(&best, x.model.Apply(rows.Matrix)); group < x.model.GroupMeans.Rows-1 {
			r.Group = x.Groups()[group]
		}
	case Nearest:
		mean, gap := linear.MeanRow(rows.Matrix), make([]float32, rows.Cols)
		x.rank(&best, func(dst []float32, from int) {
			for i := range dst {
				copy(gap, mean)
				kernel.Axpy(gap, -1, x.vectors.Row(from+i))
				dst[i] = -float32(math.Sqrt(float64(kernel.Dot(gap, gap))))
			}
		})
	default:
		return nil, fmt.Errorf("there is no method %q; choose %s or %s", options.Method, NormalGamma, Nearest)
	}
	root := x.reachableRoot()
	for _, m := range best.sorted() {
		r.Matches = append(r.Matches, Match{filepath.Join(root, filepath.FromSlash(x.entries[m.item].Name)), float64(m.score)})
	}
	return r, nil
}

// reachableRoot is the gallery's folder as it was given, unless from here that is another place.
func (x *Index) reachableRoot() string {
	here, _ := filepath.Abs(x.catalogue.Given)
	if _, err := os.Stat(x.catalogue.Absolute); err != nil || here == x.catalogue.Absolute {
		return x.catalogue.Given
	}
	return x.catalogue.Absolute
}

// rankByClass returns the query's group.
func (x *Index) rankByClass(best *ranking, examples kernel.Matrix) int {
	// An index that learned from its own gallery has probably met the query's class.
	chanceOfNew := 0.5
	if x.catalogue.Teacher == Folders {
		chanceOfNew = 0.05
	}
	class := x.model.Infer(examples)
	asKnown, asNew := x.model.Recognise(examples, chanceOfNew)
	const closeness = 0.3
	x.rank(best, func(dst []float32, from int) {
		class.Score(dst, x.projected.Slice(from, from+len(dst), 0, x.projected.Cols))
		for i, f := range x.familiarities[from : from+len(dst)] {
			odds := dst[i] - f.Score
			// Within a known class, which all its items fit, closeness decides.
			if dst[i] = odds + asNew; asKnown[f.Class]+f.LogChance+closeness*odds > dst[i] {
				dst[i] = asKnown[f.Class] + f.LogChance + closeness*odds
			}
		}
	})
	return class.Group
}

// rank offers every item, with the mean of its rows' scores.
func (x *Index) rank(best *ranking, score func(dst []float32, from int)) {
	const batch = 1024
	if rows := x.projected.Rows; rows > x.Len() {
		scores := make([]float32, rows)
		score(scores, 0)
		best.offer(0, items.Means(scores, x.starts))
		return
	}
	scores := make([]float32, batch)
	for from := 0; from < x.Len(); from += batch {
		scores = scores[:min(batch, x.Len()-from)]
		score(scores, from)
		best.offer(from, scores)
	}
}

type ranked struct {
	item  int
	score float32
}

// ranking keeps the top scores. Of equal ones, the earlier wins.
type ranking struct {
	top   int
	floor float32
	kept  []ranked
	above []int32
}

func (r *ranking) offer(first int, scores []float32) {
	r.above = kernel.Above(r.above[:0], scores, r.floor)
	for _, i := range r.above {
		if scores[i] <= r.floor {
			continue
		}
		if r.kept = append(r.kept, ranked{first + int(i), scores[i]}); len(r.kept) >= 2*r.top {
			r.floor = r.sorted()[r.top-1].score
		}
	}
}

func (r *ranking) sorted() []ranked {
	slices.SortFunc(r.kept, func(a, b ranked) int { return cmp.Or(cmp.Compare(b.score, a.score), a.item-b.item) })
	r.kept = r.kept[:min(len(r.kept), r.top)]
	return r.kept
}
