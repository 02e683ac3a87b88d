package kernel

import (
	"math"
	"slices"
	"testing"
)

func TestSpreadEqualsBruteForce(t *testing.T) {
	r := seeded()
	matrix := func(rows, cells int) Matrix {
		return Matrix{Rows: rows, Cols: cells * Octet, Stride: cells*Octet + 3, Data: floats(t, r, rows*(cells*Octet+3))}
	}
	var down, across Gains
	for m := range Moves {
		copy(down[m][:], floats(t, r, Octet))
		copy(across[m][:], floats(t, r, Octet))
	}
	down[0][1], across[Moves-1][2] = float32(math.Inf(-1)), float32(math.Inf(-1))
	for _, size := range [][2]int{{1, 1}, {2, 5}, {7, 3}} {
		rows, cols := size[0], size[1]
		src, half, dst := matrix(2*rows+Moves-2, 2*cols+Moves-2), matrix(rows, 2*cols+Moves-2), matrix(rows, cols)
		SpreadDown(half, src, &down)
		SpreadAcross(dst, half, &across)
		for i := range rows * dst.Cols {
			y, x, l := i/dst.Cols, i%dst.Cols/Octet, i%Octet
			want := float32(math.Inf(-1))
			for m := range Moves * Moves {
				want = max(want, src.Row(2*y + m/Moves)[(2*x+m%Moves)*Octet+l]+down[m/Moves][l]+across[m%Moves][l])
			}
			if got := dst.Row(y)[x*Octet+l]; got != want {
				t.Fatalf("%v: (%d, %d) of map %d is %g, want %g", size, x, y, l, got, want)
			}
		}
	}
}

func TestAdd(t *testing.T) {
	r := seeded()
	for cols := range 26 {
		dst, src := Matrix{3, cols, 30, floats(t, r, 90)}, Matrix{3, cols, 27, floats(t, r, 81)}
		want := slices.Clone(dst.Data)
		for i := range 3 * cols {
			want[i/cols*30+i%cols] += src.Data[i/cols*27+i%cols]
		}
		Add(dst, src)
		checkClose(t, "Add", dst.Data, want, 0)
	}
}
