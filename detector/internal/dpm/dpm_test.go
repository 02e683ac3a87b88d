package dpm

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

func detect(t *testing.T, d *Detector, picture *imaging.Image, exact bool) []Found {
	t.Helper()
	found, err := d.Detect(t.Context(), picture, 0, exact)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// scanAll returns the scan's score of every window, which is keyed with a score of 0.
func scanAll(t *testing.T, d *Detector, picture *imaging.Image, exact bool) map[window]float32 {
	t.Helper()
	d.exact, d.least = exact, slices.Repeat([]float32{forbidden}, len(d.least))
	d.pyramid.reset(picture, d.Plan, exact)
	if err := d.scan(t.Context()); err != nil {
		t.Fatal(err)
	}
	scores := map[window]float32{}
	for _, w := range d.windows {
		scores[window{0, w.star, w.level, w.x, w.y}] = w.score
	}
	if len(scores) != len(d.windows) {
		t.Fatal("a window was scored twice")
	}
	return scores
}

func TestExactScoresEqualBruteForce(t *testing.T) {
	m, picture := randomModel(), scene(1, 107, 83)
	ref, plan := newReference(m, picture), NewPlan(m)
	for _, side := range []int{usualLimits.pieceSide, 13} {
		d := plan.NewDetector(2)
		d.limits.pieceSide = side
		got, windows, worst := scanAll(t, d, picture, true), 0, 0.0
		for i, s := range plan.stars {
			for level := s.firstLevel; level <= 6; level++ { // whose cells of 16 pixels are the last to fit five times
				cells := ref.inner(level)
				for y := 2 - s.Root.Rows; y <= cells.Rows; y++ {
					for x := 2 - s.Root.Cols; x <= cells.Cols; x++ {
						want, _ := ref.score(&m.Mixtures[s.class], s.Component, level, x, y)
						worst = max(worst, math.Abs(float64(got[window{0, int32(i), int32(level), int32(x), int32(y)}])-want))
						windows++
					}
				}
			}
		}
		if t.Logf("the largest error over %d windows is %.1e", windows, worst); !(worst < 1e-3) || windows != len(got) {
			t.Errorf("pieces of side %d: %d windows of %d, with errors up to %g", side, len(got), windows, worst)
		}
	}
}

func TestDetectionsHaveTheBestPlacement(t *testing.T) {
	m, picture := randomModel(), scene(2, 107, 83)
	m.Mixtures = m.Mixtures[1:]
	ref, d := newReference(m, picture), NewPlan(m).NewDetector(1)
	found := detect(t, d, picture, true)
	if len(found) < 3 {
		t.Fatalf("only %d detections", len(found))
	}
	for _, f := range found {
		p := d.placements[slices.IndexFunc(d.placements, func(p placement) bool { return float64(p.score) == f.Score })]
		c, pitch := &m.Mixtures[0].Components[0], 2*math.Exp2(float64(p.level)/2)
		want, corners := ref.score(&m.Mixtures[0], c, int(p.level), int(p.x), int(p.y))
		box := imaging.Box{X: float64(p.x), Y: float64(p.y), W: 5, H: 8}.Scale(pitch, pitch).Intersect(picture.Bounds())
		if math.Abs(f.Score-want) > 1e-5 || f.Box.IoU(box) < 0.9999 || math.Abs(f.Probability-1/(1+math.Exp(2-2*want))) > 1e-5 {
			t.Errorf("got %+v, want a score of %g at %v", f, want, box)
		}
		for i, corner := range corners {
			box = imaging.Box{X: float64(corner[0]), Y: float64(corner[1]), W: float64(c.Parts[i].Cols), H: float64(c.Parts[i].Rows)}
			if box = box.Scale(pitch/2, pitch/2); f.Parts[i].IoU(box) < 0.9999 {
				t.Errorf("part %d is at %v, want %v", i, f.Parts[i], box)
			}
		}
	}
}

func TestTilesAndJobsChangeNothing(t *testing.T) {
	m := open(t, randomModel())
	m.LevelsPerOctave = 10
	plan, picture := NewPlan(m), scene(4, 110, 70)
	for _, exact := range []bool{true, false} {
		tiled := plan.NewDetector(3)
		tiled.limits = limits{pieceSide: 20, bundleArea: 1, pyramidBytes: 1}
		got, want := detect(t, tiled, picture, exact), detect(t, plan.NewDetector(1), picture, exact)
		if len(want) < 5 || !reflect.DeepEqual(got, want) {
			t.Errorf("exact %v: %d detections in tiles differ from the %d without", exact, len(got), len(want))
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	d, picture := NewPlan(open(t, randomModel())).NewDetector(1), scene(5, 70, 50)
	for _, exact := range []bool{true, false} {
		if n := testing.AllocsPerRun(3, func() { detect(t, d, picture, exact) }); n > 0 {
			t.Errorf("exact %v: %g allocations a picture", exact, n)
		}
	}
}

func TestSmallAndThinPictures(t *testing.T) {
	d := NewPlan(open(t, randomModel())).NewDetector(1)
	for _, size := range [][2]int{{1, 1}, {19, 300}, {20, 20}, {200, 21}, {41, 40}} {
		picture := scene(6, size[0], size[1])
		for _, f := range slices.Concat(slices.Clone(detect(t, d, picture, true)), detect(t, d, picture, false)) {
			if min(size[0], size[1]) < 20 || f.Box.Intersect(picture.Bounds()).IoU(f.Box) < 0.9999 {
				t.Errorf("%v: found %v", size, f.Box)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := d.Detect(ctx, scene(6, 50, 50), 0, false); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled call returned %v", err)
	}
}

func TestSuppressionEqualsBruteForce(t *testing.T) {
	r, bounds := rand.New(rand.NewPCG(7, 7)), imaging.Box{W: 640, H: 384}
	var (
		s    suppressor
		kept []imaging.Box
	)
	s.reset(bounds)
	for range 2000 {
		b := imaging.Centred(640*r.Float64(), 384*r.Float64(), 4+150*r.Float64()*r.Float64(), 4+150*r.Float64()*r.Float64()).Intersect(bounds)
		want := !slices.ContainsFunc(kept, func(k imaging.Box) bool { return k.Intersect(b).Area() > b.Area()/2 })
		if s.admit(b) != want {
			t.Fatalf("%v: want %v", b, want)
		}
		if want {
			kept = append(kept, b)
		}
	}
}

func TestRegressionFollowsAPart(t *testing.T) {
	// The right edge follows the part, and the top rises by a tenth.
	c := Component{Regression: [][]float64{{0, 0, 0, 0, 0}, {0, 0, 0, 0, -0.1}, {0, 0, 1, 0, 0}, {0, 0, 0, 0, 0}}}
	got := c.regress(imaging.Box{X: 10, Y: 20, W: 40, H: 60}, []imaging.Box{imaging.Centred(35, 0, 8, 8)}, imaging.Box{W: 100, H: 100})
	if want := (imaging.Box{X: 10, Y: 14, W: 45, H: 66}); got.IoU(want) < 0.9999 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValidate(t *testing.T) {
	if err := randomModel().Validate(2); err != nil {
		t.Fatal(err)
	}
	for want, spoil := range map[string]func(*Model, *Component){
		"levels an octave": func(m *Model, _ *Component) { m.LevelsPerOctave = 0 },
		"part models":      func(m *Model, _ *Component) { m.Mixtures = m.Mixtures[:1] },
		"scale of scores":  func(m *Model, _ *Component) { m.Mixtures[1].Slope = 0 },
		"weights":          func(_ *Model, c *Component) { c.Root.Weights[3] = float32(math.NaN()) },
		"limit of 6x6":     func(_ *Model, c *Component) { c.Parts[0].Cols = 7 },
		"anchor":           func(_ *Model, c *Component) { c.Parts[0].X = 1 << 20 },
		"regression":       func(_ *Model, c *Component) { c.Regression = make([][]float64, 4) },
		"cascade":          func(m *Model, _ *Component) { m.Basis = new(Basis) },
		"basis":            func(m *Model, _ *Component) { m.Open(&Basis{Mean: [flagChannel]float32{1e9}}) },
	} {
		m := randomModel()
		spoil(m, &m.Mixtures[0].Components[0])
		if err := m.Validate(2); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
