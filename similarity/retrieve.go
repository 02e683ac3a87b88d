package similarity

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/topk"
)

// Method is a way to rank.
type Method string

// The methods. Nearest scores by minus the plain distance to the mean of the queries, and on
// the network by the cosine with it.
const (
	NormalGamma Method = "normal-gamma"
	Nearest     Method = "nearest"
)

// RetrieveOptions are the settings of [Index.Retrieve] and [Index.Search]. The zero value works.
type RetrieveOptions struct {
	// Top is the number of results, by default 10.
	Top int
	// Method is NormalGamma by default.
	Method Method
	// Jobs is the number of goroutines, by default one for each core.
	Jobs int
}

// Example is an item, a picture in memory, or a box of either.
type Example struct {
	Item dataset.Example
	// Picture, if set, stands in for the item.
	Picture *imaging.Image
	// Box is in the upright picture's pixels. The zero Box is all of it.
	Box imaging.Box
}

func (e Example) hasBox() bool { return e.Box != imaging.Box{} }

func (e Example) name() string {
	if e.Picture != nil {
		return "the picture"
	}
	return e.Item.Where()
}

// Query is what to search for.
type Query struct {
	// Examples are of one class. Either each has a box, or none has.
	Examples []Example
	// Not holds counter-examples, which may have boxes if the examples do. One that has none
	// then stands for its region that is most like the examples.
	Not []Example
}

// ErrQuery matches the error for a query that cannot be meant, such as a box outside its picture.
var ErrQuery = errors.New("the query cannot be answered")

type queryError struct{ error }

func (queryError) Is(target error) bool { return target == ErrQuery }

func badQuery(format string, args ...any) error { return queryError{fmt.Errorf(format, args...)} }

// Match is a retrieved item.
type Match struct {
	// Path is the item's file, followed by #ROW for a row of an array.
	Path  string  `json:"path"`
	Score float64 `json:"score"`
	// Box is where the object lies, if the query had a box. In JSON it is [x, y, width, height].
	Box *imaging.Box `json:"-"`
}

// MarshalJSON writes the box as a list.
func (m Match) MarshalJSON() ([]byte, error) {
	type fields Match
	out := struct {
		fields
		Box []float64 `json:"box,omitempty"`
	}{fields: fields(m)}
	if b := m.Box; b != nil {
		out.Box = []float64{b.X, b.Y, b.W, b.H}
	}
	return json.Marshal(out)
}

// Retrieval is the answer to a query.
type Retrieval struct {
	// Matches are best first.
	Matches []Match `json:"results"`
	// Group names the known classes of the group that the query's class most likely joins. It is
	// empty if that is a new one, under Nearest, on the network, and if the classes are only clusters.
	Group []string `json:"group"`
	// Warnings name the joints that have no match, if a query is a clip of another skeleton.
	Warnings []string `json:"-"`
}

// Retrieve ranks the gallery by some examples of one class.
func (x *Index) Retrieve(ctx context.Context, queries []dataset.Example, options RetrieveOptions) (*Retrieval, error) {
	var query Query
	for _, item := range queries {
		query.Examples = append(query.Examples, Example{Item: item})
	}
	return x.Search(ctx, query, options)
}

// Search ranks the gallery by a query. Under NormalGamma, near duplicates of a photo in the
// query come first. Boxes need an index of the descriptor "dinov2".
func (x *Index) Search(ctx context.Context, query Query, options RetrieveOptions) (*Retrieval, error) {
	options.Top, options.Method = min(max(cmp.Or(options.Top, 10), 1), x.Len()), cmp.Or(options.Method, NormalGamma)
	boxed := slices.ContainsFunc(slices.Concat(query.Examples, query.Not), Example.hasBox)
	switch {
	case len(query.Examples) == 0:
		return nil, badQuery("give at least one query")
	case options.Method != NormalGamma && options.Method != Nearest:
		return nil, badQuery("there is no method %q; choose %s or %s", options.Method, NormalGamma, Nearest)
	case boxed && x.gallery == nil:
		return nil, badQuery("a box needs an index of the descriptor %s, and this one has %s", embedding.Name, x.encoder)
	case boxed && slices.ContainsFunc(query.Examples, func(e Example) bool { return !e.hasBox() }):
		return nil, badQuery("give each query a box, or none")
	case x.gallery != nil:
		return x.searchOnNetwork(ctx, query, options)
	}
	return x.searchByMetrics(ctx, query, options)
}

// rankWithCopies returns the top scores, once those of some copies have been raised above the rest.
func rankWithCopies(scores []float32, copies []topk.Scored, top int) []topk.Scored {
	if len(copies) > 0 {
		greatest := slices.Max(scores)
		for _, c := range copies {
			scores[c.Item] = greatest + c.Score
		}
	}
	best := topk.New(top)
	best.Offer(0, scores)
	return best.Sorted()
}

func (x *Index) answer(best []topk.Scored) *Retrieval {
	r, root := &Retrieval{Group: []string{}}, x.reachableRoot()
	for _, s := range best {
		r.Matches = append(r.Matches, Match{Path: x.entries[s.Item].below(root), Score: float64(s.Score)})
	}
	return r
}

func (e entry) below(root string) string {
	if root == "" {
		return e.Name
	}
	return filepath.Join(root, filepath.FromSlash(e.Name))
}

// reachableRoot is the gallery's folder as it was given, unless from here that is another place.
func (x *Index) reachableRoot() string {
	here, _ := filepath.Abs(x.catalogue.Given)
	if _, err := os.Stat(x.catalogue.Absolute); err != nil || here == x.catalogue.Absolute {
		return x.catalogue.Given
	}
	return x.catalogue.Absolute
}
