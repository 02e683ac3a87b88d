package embedding

import (
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/toy"
)

// scene has 9 by 16 noisy cells, of which those in each rectangle are of the kind that is its key.
func scene(seed uint64, objects map[uint64]image.Rectangle) *backbone.Cells {
	c, noise := &backbone.Cells{Grid: backbone.Grid{Rows: 9, Cols: 16}, Channels: Len}, rand.New(rand.NewPCG(seed, 0))
	for i := range c.Rows * c.Cols {
		kind := rand.New(rand.NewPCG(seed, 1))
		for k, r := range objects {
			if image.Pt(i%c.Cols, i/c.Cols).In(r) {
				kind = rand.New(rand.NewPCG(k, 2))
			}
		}
		for range Len {
			c.Depth[backbone.Depths-1] = append(c.Depth[backbone.Depths-1], int8(12*kind.NormFloat64()+8*noise.NormFloat64()))
		}
	}
	return c
}

var bounds = imaging.Box{W: 160, H: 90}

func TestASmallObjectIsFoundAndACounterExampleIsNot(t *testing.T) {
	space := toy.Must(BuiltIn()).Regions
	var records Records
	for i, objects := range []map[uint64]image.Rectangle{
		{2: image.Rect(1, 1, 9, 8)}, {1: image.Rect(12, 2, 14, 5), 3: image.Rect(0, 0, 8, 9)}, {},
	} {
		records = append(records, NewRecord(scene(uint64(i), objects), 160, 90, space)...)
	}
	source := scene(9, map[uint64]image.Rectangle{1: image.Rect(2, 2, 6, 6), 2: image.Rect(6, 2, 11, 6)})
	ask := func(box imaging.Box) *Query {
		return &Query{Object: space.Apply(linear.FromList([][]float32{Pool(source, bounds, box)}, Len)).Data}
	}
	best := func(q *Query) int {
		scores := toy.Must(records.Scores(t.Context(), q, q.Object, 1))
		return slices.Index(scores, slices.Max(scores))
	}
	q := ask(imaging.Box{X: 20, Y: 20, W: 40, H: 40})
	if box := q.Locate(records.At(1), q.Object); best(q) != 1 || box.IoU(imaging.Box{X: 120, Y: 20, W: 20, H: 30}) < 0.85 {
		t.Errorf("photo %d is best, and the box is %v", best(q), box)
	}
	both := ask(imaging.Box{X: 20, Y: 20, W: 90, H: 40})
	before := best(both)
	if both.Except(records.At(0)); before != 0 || best(both) != 1 {
		t.Errorf("photo %d is best, and then %d", before, best(both))
	}
}

func TestFourBitsKeepTheCosines(t *testing.T) {
	space, cells := toy.Must(BuiltIn()).Regions, scene(1, map[uint64]image.Rectangle{1: image.Rect(2, 2, 6, 6)})
	record, regions := NewRecord(cells, 160, 90, space), Regions(cells, clusters)
	if len(record) != RecordLen || len(regions) != RegionCount || record.Box(RegionCount-1) != bounds {
		t.Fatalf("%d bytes of %d regions", len(record), len(regions))
	}
	for i, region := range regions {
		linear.Normalise(region.Mean)
		exact := space.Apply(linear.FromList([][]float32{region.Mean}, Len)).Data
		if cosine := NewProbe(exact).Cosines(record)[i]; cosine < 0.98 || math.Abs(float64(cosine-kernel.Dot(exact, record.Vector(i)))) > 1e-3 {
			t.Errorf("region %d has a cosine of %v with itself", i, cosine)
		}
	}
}
