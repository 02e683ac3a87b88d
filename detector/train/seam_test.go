package train

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/add"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/task"
	"github.com/hierdet/hdet/internal/tensors"
	"github.com/hierdet/hdet/internal/toy"
)

// A board is a row of squares, each of one colour. The toy proposer offers every square
// to every group, and its features are the colour at the box's centre.
const squares, squareSide = 6, 16

func square(i int) imaging.Box {
	return imaging.Box{X: float64(i * squareSide), W: squareSide, H: squareSide}
}

func colourAt(m *imaging.Image, box imaging.Box) []uint8 {
	x, y := box.Centre()
	at := int(y)*m.Width + int(x)
	return []uint8{m.Plane(0)[at], m.Plane(1)[at], m.Plane(2)[at]}
}

// summary takes grey for the background.
func summary(colours [][]uint8) tree.Summary {
	x := kernel.NewMatrix(len(colours), 3)
	for i, value := range slices.Concat(colours...) {
		x.Data[i] = float32(value) - 128
	}
	return tree.Summarise(x, slices.Repeat([]imaging.Box{square(0)}, len(colours)))
}

type board struct{ Groups int }

func init() {
	stored.Register("board", func(settings json.RawMessage, r *tensors.Reader) candidate.Proposer {
		b := &board{}
		r.Require(json.Unmarshal(settings, b) == nil, "the board")
		return b
	})
}

func (*board) Kind() string                                     { return "board" }
func (b *board) Store(*tensors.Writer) (json.RawMessage, error) { return json.Marshal(b) }
func (*board) Validate(int) error                               { return nil }
func (*board) Draw(int, candidate.Weights) [][]*imaging.Image   { return nil }
func (b *board) Prepare(candidate.Weights) candidate.Plan       { return b }
func (b *board) NewScanner(int) candidate.Scanner               { return &boardScanner{board: b} }
func (b *board) Extend() add.Extender                           { return &boardExtender{board: *b} }

func (*board) Layouts() []candidate.Layout {
	return []candidate.Layout{{Len: 3, Common: 3, Blocks: 3, BlockLen: 1, Cost: 1}}
}

func (b *board) Views() (views candidate.Views) {
	for g := range b.Groups {
		views = append(views, candidate.View{Group: g})
	}
	return views
}

type boardScanner struct {
	*board
	picture *imaging.Image
}

func (s *boardScanner) Open(_ context.Context, picture *imaging.Mipmap, _ candidate.Mode) error {
	s.picture = picture.Image()
	return nil
}

func (s *boardScanner) Propose(_ context.Context, dst []candidate.Candidate) ([]candidate.Candidate, error) {
	for i := range squares * s.Groups {
		dst = append(dst, candidate.Candidate{View: i / squares, Box: square(i % squares)})
	}
	return dst, nil
}

func (s *boardScanner) Describe(_ int, r candidate.Request) candidate.Description {
	return candidate.Description{Features: colourAt(s.picture, r.Box)}
}

type boardLearner struct{}

func (boardLearner) Study(_ context.Context, _ *job.Run, set *photos.Set) (propose.Study, error) {
	set = set.WithInstances(0, 100)
	summaries := wire.Each(set.TrainingInstances(), func(members []int) tree.Summary {
		return summary(wire.Each(members, func(k int) []uint8 {
			return colourAt(toy.Must(set.Photos[set.Instances[k].Photo].Load()), set.Instances[k].Box)
		}))
	})
	return propose.Study{Set: set, Summaries: summaries, LayOut: func(_ context.Context, groups hierprior.Tree) (propose.Layout, error) {
		n := len(groups.Groups())
		l := propose.Layout{Set: set.WithTree(groups), Summaries: summaries, Proposer: &board{n}, ViewBoxes: make([]int, n)}
		for k, in := range set.Instances {
			l.Set.Instances[k].Views[0] = groups[in.Class]
			l.ViewBoxes[groups[in.Class]]++
		}
		return l, nil
	}}, nil
}

func (boardLearner) Fit(_ context.Context, _ *job.Run, l propose.Layout) (propose.Layout, error) {
	return l, nil
}
func (boardLearner) CandidatesPerPhoto(l propose.Layout) float64 {
	return float64(squares * len(l.ViewBoxes))
}
func (boardLearner) Finish(p candidate.Proposer, _ int, _ bool) candidate.Proposer { return p }

// boardExtender learns from one photo, and only siblings of known classes.
type boardExtender struct {
	board
	colours [][]uint8
}

func (e *boardExtender) Proposer() candidate.Proposer                  { return &e.board }
func (e *boardExtender) Study([]*dataset.Item, int, float64) add.Study { return e }
func (e *boardExtender) Summary() (tree.Summary, error)                { return summary(e.colours), nil }

func (e *boardExtender) Join(context.Context, add.Place) (add.Own, error) {
	return add.Own{}, nil
}

func (e *boardExtender) Look(_ context.Context, _ int, seen add.Seen, examples []add.Example) error {
	e.colours = wire.Each(examples, func(x add.Example) []uint8 { return colourAt(seen.Picture.Image(), x.Box) })
	return nil
}

var (
	colourNames = []string{"red", "orange", "blue", "amber"}
	colours     = [][3]int{{235, 20, 20}, {235, 90, 20}, {20, 128, 235}, {235, 170, 20}}
)

// boards has a photo for each list of classes, which stand on its first squares. The others are grey.
func boards(t *testing.T, seed uint64, lists ...[]int) *dataset.Dataset {
	t.Helper()
	rng, dir := rand.New(rand.NewPCG(seed, 0)), t.TempDir()
	d := &dataset.Dataset{Name: "boards", Classes: colourNames}
	for n, classes := range lists {
		m, item := imaging.New(squares, 1, 3), dataset.Item{Name: strconv.Itoa(n), Path: filepath.Join(dir, strconv.Itoa(n)+".png")}
		large := imaging.New(squares*squareSide, squareSide, 3)
		for i := range squares {
			colour := [3]int{128, 128, 128}
			if i < len(classes) {
				colour, item.Objects = colours[classes[i]], append(item.Objects, dataset.Object{Class: classes[i], Box: square(i)})
			}
			for c, value := range colour {
				m.Plane(c)[i] = uint8(value + rng.IntN(17) - 8)
			}
		}
		for i := range large.Pix {
			large.Pix[i] = m.Plane(i / (large.Width * large.Height))[i%large.Width/squareSide]
		}
		toy.Check(large.Save(item.Path))
		d.Items = append(d.Items, item)
	}
	return d
}

func TestAnyProposerTrainsAddsAndDetects(t *testing.T) {
	expect := func(m *detector.Model, classes ...int) *detector.Model {
		t.Helper()
		path := filepath.Join(t.TempDir(), "model.hdet")
		toy.Check(m.Save(path))
		m = toy.Must(detector.Load(path))
		found := toy.Must(m.NewScanner(detector.Options{}).Detect(t.Context(), toy.Must(boards(t, 9, classes).Items[0].Load())))
		for i, class := range classes {
			if len(found) != len(classes) || !slices.ContainsFunc(found, func(d detector.Detection) bool { return d.Class == colourNames[class] && d.Box.IoU(square(i)) > 0.9 }) {
				t.Errorf("want %s on square %d, and no false alarm: %v", colourNames[class], i, found)
			}
		}
		return m
	}
	tasks := 0
	ctx := task.WithRunner(t.Context(), func(ctx context.Context, list []task.Task, _ func(int)) error {
		tasks += len(list)
		return task.Execute(ctx, list...)
	})
	r := toy.Must(newRecipe(boards(t, 1, slices.Repeat([][]int{{0, 2}, {2, 1, 0}}, 9)...), Options{Checkpoints: t.TempDir()}))
	r.learner = boardLearner{}
	result := toy.Must(r.train(ctx))
	if groups := result.Model.Groups(); len(groups) != 2 || !slices.Equal(groups[0], colourNames[:2]) || result.HeldOut.MAP < 1 || tasks == 0 {
		t.Errorf("groups %v and a held-out AP of %g, after %d tasks", groups, result.HeldOut.MAP, tasks)
	}
	added := toy.Must(Add(t.Context(), expect(result.Model, 1, 2, 0), boards(t, 2, []int{3}), AddOptions{Tree: [][]string{{"amber", "red"}}}))
	if !slices.Equal(added.Added[0].Siblings, colourNames[:2]) {
		t.Errorf("got %+v", added.Added)
	}
	expect(added.Model, 0, 3, 2, 1)
}
