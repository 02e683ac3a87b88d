package main

import (
	asm "github.com/mmcloughlin/avo/build"
)

const moves = 10

func spread() {
	function("spread", "(dst *float32, dstStride, rows, cols int, src *float32, rowStep, cellStep, moveStep int, gains *float32)", func() {
		table, gains := param("gains"), make([]vector, moves)
		for m := range gains {
			gains[m] = load(at(table, 32*m))
		}
		dst, dstStride, src, rowStep := param("dst"), scaled("dstStride", 4), param("src"), scaled("rowStep", 4)
		cellStep, move := scaled("cellStep", 4), newMultiples(scaled("moveStep", 4), moves/2+1)
		repeat(param("rows"), 1, func() {
			out, from := clone(dst), [2]scalar{clone(src), address(move.at(src, moves/2, 0))}
			repeat(param("cols"), 8, func() {
				var best [2]vector
				for half, base := range from {
					best[half] = apply(asm.VADDPS, at(base, 0), gains[half*moves/2])
					for m := 1; m < moves/2; m++ {
						asm.VMAXPS(apply(asm.VADDPS, move.at(base, m, 0), gains[half*moves/2+m]), best[half], best[half])
					}
					asm.ADDQ(cellStep, base)
				}
				asm.VMOVUPS(apply(asm.VMAXPS, best[0], best[1]), at(out, 0))
				advance(out, 32)
			})
			asm.ADDQ(dstStride, dst)
			asm.ADDQ(rowStep, src)
		})
	})
}
