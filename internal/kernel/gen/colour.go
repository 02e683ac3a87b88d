package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

const colourRange, colourFloor = 0.4, 24

func colourKernels() {
	cellMeans(4)
	cellMeans(8)
	colours()
}

// cellMeans needs n >= 8.
func cellMeans(cell int) {
	function(fmt.Sprint("cellMeans", cell), "(dst *float32, n int, pix *uint8, stride int)", func() {
		dst, pix, stride := param("dst"), param("pix"), newMultiples(param("stride"), cell)
		ones := load(splat(0x01010101))
		cover(paramAddress("n"), 8, func(i scalar) {
			first := address(indexed(pix, i, uint8(cell), 0))
			sumsOfFour := func(offset int) vector {
				sum := apply(asm.VPMADDUBSW, ones, load(stride.at(first, 0, offset)))
				for y := 1; y < cell; y++ {
					asm.VPADDW(apply(asm.VPMADDUBSW, ones, load(stride.at(first, y, offset))), sum, sum)
				}
				return apply(asm.VPMADDWD, splatShort(1), sum)
			}
			sums := sumsOfFour(0)
			if cell == 8 {
				asm.VPHADDD(sumsOfFour(32), sums, sums)
				asm.VPERMQ(op.U8(0xd8), sums, sums)
			}
			asm.VCVTDQ2PS(sums, sums)
			asm.VMOVUPS(apply(asm.VMULPS, splatFloat(1/float32(cell*cell)), sums), indexed(dst, i, 4, 0))
		})
	})
}

func colours() {
	function("colours", "(dst, above, row, below *float32, n int)", func() {
		dst, above, row, below := param("dst"), param("above"), param("row"), param("below")
		zero, most, floor := zeros(1)[0], load(splatFloat(colourRange)), load(splatFloat(colourFloor))
		binary := func(instruction func(...op.Op)) func(a vector, b op.Op) vector {
			return func(a vector, b op.Op) vector { return apply(instruction, b, a) }
		}
		add, sub, mul, div := binary(asm.VADDPS), binary(asm.VSUBPS), binary(asm.VMULPS), binary(asm.VDIVPS)
		lower, higher := binary(asm.VMINPS), binary(asm.VMAXPS)
		eachGroup("n", []scalar{dst, above, row, below}, func() {
			rgb := [3]vector{load(lanes(row, 0, 2)), load(lanes(row, 1, 2)), load(lanes(row, 2, 2))}
			top := higher(higher(rgb[0], rgb[1]), rgb[2])
			chroma := sub(top, lower(lower(rgb[0], rgb[1]), rgb[2]))
			scale := div(most, apply(asm.VSQRTPS, add(mul(chroma, add(top, floor)), splatFloat(hogEpsilon))))
			for c, this := range rgb {
				next, other := rgb[(c+1)%3], rgb[(c+2)%3]
				asm.VMOVUPS(mul(higher(sub(this, higher(next, other)), zero), scale), lanes(dst, 2*c, 0))
				asm.VMOVUPS(mul(higher(sub(lower(this, next), other), zero), scale), lanes(dst, 2*c+1, 0))
			}
			around := zero
			for _, means := range []scalar{above, row, below} {
				for c := range rgb {
					around = add(around, add(add(load(lanes(means, c, 1)), lanes(means, c, 2)), lanes(means, c, 3)))
				}
			}
			around = mul(around, splatFloat(1.0/27))
			own := mul(add(add(rgb[0], rgb[1]), rgb[2]), splatFloat(1.0/3))
			asm.VMOVUPS(lower(mul(own, splatFloat(colourRange/255)), most), lanes(dst, 6, 0))
			middle := splatFloat(colourRange / 2)
			contrast := add(div(mul(sub(own, around), middle), add(around, floor)), middle)
			asm.VMOVUPS(higher(lower(contrast, most), zero), lanes(dst, 7, 0))
		})
	})
}
