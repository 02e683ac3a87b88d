package transductive

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/topk"
	"github.com/hierdet/hdet/internal/toy"
)

const dims = 96

func random() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// draw returns n unit rows of each class, class by class, with so much noise beside the class's mean.
func draw(classes, n int, noise float64, seed uint64) (x kernel.Matrix, labels []int) {
	x = kernel.NewMatrix(classes*n, dims)
	own := rand.New(rand.NewPCG(seed, 99))
	for i, row := range x.List() {
		mean := rand.New(rand.NewPCG(7, uint64(i/n)))
		for d := range row {
			row[d] = float32(mean.NormFloat64() + noise*own.NormFloat64())
		}
		labels = append(labels, i/n)
	}
	linear.UnitRows(x)
	return x, labels
}

func plain() Space { return toy.Must(Centred(kernel.NewMatrix(1, dims), random())) }

func row(x kernel.Matrix, i int) kernel.Matrix { return x.Slice(i, i+1, 0, x.Cols) }

func hits(scores []float32, labels []int, class, top int) (n int) {
	best := topk.New(top)
	best.Offer(0, scores)
	for _, s := range best.Sorted() {
		if labels[s.Item] == class {
			n++
		}
	}
	return n
}

func TestTheGalleryHelpsOneQuery(t *testing.T) {
	x, labels := draw(10, 20, 1.6, 1)
	queries, _ := draw(10, 1, 1.6, 2)
	g := toy.Must(NewGallery(t.Context(), plain(), x, 1, random()))
	ours, cosine := 0, 0
	for c := range 10 {
		scores, copies := g.Score(row(queries, c), kernel.NewMatrix(0, dims))
		if ours, cosine = ours+hits(scores, labels, c, 20), cosine+hits(g.Cosines(queries.Row(c)), labels, c, 20); len(copies) > 0 {
			t.Errorf("a stranger has the copies %v", copies)
		}
	}
	if ours < cosine+20 {
		t.Errorf("%d of 200 are right, and %d by plain cosine", ours, cosine)
	}
	if copies := g.Duplicates(row(x, 33)); len(copies) != 1 || copies[0].Item != 33 {
		t.Errorf("the copies of item 33 are %v", copies)
	}
}

func TestACounterExampleSinksItsClass(t *testing.T) {
	x, labels := draw(6, 10, 0.7, 1)
	others, _ := draw(2, 1, 0.7, 2)
	g, between := toy.Must(NewGallery(t.Context(), plain(), x, 1, random())), linear.FromList([][]float32{linear.MeanRow(others)}, dims)
	near := linear.Pick(x, []int{0})
	kernel.Axpy(near.Data, 0.4, x.Row(1))
	if _, copies := g.Score(near, row(x, 0)); slices.ContainsFunc(copies, func(c topk.Scored) bool { return c.Item == 0 }) {
		t.Errorf("the counter-example is among the copies %v", copies)
	}
	for class := range 2 {
		if scores, _ := g.Score(between, row(others, 1-class)); hits(scores, labels, class, 10) < 10 {
			t.Errorf("class %d does not come first: %v", class, scores)
		}
	}
}

func TestDiscoverFindsClassesAndNoneInNoise(t *testing.T) {
	for _, n := range []int{12, mostLinked/5 + 20} {
		x, truth := draw(5, n, 1, 1)
		found, structured, err := Discover(t.Context(), plain(), x, 1, random())
		if index := eval.AdjustedRand(truth, found); err != nil || !structured || index < 0.95 {
			t.Errorf("%d of each class: index %.2f, structure %v, %v", n, index, structured, err)
		}
	}
	for _, c := range []struct {
		rows  int
		noise float64
	}{{1, 1}, {2, 1}, {60, 0}, {60, 0.3}, {60, 100}, {300, 100}} {
		x, _ := draw(1, c.rows, c.noise, 1)
		if found, structured, err := Discover(t.Context(), toy.Must(Centred(x, random())), x, 1, random()); err != nil || structured || len(found) != c.rows {
			t.Errorf("%v: structure %v in %v, %v", c, structured, found, err)
		}
	}
}

func TestClassifyTurnsStrangersAway(t *testing.T) {
	examples, labels := draw(3, 3, 1, 1)
	x, truth := draw(6, 10, 1, 2)
	for i, v := range toy.Must(Classify(t.Context(), plain(), examples, labels, x, 1, random())) {
		if v.Stranger() != (truth[i] >= 3) || !v.Stranger() && v.Class != truth[i] {
			t.Errorf("an item of class %d: %+v", truth[i], v)
		}
	}
}

func TestJobsChangeNothing(t *testing.T) {
	x, _ := draw(10, 30, 1, 1)
	one, three := toy.Must(NewGallery(t.Context(), plain(), x, 1, random())), toy.Must(NewGallery(t.Context(), plain(), x, 3, random()))
	if !slices.Equal(one.centres.Bytes, three.centres.Bytes) {
		t.Error("the classes differ")
	}
}
