package compat

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/dbm/temper"
	"github.com/hierdet/hdet/hierprior/topics"
	"github.com/hierdet/hdet/internal/items/toywalk"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/oneshot"
	"github.com/hierdet/hdet/similarity"
)

var models = []subject{
	{name: "dbm-v1", ask: askMachine(bits)},
	{name: "dbm-v1-tagged", ask: askMachine(glyphs), write: writeTaggedMachine},
	{name: "dbm-checkpoint-v1-stopped", ask: resumeMachine, write: stopMachine},
	{name: "dbm-checkpoint-v1-walkers", ask: resumeMachine, write: stopMachine},
	{name: "index-v1", ask: askIndex(vectors)},
	{name: "index-v1-pictures", ask: askIndex(glyphs), write: writePictureIndex},
	{name: "index-v2-network", ask: withWeights(askNetworkIndex), write: writeNetworkIndex},
	{name: "oneshot-v1-normal-gamma", ask: askOneShot(vectors)},
	{name: "oneshot-v1-nearest-whitened", ask: askOneShot(vectors)},
	{name: "oneshot-v1-dbm", ask: askOneShot(glyphs)},
	{name: "oneshot-v1-hdp-dbm", ask: askOneShot(glyphs)},
	{name: "oneshot-v1-hdp-dbm-words", ask: askOneShot(glyphs)},
	{name: "oneshot-v1-motion", ask: askOneShot(walks)},
	{name: "oneshot-v2-network", ask: withWeights(askOneShot(glyphs)), write: writeNetworkOneShot},
	{name: "topics-v1", ask: askTopics},
}

// A source makes n items of each of a few classes.
type source func(t *testing.T, n int) *dataset.Examples

func vectors(t *testing.T, n int) *dataset.Examples {
	return toy.Open(toy.WriteVectors(t.TempDir(), 20, 23, n, uint64(n)))
}

func glyphs(t *testing.T, n int) *dataset.Examples {
	return toy.Open(toy.WriteGlyphs(t.TempDir(), 0, 3, n, uint64(n)))
}

// walks has one clip of each style, of n+1 seconds.
func walks(t *testing.T, n int) *dataset.Examples {
	return toy.Open(toywalk.Write(t.TempDir(), 4, 7, float64(n+1)))
}

// bits has 12 numbers, of which a class's own 3 are set, and one other is flipped.
func bits(t *testing.T, n int) *dataset.Examples {
	dir := t.TempDir()
	for c := range 4 {
		rows := make([][]float32, n)
		for i := range rows {
			rows[i] = make([]float32, 12)
			copy(rows[i][3*c:], []float32{1, 1, 1})
			rows[i][5*i%12] = 1 - rows[i][5*i%12]
		}
		toy.Check(npyfile.WriteRows(filepath.Join(dir, toy.Name(c)+".npy"), rows))
	}
	return toy.Open(dir)
}

func askMachine(items source) func(*testing.T, *answers, string) {
	return func(t *testing.T, a *answers, path string) {
		m, list := toy.Must(dbm.Load(path)), items(t, 2).Items
		expectSameFile(t, path, m.Save)
		describeMachine(t, a, m, list)
		if len(m.Classes()) > 0 {
			a.say("chances %.4f", toy.Must(m.Classify(t.Context(), list, dbm.Work{})))
		}
		if len(m.TagNames()) > 0 {
			a.say("tags %.4f", toy.Must(m.FillTags(t.Context(), list, dbm.Work{})))
		}
	}
}

func describeMachine(t *testing.T, a *answers, m *dbm.Model, list []dataset.Example) {
	a.say("sizes %v units %s classes %v tags %v", m.Sizes(), m.Units(), m.Classes(), m.TagNames())
	for _, e := range m.Curves() {
		s := e.Sampler
		a.say("layer %d error %.4f gap %.4f sampler %.4f %.4f %.4f %d", e.Layer, e.Error, e.Gap, s.Acceptance, s.Betas, s.Occupancy, s.Steps)
	}
	for _, features := range toy.Must(m.Encode(t.Context(), list, dbm.Work{})) {
		a.say("features %.4f", features)
	}
}

func writeTaggedMachine(t *testing.T, path string) error {
	set := &dataset.Dataset{Classes: []string{"a", "b", "c"}}
	for _, item := range glyphs(t, 4).Items {
		set.Items = append(set.Items, dataset.Item{Path: item.Path, Objects: []dataset.Object{{Class: item.Class}}})
	}
	options := dbm.Options{Hidden: []int{6, 4}, Descriptor: "ink", Units: "gaussian", Batch: 2, Epochs: 8, Pretraining: 4}
	return toy.Must(dbm.TrainTagged(t.Context(), set, options)).Save(path)
}

func stoppedRun(checkpoint string) dbm.Options {
	return dbm.Options{
		Hidden: []int{6, 4}, Epochs: 4, Pretraining: 1, Batch: 8, Rate: 0.1, Checkpoint: checkpoint,
		Sampler: temper.Options{Kind: temper.Simulated, Levels: 3},
	}
}

// stopMachine stops a run halfway through its joint training.
func stopMachine(t *testing.T, path string) error {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	options := stoppedRun(path)
	options.Progress = func(stage string, done, total int) {
		if stage == "training" && 2*done > total {
			stop()
		}
	}
	if _, err := dbm.Train(ctx, bits(t, 6), options); !errors.Is(err, context.Canceled) {
		return errors.Join(errors.New("the run was not stopped"), err)
	}
	return nil
}

func resumeMachine(t *testing.T, a *answers, path string) {
	options, started := stoppedRun(filepath.Join(t.TempDir(), "state.hdet")), ""
	toy.Check(os.WriteFile(options.Checkpoint, toy.Must(os.ReadFile(path)), 0o666))
	options.Resume, options.Progress = true, func(stage string, done, total int) {
		if started == "" && (stage == "training" || stage == "pretraining") {
			started = fmt.Sprint(stage, " in epoch ", done*options.Epochs/total)
		}
	}
	m := toy.Must(dbm.Train(t.Context(), bits(t, 6), options))
	a.say("goes on with %s", started)
	describeMachine(t, a, m, bits(t, 1).Items)
}

func askIndex(items source) func(*testing.T, *answers, string) {
	return func(t *testing.T, a *answers, path string) {
		x := toy.Must(similarity.Load(path))
		expectSameFile(t, path, x.Save)
		a.say("items %d descriptor %q source %s groups %v", x.Len(), x.Descriptor(), x.Source(), x.Groups())
		for _, method := range []similarity.Method{similarity.NormalGamma, similarity.Nearest} {
			found := toy.Must(x.Retrieve(t.Context(), items(t, 2).Items[:2], similarity.RetrieveOptions{Top: 6, Method: method}))
			a.say("%s group %v", method, found.Group)
			for _, m := range found.Matches {
				a.say("%s %s %.4f", filepath.Base(filepath.Dir(m.Path)), filepath.Base(m.Path), m.Score)
			}
		}
	}
}

func writePictureIndex(t *testing.T, path string) error {
	gallery := toy.WriteGlyphs(t.TempDir(), 0, 3, 3, 0)
	return toy.Must(similarity.Build(t.Context(), gallery, nil, similarity.Options{Descriptor: "strokes+patches"})).Save(path)
}

func askOneShot(items source) func(*testing.T, *answers, string) {
	return func(t *testing.T, a *answers, path string) {
		m := toy.Must(oneshot.Load(path))
		expectSameFile(t, path, m.Save)
		a.say("method %s clips %v classes %v groups %v", m.Method(), m.TakesClips(), m.Classes(), m.Groups())
		for _, label := range toy.Must(m.Classify(t.Context(), items(t, 1), items(t, 3).Items, oneshot.Options{})) {
			a.say("%s %.4f", label.Class, label.Score)
		}
	}
}

func askTopics(t *testing.T, a *answers, path string) {
	m := toy.Must(topics.Load(path))
	expectSameFile(t, path, m.Save)
	a.say("groups %v", m.Groups())
	for k, topic := range m.Topics(4) {
		a.say("share %.4f words %v chances %.4f", topic.Share, topic.Words, m.Chances(k))
	}
	for _, match := range append(toy.Must(m.Like("class1/1.txt", 4)), toy.Must(m.LikeText("crème and soup in the rain", 4))...) {
		a.say("%s %.4f", match.Name, match.Score)
	}
}
