package embedding

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/topk"
	"github.com/hierdet/hdet/internal/transductive"
)

const (
	// A part of an object matches about as well as all of it, so in choosing a photo's box,
	// a region gains sizeBonus in cosine for each factor of e in its area.
	sizeBonus = 0.05
	// doubtWeight turns [transductive.Doubt] into cosines.
	doubtWeight = 0.1
)

// Records holds a [Record] for each of some photos.
type Records []byte

// Len returns the number of photos.
func (rs Records) Len() int { return len(rs) / RecordLen }

// At returns the record of photo i.
func (rs Records) At(i int) Record { return Record(rs[i*RecordLen:][:RecordLen]) }

// Query is a kind of object, as unit vectors in the records' space.
type Query struct {
	Object []float32
	// Counters are kinds that are not wanted.
	Counters [][]float32
}

// Except adds a counter-example: the region of a photo that is most like the object.
func (q *Query) Except(r Record) {
	cosines := NewProbe(q.Object).Cosines(r)
	q.Counters = append(q.Counters, r.Vector(greatest(cosines)))
}

func greatest(scores [RegionCount]float32) int { return slices.Index(scores[:], slices.Max(scores[:])) }

// scorer returns what scores a photo's regions by their cosines with a vector, less their doubt
// between the query's own object and its counter-examples. It is for one goroutine at a time.
func (q *Query) scorer(vector []float32) func(Record) [RegionCount]float32 {
	probe, own := NewProbe(vector), NewProbe(q.Object)
	var counters []*Probe
	for _, v := range q.Counters {
		counters = append(counters, NewProbe(v))
	}
	return func(r Record) [RegionCount]float32 {
		scores := probe.Cosines(r)
		if len(counters) == 0 {
			return scores
		}
		against := counters[0].Cosines(r)
		for _, counter := range counters[1:] {
			for i, cosine := range counter.Cosines(r) {
				against[i] = max(against[i], cosine)
			}
		}
		for i, cosine := range own.Cosines(r) {
			scores[i] -= doubtWeight * transductive.Doubt(cosine, against[i])
		}
		return scores
	}
}

// Scores returns that of each photo's best region, under a vector that stands for the query's class.
func (rs Records) Scores(ctx context.Context, q *Query, vector []float32, jobs int) ([]float32, error) {
	const batch = 512
	best := make([]float32, rs.Len())
	return best, parallel.For(ctx, jobs, (len(best)+batch-1)/batch, func(_, b int) error {
		score := q.scorer(vector)
		for i := b * batch; i < min((b+1)*batch, len(best)); i++ {
			scores := score(rs.At(i))
			best[i] = slices.Max(scores[:])
		}
		return nil
	})
}

// Expand takes the best regions of the photos that score best as further examples. It returns the
// direction of their class, and those photos.
func (rs Records) Expand(q *Query, scores []float32) ([]float32, []transductive.Member) {
	best := topk.New(transductive.Reach(len(scores)))
	best.Offer(0, scores)
	class, members, score := slices.Clone(q.Object), transductive.Weigh(best.Sorted()), q.scorer(q.Object)
	for _, m := range members {
		r := rs.At(m.Item)
		kernel.Axpy(class, m.Weight, r.Vector(greatest(score(r))))
	}
	linear.Normalise(class)
	return class, members
}

// Locate returns the box of the query's object in a photo, under a vector as for [Records.Scores].
func (q *Query) Locate(r Record, vector []float32) imaging.Box {
	scores := q.scorer(vector)(r)
	for i := range scores {
		scores[i] += sizeBonus * float32(math.Log(r.Share(i)+1e-6))
	}
	return r.Box(greatest(scores))
}
