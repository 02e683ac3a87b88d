package kernel

// Moves is the number of places among which SpreadDown and SpreadAcross choose.
const Moves = 10

// Gains holds what each of Octet interleaved maps adds for each move: minus its
// cost, or minus infinity if it is forbidden.
type Gains [Moves][Octet]float32

// SpreadDown is the vertical pass of a bounded distance transform that keeps every
// other row: dst(i, j) is the largest src(2i+m, j) + gains[m][j%Octet].
func SpreadDown(dst, src Matrix, gains *Gains) {
	if dst.Cols != src.Cols || dst.Cols%Octet != 0 || src.Rows < 2*dst.Rows+Moves-2 {
		panic("kernel: SpreadDown: shapes disagree")
	}
	dst.check()
	src.check()
	if dst.Rows > 0 && dst.Cols > 0 {
		spread(dst, src.Data, 2*src.Stride, Octet, src.Stride, gains)
	}
}

// SpreadAcross is the horizontal pass: dst(i, x*Octet+l) is the largest
// src(i, (2x+m)*Octet+l) + gains[m][l].
func SpreadAcross(dst, src Matrix, gains *Gains) {
	if dst.Rows != src.Rows || dst.Cols%Octet != 0 || src.Cols < 2*dst.Cols+(Moves-2)*Octet {
		panic("kernel: SpreadAcross: shapes disagree")
	}
	dst.check()
	src.check()
	if dst.Rows > 0 && dst.Cols > 0 {
		spread(dst, src.Data, src.Stride, 2*Octet, Octet, gains)
	}
}

func spreadGo(dst Matrix, src []float32, rowStep, cellStep, moveStep int, gains *Gains) {
	for i := range dst.Rows {
		for x := range dst.Cols / Octet {
			from := src[i*rowStep+x*cellStep:]
			for l := range Octet {
				best := from[l] + gains[0][l]
				for m := 1; m < Moves; m++ {
					if v := from[m*moveStep+l] + gains[m][l]; v > best {
						best = v
					}
				}
				dst.Data[i*dst.Stride+x*Octet+l] = best
			}
		}
	}
}
