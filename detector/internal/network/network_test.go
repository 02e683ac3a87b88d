package network

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/tensors/wiretest"
)

func TestEveryBoxHasATileThatFindsIt(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		width, height, cells := 30+rng.IntN(6000), 30+rng.IntN(4000), 1+rng.IntN(backbone.MaxCells)
		tiles := Tiles(width, height, cells)
		for _, tile := range tiles {
			if tile.Rows*tile.Cols > tuning.mostWhole || tile.Box.Intersect(tiles[0].Box).Area() < 0.999*tile.Box.Area() {
				t.Fatalf("%dx%d in %d cells has the tile %+v", width, height, cells, tile)
			}
		}
		for range 50 {
			w, h := float64(width)*math.Pow(rng.Float64(), 4), float64(height)*math.Pow(rng.Float64(), 4)
			box := imaging.Box{X: rng.Float64() * (float64(width) - w), Y: rng.Float64() * (float64(height) - h), W: w, H: h}
			if home := Home(tiles, box); !Finds(tiles, home, box) {
				t.Fatalf("%dx%d in %d cells: no tile finds %v", width, height, cells, box)
			}
		}
	}
}

// striped has cells of 8 channels, in each of which only that of its row is lit.
func striped() *Photo {
	const side = 8
	cells := &backbone.Cells{Grid: backbone.Grid{Rows: side, Cols: side}, Channels: side}
	for d := range cells.Depth {
		cells.Depth[d] = make([]int8, side*side*side)
		for cell := range side * side {
			cells.Depth[d][cell*side+cell/side] = int8(100 * (1 - 2*(d%2))) // the last depth is negative
		}
	}
	return &Photo{
		model: &Model{Backbone: &Backbone{Channels: side}},
		Tiles: []backbone.View{{Grid: cells.Grid, Box: imaging.Box{W: 160, H: 80}}}, unsigned: [][]uint8{appendUnsigned(nil, cells)},
	}
}

func TestPoolTakesEachBlockFromItsOwnCells(t *testing.T) {
	p := striped()
	x := make([]float32, p.model.PooledLen())
	p.Pool(x, imaging.Box{Y: 20, W: 160, H: 20}) // rows 2 and 3
	const half = math.Sqrt2 / 2
	for block, want := range map[int][]float64{
		0: {0, 0, -half, -half, 0, 0, 0, 0}, 1: {0, 0, half, half, 0, 0, 0, 0},
		upperBlock: {0, 0, -1, 0, 0, 0, 0, 0}, lowerBlock: {0, 0, 0, -1, 0, 0, 0, 0}, ringBlock: {0, -half, 0, 0, -half, 0, 0, 0},
	} {
		if got := x[8*block:][:8]; !slices.EqualFunc(got, want, func(a float32, b float64) bool { return math.Abs(float64(a)-b) < 1e-4 }) {
			t.Errorf("block %d: got %v, want %v", block, got, want)
		}
	}
	if p.Pool(x, p.Tiles[0].Box); math.Abs(linear.SquaredLength(x)-blocks) > 1e-3 {
		t.Errorf("the whole photo has no ring, and gives %v", x)
	}
}

func TestAnAddedClassLeavesTheTrainedOnesCandidatesAlone(t *testing.T) {
	m := &Model{Backbone: &Backbone{Channels: 3}, Matching: UsualMatching(), Space: Space{Background: make([]float32, 3)}, Templates: []Template{
		{Mean: []float32{1, 0, 0}, Boxes: 9}, {Mean: []float32{0, 1, 0}, Boxes: 9},
	}}
	proposals := []boxhead.Proposal{{Box: imaging.Box{W: 1, H: 1}, Quality: 0.9, Objectness: 0.9}, {Box: imaging.Box{W: 2, H: 2}, Quality: 0.9, Objectness: 0.9}}
	descriptors := linear.FromList([][]float32{{0, 1, 0}, {0.6, 0, 0.8}}, 3)
	before := newMatcher(m).appendCandidates(nil, proposals, descriptors)
	if len(before) != 4 || before[0].View != 1 || before[1].View != 0 {
		t.Fatalf("want each box under its nearest class first: %+v", before)
	}
	m.Templates = append(m.Templates, Template{Mean: []float32{0, 0, 1}, Boxes: 1, Added: NewAdded(make([]float32, 3), make([]float32, 3), 0)})
	after := newMatcher(m).appendCandidates(nil, proposals, descriptors)
	if best := (candidate.Candidate{View: after[4].View, Box: after[4].Box}); !slices.Equal(after[:4], before) || best != (candidate.Candidate{View: 2, Box: proposals[1].Box}) {
		t.Errorf("got %+v", after)
	}
}

func TestWireTypes(t *testing.T) { wiretest.Expect[wireModel](t, "detector-network") }
