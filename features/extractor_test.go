package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

var specs = []Spec{{Cell: 4}, {Cell: 4, Colour: true}, {Cell: 8}, {Cell: 8, Colour: true}}

func seeded() *rand.Rand { return rand.New(rand.NewPCG(3, 4)) }

func flipped(m *imaging.Image) *imaging.Image {
	out := *m
	out.Pix = slices.Clone(m.Pix)
	for row := range slices.Chunk(out.Pix, m.Width) {
		slices.Reverse(row)
	}
	return &out
}

func region(e *Extractor, m *imaging.Image, box imaging.Box, cols, rows int) *ByteMap {
	dst := new(ByteMap)
	e.Region(dst, imaging.NewMipmap(m), box, cols, rows)
	return dst
}

// checkBytes allows the given share of the bytes to differ by more than a rounding step.
func checkBytes(t *testing.T, what string, got, want []uint8, share float64) {
	t.Helper()
	far := 0
	for i := range want {
		if gap := int(got[i]) - int(want[i]); gap*gap > 1 {
			far++
		}
	}
	if float64(far) > share*float64(len(want)) {
		t.Fatalf("%s: %d of %d bytes differ by more than 1", what, far, len(want))
	}
}

func TestLevelAgainstTheDescription(t *testing.T) {
	r := seeded()
	sizes := [][2]int{{1, 1}, {9, 40}, {10, 10}, {20, 23}, {45, 28}, {531, 30}, {494, 21}, {64, 70}, {250, 27}}
	for _, spec := range specs {
		e := NewExtractor(spec)
		var got Map
		for i, size := range slices.Concat(sizes, sizes) {
			m := scene(r, size[0], size[1], 1+i%2*2)
			e.Level(&got, m)
			want := referenceLevel(spec, m)
			if len(got.Data) != len(want) || got.Cols*got.Rows*spec.Channels() != len(want) {
				t.Fatalf("%+v on %v: %dx%d cells in %d values, want %d", spec, size, got.Cols, got.Rows, len(got.Data), len(want))
			}
			for j, v := range got.Data {
				if !(math.Abs(float64(v)-want[j]) < 2e-5) {
					t.Fatalf("%+v on %v: channel %d of cell %d is %g, want %g", spec, size, j%got.Channels, j/got.Channels, v, want[j])
				}
			}
		}
	}
}

func TestRegionAtUnitScaleIsTheLevel(t *testing.T) {
	for _, spec := range specs {
		e, cell := NewExtractor(spec), float64(spec.Cell)
		m := scene(seeded(), 74*spec.Cell, 11*spec.Cell, 3)
		var level Map
		e.Level(&level, m)
		got := region(e, m, imaging.Box{X: 2 * cell, Y: 2 * cell, W: 70 * cell, H: 7 * cell}, 70, 7)
		for i, v := range got.Data {
			x, y, c := i/got.Channels%70, i/got.Channels/70, i%got.Channels
			if want := ByteScale * level.Data[((y+1)*level.Cols+x+1)*level.Channels+c]; math.Abs(float64(float32(v)-want)) > 0.501 {
				t.Fatalf("%+v: channel %d of cell (%d, %d) is %d, want %g", spec, c, x, y, v, want)
			}
		}
	}
}

func TestMirrorLaw(t *testing.T) {
	r := seeded()
	for _, spec := range specs {
		e := NewExtractor(spec)
		for _, channels := range []int{1, 3} {
			m := scene(r, 280, 96, channels)
			var a, b Map
			e.Level(&a, m)
			e.Level(&b, flipped(m))
			spec.MirrorFloats(a.Data, a.Data, a.Cols, a.Rows)
			for i := range a.Data {
				if math.Abs(float64(a.Data[i]-b.Data[i])) > 1e-5 {
					t.Fatalf("%+v: channel %d is %g, and %g in the mirror", spec, i%a.Channels, a.Data[i], b.Data[i])
				}
			}

			for _, cols := range []int{7, 12, 75} {
				box := imaging.Box{X: -13.4, Y: 9.2, W: 231.7, H: 101.3}
				want := region(e, m, box, cols, cols/2)
				box.X = 280 - box.X - box.W
				other := region(e, flipped(m), box, cols, cols/2)
				got := make([]uint8, len(other.Data))
				spec.Mirror(got, other.Data, cols, cols/2)
				checkBytes(t, fmt.Sprintf("%+v, %d cells wide", spec, cols), got, want.Data, 0.001)
			}
		}
		for c, p := range spec.MirrorChannels() {
			if back := spec.MirrorChannels()[p]; back != c {
				t.Fatalf("channel %d mirrored twice is %d", c, back)
			}
		}
	}
}

func TestPartOfARegionHasTheSameCells(t *testing.T) {
	m := scene(seeded(), 333, 201, 3)
	for _, spec := range specs {
		e, channels := NewExtractor(spec), spec.Channels()
		for _, size := range []float64{2, 4, 5.3, 8, 16, 17.9} {
			cols, rows := int(380/size), int(240/size)
			whole := region(e, m, imaging.Box{X: -20, Y: -20, W: size * float64(cols), H: size * float64(rows)}, cols, rows)
			x, y, w, h := cols/5, rows/3, cols*3/4, rows/2
			part := region(e, m, imaging.Box{X: -20 + size*float64(x), Y: -20 + size*float64(y), W: size * float64(w), H: size * float64(h)}, w, h)
			var want []uint8
			for j := range h {
				want = append(want, whole.Data[((y+j)*cols+x)*channels:][:w*channels]...)
			}
			checkBytes(t, fmt.Sprintf("%+v, cells of %g pixels", spec, size), part.Data, want, 0)
		}
	}
}

func TestCellsOutsideHaveOnlyTheFlag(t *testing.T) {
	m := scene(seeded(), 50, 30, 3)
	for _, spec := range specs {
		e, limits := NewExtractor(spec), spec.Limits()
		flagOnly := make([]uint8, spec.Channels())
		flagOnly[31] = ByteScale
		dst := ByteMap{Data: slices.Repeat([]uint8{255}, 9*7*40)}
		for _, box := range []imaging.Box{{X: -16, Y: -14, W: 90, H: 70}, {X: 60, W: 90, H: 70}, {Y: -90, W: 90, H: 70}, {X: math.NaN(), W: 90, H: 70}} {
			e.Region(&dst, imaging.NewMipmap(m), box, 9, 7)
			for i := range 9 * 7 {
				x, y, cell := box.X+float64(i%9*10+5), box.Y+float64(i/9*10+5), dst.Data[i*dst.Channels:][:dst.Channels]
				if inside := x > 0 && x < 50 && y > 0 && y < 30; inside && cell[31] != 0 || !inside && !slices.Equal(cell, flagOnly) {
					t.Fatalf("%+v: the cell at (%g, %g) is %v", spec, x, y, cell)
				}
				for c, v := range cell {
					if v > limits[c] {
						t.Fatalf("%+v: channel %d is %d, over its limit of %d", spec, c, v, limits[c])
					}
				}
			}
		}
	}
}

func TestRegionReusesMemory(t *testing.T) {
	e, src := NewExtractor(Spec{Cell: 4, Colour: true}), imaging.NewMipmap(scene(seeded(), 300, 90, 3))
	var dst ByteMap
	if n := testing.AllocsPerRun(2, func() { e.Region(&dst, src, src.Image().Bounds(), 70, 20) }); n > 0 {
		t.Errorf("%g allocations a call", n)
	}
}

func TestValidateRefusesOtherCells(t *testing.T) {
	for cell := -1; cell < 17; cell++ {
		if err := (Spec{Cell: cell}).Validate(); (err == nil) != (cell == 4 || cell == 8) {
			t.Errorf("cell %d: %v", cell, err)
		}
	}
}

func BenchmarkRegion(b *testing.B) {
	r := seeded()
	e, src := NewExtractor(Spec{Cell: 4, Colour: true}), imaging.NewMipmap(scene(r, 1360, 800, 3))
	var dst ByteMap
	b.Run("level", func(b *testing.B) {
		for b.Loop() {
			e.Region(&dst, src, src.Image().Bounds(), 400, 230)
		}
	})
	b.Run("crop", func(b *testing.B) {
		for b.Loop() {
			side := 24 * math.Exp2(3*r.Float64())
			e.Region(&dst, src, imaging.Box{X: 1100 * r.Float64(), Y: 600 * r.Float64(), W: side * (0.9 + 0.2*r.Float64()), H: side}, 12, 12)
		}
	})
	b.Run("mipmap", func(b *testing.B) {
		for b.Loop() {
			src.Reset(src.Image())
		}
	})
}
