package kernel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func hogLimits(channels int) []uint8 {
	limits := slices.Repeat([]uint8{102}, channels)
	if channels >= 32 {
		copy(limits[27:], []uint8{181, 181, 181, 181, 255})
	}
	return limits
}

func randomFilters(t testing.TB, r *rand.Rand, count, size int) [][]float32 {
	filters := make([][]float32, count)
	for f := range filters {
		filters[f] = floats(t, r, size)
	}
	return filters
}

func randomCells(t testing.TB, r *rand.Rand, n int, limits []uint8) []uint8 {
	cells := bytes(t, r, n*len(limits))
	for i := range cells {
		cells[i] = uint8(r.IntN(int(limits[i%len(limits)]) + 1))
	}
	return cells
}

func naiveCorrelate[T float32 | int8](filter []T, cols, rows, channels int, cells []uint8, mapCols, mapRows int) (scores []float32) {
	for y := range mapRows - rows + 1 {
		for x := range mapCols - cols + 1 {
			sum := 0.0
			for i, w := range filter {
				sum += float64(w) * float64(cells[((y+i/(cols*channels))*mapCols+x)*channels+i%(cols*channels)])
			}
			scores = append(scores, float32(sum))
		}
	}
	return scores
}

// checkBank compares both scans with sums written out, the quantised one bit for bit.
func checkBank(t *testing.T, filters [][]float32, cols, rows int, limits, cells []uint8, mapCols, mapRows int) {
	t.Helper()
	channels := len(limits)
	b := NewBank(filters, cols, rows, channels, limits)
	var exact, rounded []float32
	for _, filter := range filters {
		exact = append(exact, naiveCorrelate(filter, cols, rows, channels, cells, mapCols, mapRows)...)
		weights, unit, _ := newQuantiser(b.layout(byteStep), limits).quantise(filter)
		for _, sum := range naiveCorrelate(weights, cols, rows, channels, cells, mapCols, mapRows) {
			rounded = append(rounded, sum*unit)
		}
	}
	name := fmt.Sprintf("%d filters of %dx%dx%d on %dx%d", len(filters), cols, rows, channels, mapCols, mapRows)
	got := floats(t, seeded(), len(exact))
	b.CorrelateExact(got, cells, mapCols, mapRows)
	checkClose(t, "CorrelateExact, "+name, got, exact, 2e-4*float64(len(filters[0])+10))
	b.Correlate(got, cells, mapCols, mapRows)
	checkClose(t, "Correlate, "+name, got, rounded, 0)
}

func TestBankAgainstPlainSums(t *testing.T) {
	r := seeded()
	for trial := range 120 {
		limits := hogLimits([]int{32, 40, 32, 40, 3, 13}[trial%6])
		cols, rows := 1+r.IntN(12), 1+r.IntN(12)
		mapCols, mapRows := cols-1+r.IntN(15), rows-1+r.IntN(7)
		filters := randomFilters(t, r, 1+r.IntN(5), cols*rows*len(limits))
		checkBank(t, filters, cols, rows, limits, randomCells(t, r, mapCols*mapRows, limits), mapCols, mapRows)
	}
}

// The worst window for a filter is at its limit under weights of one sign, and zero elsewhere.
func TestBankCannotOverflow(t *testing.T) {
	r := seeded()
	for _, limits := range [][]uint8{hogLimits(32), hogLimits(40), slices.Repeat([]uint8{255}, 40)} {
		for _, side := range []int{1, 5, 12} {
			size := side * side * len(limits)
			spike := make([]float32, size)
			spike[0], spike[1] = 1, 1
			filters := append(randomFilters(t, r, 1, size), slices.Repeat([]float32{1}, size), spike, make([]float32, size))
			for _, sign := range []float32{1, -1} {
				for _, filter := range filters {
					cells := make([]uint8, size)
					for i, w := range filter {
						if w*sign > 0 {
							cells[i] = limits[i%len(limits)]
						}
					}
					checkBank(t, filters, side, side, limits, cells, side, side)
				}
			}
		}
	}
}

func TestQuantisingIsFineAndUnbiased(t *testing.T) {
	r, limits := seeded(), hogLimits(40)
	for _, side := range []int{4, 8, 12} {
		filter := floats(t, r, side*side*len(limits))
		b := &Bank{cols: side, rows: side, channels: len(limits)}
		weights, unit, _ := newQuantiser(b.layout(byteStep), limits).quantise(filter)
		bias, squares := make([]float32, len(limits)), 0.0
		for i, w := range weights {
			miss := float32(w)*unit - filter[i]
			bias[i%len(limits)] += miss
			squares += float64(miss * miss)
		}
		checkClose(t, "a channel's total error", bias, make([]float32, len(limits)), 0.501*float64(unit))
		if rms := math.Sqrt(squares / float64(len(filter))); rms > 0.02 {
			t.Errorf("%dx%d: weights of deviation 1 are off by %.3f", side, side, rms)
		}
	}
}

func BenchmarkCorrelate(b *testing.B) {
	const mapCols, mapRows = 100, 60
	for _, c := range [][3]int{{1, 6, 40}, {2, 6, 40}, {3, 8, 40}, {20, 4, 40}, {20, 8, 40}, {1, 12, 32}, {20, 12, 32}} {
		count, side, channels := c[0], c[1], c[2]
		r, limits := seeded(), hogLimits(channels)
		bank := NewBank(randomFilters(b, r, count, side*side*channels), side, side, channels, limits)
		cells, dst := randomCells(b, r, mapCols*mapRows, limits), make([]float32, count*(mapCols-side+1)*(mapRows-side+1))
		for _, exact := range []bool{false, true} {
			b.Run(fmt.Sprintf("%dof%dx%dx%d/exact=%t", count, side, side, channels, exact), func(b *testing.B) {
				for b.Loop() {
					bank.scan(dst, cells, mapCols, mapRows, exact)
				}
				reportRate(b, len(dst)*side*side*channels)
			})
		}
	}
}

func TestChosenWindowsScoreAsInTheScan(t *testing.T) {
	const cols, rows, channels, mapCols, mapRows, outCols, total = 3, 2, 32, 14, 9, 12, 12 * 8
	r := seeded()
	filters := [][]float32{floats(t, r, cols*rows*channels), floats(t, r, cols*rows*channels), floats(t, r, cols*rows*channels)}
	bank, cells := NewBank(filters, cols, rows, channels, slices.Repeat([]uint8{255}, channels)), bytes(t, r, mapCols*mapRows*channels)
	chosen, firsts := r.Perm(total)[:53], []int32(nil)
	for _, i := range chosen {
		firsts = append(firsts, int32(i/outCols*mapCols+i%outCols))
	}
	for _, exact := range []bool{false, true} {
		all, got := make([]float32, len(filters)*total), floats(t, r, len(filters)*len(chosen))
		bank.scan(all, cells, mapCols, mapRows, exact)
		bank.pick(got, cells, mapCols, firsts, exact)
		for i, score := range got {
			if want := all[i/len(chosen)*total+chosen[i%len(chosen)]]; score != want {
				t.Fatalf("exact %v: score %d is %g, want %g", exact, i, score, want)
			}
		}
	}
}
