package kernel

import (
	"math"
	"slices"
	"testing"
)

func (s Sketch) at(x, y, c int) *uint8 { return &s.Data[((quads*y+c/quad)*s.Cols+x)*quad+c%quad] }

func TestProjection(t *testing.T) {
	r := seeded()
	var (
		weights [SketchChannels][BlockChannels]float32
		blank   [SketchChannels]uint8
	)
	for k := range weights {
		blank[k] = uint8(r.IntN(SketchTop + 1))
		for c := range weights[k] {
			weights[k][c] = float32(math.Round(r.NormFloat64()*float64(int(1)<<k))) / 1024
			weights[k][c] = min(max(weights[k][c], -31), 31)
		}
	}
	p := NewProjection(&weights, blank)
	for n := range 12 {
		s, cells := Sketch{n + 5, 2, bytes(t, r, (n+5)*2*SketchChannels)}, bytes(t, r, n*BlockChannels)
		p.SetRow(s, 3, 1, cells)
		for i := range s.Cols * SketchChannels {
			x, k := i/SketchChannels, i%SketchChannels
			want := float64(blank[k])
			for c := 0; x >= 3 && x < 3+n && c < BlockChannels; c++ {
				want += float64(weights[k][c]) * float64(cells[(x-3)*BlockChannels+c])
			}
			if want = min(max(math.Floor(want+0.5), 0), SketchTop); float64(*s.at(x, 1, k)) != want {
				t.Fatalf("%d cells: channel %d of cell %d is %d, want %g", n, k, x, *s.at(x, 1, k), want)
			}
		}
	}
}

func TestSketchFiltersEqualDirectCorrelation(t *testing.T) {
	r, centre := seeded(), [SketchChannels]uint8(slices.Repeat([]uint8{64}, SketchChannels))
	for _, size := range [][2]int{{1, 1}, {6, 2}, {2, 3}, {3, 4}, {16, 5}, {6, 6}, {7, 11}, {4, 13}} {
		cols, rows := size[0], size[1]
		s := Sketch{Cols: cols + 2*PatchCols, Rows: rows + 2*PatchRows + 1}
		s.Data = guarded(t, s.Cols*s.Rows*SketchChannels, 0xa5, func() uint8 { return uint8(r.IntN(SketchTop + 1)) })
		weights, base := floats(t, r, cols*rows*SketchChannels), new(Patch)
		for y := range base {
			copy(base[y][:], floats(t, r, PatchCols))
		}
		// The last window is the worst case for 16-bit sums.
		for i, w := range weights {
			if i%3 > 0 {
				w = max(w, -w)
			}
			cell := i / SketchChannels
			weights[i], *s.at(s.Cols-cols+cell%cols, s.Rows-rows+cell/cols, i%SketchChannels) = w, SketchTop
		}
		f, got := NewSketchFilter(weights, cols, rows, centre, base), Matrix{2 * PatchRows, 2 * PatchCols, 19, floats(t, r, 2*PatchRows*19)}
		f.Scores(got, s, 1, 2)
		for i := range got.Rows * got.Cols {
			x, y := i%got.Cols, i/got.Cols
			want := base[y%PatchRows][x%PatchCols]
			for j, w := range weights {
				cell := j / SketchChannels
				want += w * (float32(*s.at(1+x+cell%cols, 2+y+cell/cols, j%SketchChannels)) - 64)
			}
			checkClose(t, "Scores", got.Row(y)[x:x+1], []float32{want}, 0.3*37*math.Sqrt(float64(len(weights))))
		}
		twin := make([]float32, PatchRows*PatchCols)
		best := scorePatchGo(twin, PatchCols, f.from(s, 1, 2, PatchCols, PatchRows), s.Cols*quad, f)
		for y := range PatchRows {
			checkClose(t, "the twin", got.Row(y), twin[y*PatchCols:][:PatchCols], 0)
		}
		checkClose(t, "Best", []float32{f.Best(s, 1, 2), best}, []float32{slices.Max(twin), slices.Max(twin)}, 0)
	}
}

func TestPeaks(t *testing.T) {
	r := seeded()
	for cols := range 80 {
		m := Matrix{6, cols, cols + 2, guarded(t, 6*(cols+2), 9, func() float32 { return float32(r.IntN(6)) })}
		var want []int32
		for at, v := range m.Data {
			peak := v > 3 && at%m.Stride >= 1 && at%m.Stride < cols-1 && at/m.Stride >= 1 && at/m.Stride < m.Rows-1
			for i := 0; peak && i < 9; i++ {
				other := at + (i/3-1)*m.Stride + i%3 - 1
				peak = v > m.Data[other] || v == m.Data[other] && other >= at
			}
			if peak {
				want = append(want, int32(at))
			}
		}
		if got := Peaks(nil, m, 3); !slices.Equal(got, want) {
			t.Fatalf("%d columns: got %v, want %v", cols, got, want)
		}
	}
}

func BenchmarkPatch(b *testing.B) {
	r := seeded()
	s := Sketch{Cols: 100, Rows: 20, Data: make([]uint8, 100*20*SketchChannels)}
	f := NewSketchFilter(floats(b, r, 36*SketchChannels), 6, 6, [SketchChannels]uint8{}, new(Patch))
	for i := 0; b.Loop(); i++ {
		f.Best(s, i&63, 0)
	}
	reportRate(b, PatchRows*PatchCols*36*SketchChannels)
}
