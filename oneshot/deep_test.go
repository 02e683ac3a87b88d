package oneshot

import (
	"math"
	"testing"

	"github.com/hierdet/hdet/dbm/compound"
	"github.com/hierdet/hdet/internal/toy"
)

func squaredGap(a, b []float32) (sum float64) {
	for i := range a {
		sum += math.Pow(float64(a[i]-b[i]), 2)
	}
	return sum
}

var smallMachine = Options{Deep: compound.Options{Hidden: []int{48}, Features: 32, Words: 20, Epochs: 150, Topics: 20, Sweeps: 60}}

func TestDeepMethodsRecogniseNewClasses(t *testing.T) {
	write := func(first, end, n int, seed uint64) string { return toy.WriteGlyphs(t.TempDir(), first, end, n, seed) }
	known, examples, items := toy.Open(write(0, 14, 8, 0)), toy.Open(write(20, 23, 3, 0)), toy.Open(write(20, 23, 10, 1)).Items
	options := smallMachine
	options.Unlabelled = toy.Open(write(18, 26, 4, 2)).Items
	// The first file has the topics alone.
	for name, method := range map[string]string{"hdp-dbm": "hdp-dbm", "hdp-dbm-words": "hdp-dbm", "dbm": "dbm"} {
		train := func() *Model { return toy.Must(Train(t.Context(), known, method, options)) }
		stored := toy.Stored("oneshot-v1-"+name+".hdet", func(path string) error { return train().Save(path) })
		models := []*Model{toy.Must(Load(stored))}
		if name == "hdp-dbm-words" {
			models = append(models, train())
		}
		for _, m := range models {
			if got := accuracy(toy.Must(m.Classify(t.Context(), examples, items, Options{}))); got < 0.85 {
				t.Errorf("%s: accuracy %.2f", name, got)
			}
		}
		toy.ExpectDamageNoticed(t, stored, func(path string) error { _, err := Load(path); return err })
	}
}

func TestGeneratedItemsAreNewAndOfTheirClass(t *testing.T) {
	m, set := toy.Must(Load(toy.Stored("oneshot-v1-hdp-dbm.hdet", nil))), toy.Open(toy.WriteGlyphs(t.TempDir(), 0, 2, 3, 5))
	first, second := toy.Must(m.More(t.Context(), set.Items[:3], 20, Options{})), toy.Must(m.More(t.Context(), set.Items[3:], 20, Options{}))
	nearer := 0
	for _, v := range first.Items {
		if gap := squaredGap(v, first.Examples[0]); gap > 0 && gap < squaredGap(v, second.Examples[0]) {
			nearer++
		}
	}
	invented := toy.Must(m.Invent(t.Context(), 0, 2, Options{}))
	if topics := toy.Must(m.Topics(t.Context())); nearer < 18 || len(topics) < 4 || m.Draw(invented.Items[1]).Width != 24 {
		t.Errorf("%d of 20 are nearer their own class, and there are %d topics", nearer, len(topics))
	}
}
