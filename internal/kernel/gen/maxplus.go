package main

import (
	asm "github.com/mmcloughlin/avo/build"
)

const moves = 10

func maxPlusKernels() {
	spread()
	addBest()
}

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

func addBest() {
	function("addBest", "(scores *float32, starts *int32, n int, src *float32, stride int, gains *float32, rows int)", func() {
		scores, starts, src, stride := param("scores"), param("starts"), param("src"), scaled("stride", 4)
		repeat(param("n"), 1, func() {
			row, gains, best := asm.GP64(), param("gains"), load(splat(0xff800000))
			asm.MOVLQSX(at(starts, 0), row)
			asm.LEAQ(indexed(src, row, 4, 0), row)
			repeat(param("rows"), 1, func() {
				asm.VMAXPS(apply(asm.VADDPS, at(gains, 0), load(at(row, 0))), best, best)
				asm.ADDQ(stride, row)
				advance(gains, 32)
			})
			foldLanes(best, asm.VMAXPS)
			asm.VADDSS(at(scores, 0), best.AsX(), best.AsX())
			asm.VMOVSS(best.AsX(), at(scores, 0))
			advance(scores, 4)
			advance(starts, 4)
		})
	})
}
