package hog

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/linear"
)

func noise(width, height int, rng *rand.Rand) *imaging.Image {
	small := imaging.New(width/3, height/3, 3)
	for i := range small.Pix {
		small.Pix[i] = uint8(rng.IntN(256))
	}
	return imaging.Resize(small, width, height)
}

// randomModel has two views of different shapes, which look only at level 8.
func randomModel(rng *rand.Rand) *Model {
	m := &Model{
		Coarse: features.Spec{Cell: 4, Colour: true}, LevelsPerOctave: 4, Diagonal: math.Hypot(1100, 96),
		Shapes: []Shape{{Cols: 7, Rows: 4, Width: 5, Height: 2}, {Cols: 4, Rows: 8, Width: 2, Height: 6}},
	}
	for s, shape := range m.Shapes {
		template := linear.Zero(1, m.WindowLen(s))
		for i := range template.Weights {
			template.Weights[i] = float32(rng.NormFloat64()) / 1000
		}
		size := 4 * shape.Size()
		m.Templates = append(m.Templates, Template{Shape: s, MinSize: size, MaxSize: size, Threshold: -100, Limit: 1 << 20, Filter: template})
	}
	return m
}

// The picture is wider than a tile, so this also shows that tiles leave no seams.
func TestExactScanFindsThePeaksOfABruteForceScan(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	m, picture := randomModel(rng), imaging.NewMipmap(noise(1100, 96, rng))
	got, err := NewPlan(m).NewScan(2).Peaks(t.Context(), picture, Query{Exact: true})
	if err != nil {
		t.Fatal(err)
	}
	const pad, pitch = 10, 4
	cols, rows := 1100/pitch+2*pad, 96/pitch+2*pad
	var cells features.ByteMap
	features.NewExtractor(m.Coarse).Region(&cells, picture, imaging.Box{X: -pad, Y: -pad, W: float64(cols), H: float64(rows)}.Scale(pitch, pitch), cols, rows)
	for v, view := range m.Templates {
		shape := m.Shapes[view.Shape]
		scores := make([]float32, cols*rows)
		for y := range rows - shape.Rows {
			for x := range cols - shape.Cols {
				scores[y*cols+x] = view.Filter.At(0, AppendWindow(nil, &cells, x, y, shape))
			}
		}
		found := map[Position]float32{}
		for _, p := range got[v] {
			found[p.Position] = p.Score
		}
		want, missed := 0, 0
		for y := 1; y < rows-shape.Rows-1; y++ {
			for x := 1; x < cols-shape.Cols-1; x++ {
				box := shape.Object(float64(x-pad)*pitch, float64(y-pad)*pitch, pitch)
				if !isPeak(scores, y*cols+x, cols) || box.Intersect(picture.Image().Bounds()).Area() < MinVisible*box.Area() {
					continue
				}
				want++
				if score, ok := found[Position{8, x - pad, y - pad}]; !ok || math.Abs(float64(score-scores[y*cols+x])) > 0.01 {
					missed++
				}
			}
		}
		if want < 300 || missed > 0 || len(got[v]) != want {
			t.Errorf("view %d: %d peaks, %d of the %d wanted missing", v, len(got[v]), missed, want)
		}
	}
}

func TestLimitKeepsTheBestWhateverTheJobs(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	m, picture := randomModel(rng), imaging.NewMipmap(noise(1100, 96, rng))
	m.Diagonal, m.Templates[0].MaxSize = 1100, 40
	all, _ := NewPlan(m).NewScan(1).Peaks(t.Context(), picture, Query{})
	m.Templates[0].Limit = 25
	for jobs := 1; jobs <= 3; jobs++ {
		best, _ := NewPlan(m).NewScan(jobs).Peaks(t.Context(), picture, Query{})
		if !slices.EqualFunc(best[0], all[0][:25], func(a, b Peak) bool { return a.Position == b.Position }) {
			t.Errorf("%d jobs keep other peaks than the best 25", jobs)
		}
	}
}

func TestWeightsFollowAFunctionOfTheSize(t *testing.T) {
	crop, picture := Crop{Spec: features.Spec{Cell: 4}, Side: 6, Unit: 8}, imaging.NewMipmap(imaging.New(300, 200, 1))
	score, f := linear.Zero(1, crop.Len()), func(logSize float64) float64 { return logSize * logSize }
	crop.PreferSizes(score.Weights, f)
	for _, size := range []float64{8, 20, 90} {
		got := float64(score.At(0, NewCropper(crop).New(picture, imaging.Box{X: 5, Y: 9, W: 2 * size, H: size / 2})))
		if want := f(math.Log(size)) - f(math.Log(crop.Unit)); math.Abs(got-want) > 0.05 {
			t.Errorf("size %g scores %.2f, want %.2f", size, got, want)
		}
	}
}
