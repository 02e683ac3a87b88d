package dbm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/toy"
)

// blocks has 4 classes of 12 numbers, of which a class's own 3 are high.
func blocks(t *testing.T, value func(high bool, rng *rand.Rand) float32) *dataset.Examples {
	dir, rng := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	for c := range 4 {
		rows := make([][]float32, 100)
		for i := range rows {
			for d := range 12 {
				rows[i] = append(rows[i], value(d/3 == c, rng))
			}
		}
		toy.Check(npyfile.WriteRows(filepath.Join(dir, toy.Name(c)+".npy"), rows))
	}
	return toy.Open(dir)
}

func bit(high bool, rng *rand.Rand) float32 {
	return map[bool]float32{true: 1}[high != (rng.Float64() < 0.02)]
}

func TestEachKindOfInputIsLearned(t *testing.T) {
	for units, value := range map[string]func(bool, *rand.Rand) float32{
		"binary":   bit,
		"gaussian": func(high bool, rng *rand.Rand) float32 { return 5*bit(high, rng) + float32(rng.NormFloat64()) },
		"count":    func(high bool, rng *rand.Rand) float32 { return 3 * bit(high, rng) },
	} {
		set, small := blocks(t, value), LikelihoodOptions{Runs: 20, Steps: 500}
		for _, hidden := range [][]int{{8}, {8, 4}} {
			untrained := toy.Must(Train(t.Context(), set, Options{Hidden: hidden, Epochs: 1, Pretraining: -1, Rate: 1e-6}))
			m := toy.Must(Train(t.Context(), set, Options{Hidden: hidden, Epochs: 60, Batch: 10, Rate: 0.1}))
			before, after := toy.Must(untrained.LogLikelihood(t.Context(), set.Items, small)), toy.Must(m.LogLikelihood(t.Context(), set.Items, small))
			if t.Log(units, hidden, before.Mean, after.Mean); m.Units() != units || after.Mean < before.Mean+2 || units == "binary" && after.Mean > -2.3 {
				t.Errorf("%s %v: took %s units, and went from %.2f to %.2f", units, hidden, m.Units(), before.Mean, after.Mean)
			}
		}
	}
}

func bytesOf(t *testing.T, m *Model) []byte {
	path := filepath.Join(t.TempDir(), "m.hdet")
	toy.Check(m.Save(path))
	return toy.Must(os.ReadFile(path))
}

func TestResumingGivesTheSameBytes(t *testing.T) {
	set := blocks(t, bit)
	options := Options{Hidden: []int{150, 4}, Epochs: 2, Pretraining: 2, Batch: 50, FineTuning: 1, Sampler: temper.Options{Kind: temper.CAST, Levels: 3}, Work: Work{Jobs: 1}}
	want := bytesOf(t, toy.Must(Train(t.Context(), set, options)))
	options.Checkpoint, options.Resume, options.Jobs = filepath.Join(t.TempDir(), "state.hdet"), true, 3
	for epoch := range 6 {
		ctx, cancel := context.WithCancel(t.Context())
		options.Progress = func(stage string, done, _ int) {
			if before, ok := map[string]int{"pretraining": 0, "training": 4}[stage]; ok && done > 400*(epoch-before)+100 {
				cancel()
			}
		}
		_, err := Train(ctx, set, options)
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Fatalf("epoch %d: %v", epoch, err)
		}
	}
	if options.Progress = nil; !bytes.Equal(bytesOf(t, toy.Must(Train(t.Context(), set, options))), want) {
		t.Error("the resumed model differs")
	}
	options.Epochs = 3
	if _, err := Train(t.Context(), set, options); err == nil || !strings.Contains(err.Error(), "epochs was 2 and is now 3") {
		t.Errorf("with more epochs: %v", err)
	}
	options.Epochs, set.Items = 2, set.Items[1:]
	if _, err := Train(t.Context(), set, options); err == nil || !strings.Contains(err.Error(), "the data has changed") {
		t.Errorf("with other data: %v", err)
	}
}

func TestALadderIsTunedToItsAcceptance(t *testing.T) {
	for _, kind := range []temper.Kind{temper.CAST, temper.Transitions} {
		options := Options{Hidden: []int{8}, Epochs: 15, Batch: 10, Rate: 0.1, Sampler: temper.Options{Kind: kind, Levels: 3}, Acceptance: 0.6}
		if last := toy.Must(Train(t.Context(), blocks(t, bit), options)).Curves()[14].Sampler; math.Abs(last.Acceptance-0.6) > 0.1 || last.Betas[2] > 0.8 {
			t.Errorf("%s ends with %+v", kind, last)
		}
	}
}

func TestTheDefaultTempersOnlyChainsThatAreStuck(t *testing.T) {
	twoModes := func(flips float64) *dataset.Examples {
		rng, list := rand.New(rand.NewPCG(1, 1)), make([]dataset.Example, 1000)
		for i := range list {
			item := make([]float32, 48)
			for d := range item {
				item[d] = map[bool]float32{true: 1}[(i%4 == 0) != (d%2 == 0) != (rng.Float64() < flips)]
			}
			list[i] = dataset.VectorExample(fmt.Sprint(i), item)
		}
		return dataset.NewExamples(map[string][]dataset.Example{"": list})
	}
	auto := Options{Hidden: []int{4}, Epochs: 100}
	gibbs := auto
	gibbs.Sampler.Kind = temper.Gibbs
	if near := twoModes(0.42); !bytes.Equal(bytesOf(t, toy.Must(Train(t.Context(), near, auto))), bytesOf(t, toy.Must(Train(t.Context(), near, gibbs)))) {
		t.Error("chains that mix did not give the machine of Gibbs sampling")
	}
	far := twoModes(0.02)
	tempered, plain := toy.Must(Train(t.Context(), far, auto)), toy.Must(Train(t.Context(), far, gibbs))
	score := func(m *Model) float64 {
		return toy.Must(m.LogLikelihood(t.Context(), far.Items, LikelihoodOptions{})).Mean
	}
	if score(tempered) < -10 || len(tempered.Curves()[99].Sampler.Betas) < 2 {
		t.Errorf("%.2f by default and %.2f by Gibbs sampling, where the source has -5.27", score(tempered), score(plain))
	}
	for _, c := range []struct {
		stopped Options
		want    *Model
	}{{auto, tempered}, {gibbs, plain}} {
		ctx, cancel := context.WithCancel(t.Context())
		auto.Checkpoint, auto.Resume = filepath.Join(t.TempDir(), "state.hdet"), true
		c.stopped.Checkpoint, c.stopped.Progress = auto.Checkpoint, func(stage string, done, total int) {
			if stage == "training" && 3*done > 2*total {
				cancel()
			}
		}
		_, err := Train(ctx, far, c.stopped)
		if cancel(); !errors.Is(err, context.Canceled) || !bytes.Equal(bytesOf(t, toy.Must(Train(t.Context(), far, auto))), bytesOf(t, c.want)) {
			t.Errorf("a run of the sampler %q, stopped by %v, went on to another machine", c.stopped.Sampler.Kind, err)
		}
	}
}

func TestDivergenceStopsTheRun(t *testing.T) {
	checkpoint := filepath.Join(t.TempDir(), "state.hdet")
	_, err := Train(t.Context(), blocks(t, bit), Options{Hidden: []int{8, 4}, Pretraining: 1, Rate: 1e5, Checkpoint: checkpoint})
	if !errors.Is(err, ErrDiverged) || !strings.Contains(err.Error(), "in epoch 3") {
		t.Errorf("got %v", err)
	}
	if !bytes.Contains(toy.Must(os.ReadFile(checkpoint)), []byte(`layer\":2`)) {
		t.Error("the checkpoint lacks the last sound epoch")
	}
}

func TestFilesOfVersion1StillWork(t *testing.T) {
	set := blocks(t, bit)
	options := Options{Hidden: []int{8, 4}, Epochs: 40, Batch: 10, Rate: 0.1, FineTuning: 20}
	stored := toy.Stored("dbm-v1.hdet", func(path string) error { return toy.Must(Train(t.Context(), set, options)).Save(path) })
	checkpoint := toy.Stored("dbm-checkpoint-v1.hdet", func(path string) error {
		options.Checkpoint = path
		_, err := Train(t.Context(), set, options)
		return err
	})
	options.Checkpoint, options.Resume = filepath.Join(t.TempDir(), "state.hdet"), true
	toy.Check(os.WriteFile(options.Checkpoint, toy.Must(os.ReadFile(checkpoint)), 0o666))
	for _, m := range []*Model{toy.Must(Load(stored)), toy.Must(Train(t.Context(), set, options))} {
		if wrong := toy.Must(m.LabelError(t.Context(), set, Work{})); wrong > 0.02 {
			t.Errorf("error %.3f", wrong)
		}
		clean := 0
		for _, v := range toy.Must(m.Sample(t.Context(), SampleOptions{Count: 40, Steps: 200})).Vectors {
			if block := v[slices.Index(v, slices.Max(v))/3*3:][:3]; slices.Min(block) > 0.7 {
				clean++
			}
		}
		if clean < 34 {
			t.Errorf("%d of 40 samples show a block", clean)
		}
	}
	toy.ExpectDamageNoticed(t, stored, func(path string) error { _, err := Load(path); return err })
}

func TestHalfAGlyphIsCompleted(t *testing.T) {
	m := toy.Must(Train(t.Context(), toy.Open(toy.WriteGlyphs(t.TempDir(), 0, 3, 40, 0)), Options{Hidden: []int{30}, Batch: 10, Epochs: 40}))
	gap := func(a, b *imaging.Image) (sum float64) {
		for i := range a.Pix {
			sum += math.Pow(float64(a.Pix[i])-float64(b.Pix[i]), 2)
		}
		return sum
	}
	all := toy.Must(m.Complete(t.Context(), toy.Open(toy.WriteGlyphs(t.TempDir(), 0, 3, 1, 1)).Items, Work{}))
	for i, c := range all {
		other := all[(i+1)%3].Completed
		if gap(c.Completed, c.Whole) > gap(other, c.Whole)/2 || len(m.Filters()) != 30 {
			t.Errorf("glyph %d: %g from its completion, %g from another's", i, gap(c.Completed, c.Whole), gap(other, c.Whole))
		}
	}
}

func TestTagsAndPicturesFillEachOtherIn(t *testing.T) {
	set, dir := &dataset.Dataset{Classes: []string{"a", "b", "c"}}, toy.WriteGlyphs(t.TempDir(), 0, 3, 40, 0)
	for i := range 120 {
		set.Items = append(set.Items, dataset.Item{Path: filepath.Join(dir, toy.Name(i%3), fmt.Sprint(i/3, ".png")), Objects: []dataset.Object{{Class: i % 3}}})
	}
	path := filepath.Join(t.TempDir(), "m.hdet")
	toy.Check(toy.Must(TrainTagged(t.Context(), set, Options{Hidden: []int{24, 12}, Descriptor: "strokes", Units: "gaussian", Batch: 5, Epochs: 100, Pretraining: 60})).Save(path))
	m := toy.Must(Load(path))
	for c, chances := range toy.Must(m.FillTags(t.Context(), toy.Open(toy.WriteGlyphs(t.TempDir(), 0, 3, 1, 1)).Items, Work{})) {
		if chances[c] < 0.6 {
			t.Errorf("class %d: %.2f", c, chances)
		}
	}
	for want, tag := range set.Classes {
		samples, like := toy.Must(m.Sample(t.Context(), SampleOptions{Count: 30, Steps: 5, Tags: []string{tag}})), make([]float64, 3)
		for c := range like {
			for i, x := range m.encoder.Descriptor.NewDescriber().Describe(nil, toy.Glyph(c, 0)) {
				for _, v := range samples.Vectors {
					like[c] -= math.Pow(float64(v[i]-x), 2)
				}
			}
		}
		if like[want] < slices.Max(like) || !slices.Equal(samples.Tags[0], []string{tag}) {
			t.Errorf("given %s, the likeness to each class is %.2f", tag, like)
		}
	}
}
