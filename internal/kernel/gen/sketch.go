package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The sizes, and the layout in bytes, of the types in package kernel's sketch.go.
const (
	patchRows, runSide, quads = 7, 6, 4
	projectionShift           = 10

	runX, runLine, runCols, runRows, runUnit, runSize = 144, 148, 152, 156, 160, 164
)

func sketchKernels() {
	project()
	scorePatch("AVX2")
	scorePatch("VNNI")
	peakMask()
}

func project() {
	function("project", "(dst *uint8, stride int, cells *uint8, n int, weights *int16, bias *int32)", func() {
		dst, stride, cells := param("dst"), newMultiples(param("stride"), quads), param("cells")
		weights, bias, zero := param("weights"), param("bias"), zeros(1)[0]
		repeat(param("n"), 1, func() {
			sums := [2]vector{load(at(bias, 0)), load(at(bias, 32))}
			for half := range 2 {
				bytes := asm.YMM()
				asm.VBROADCASTI128(at(cells, 16*half), bytes)
				for i, words := range []vector{apply(asm.VPUNPCKLBW, zero, bytes), apply(asm.VPUNPCKHBW, zero, bytes)} {
					for j := range 4 {
						pair := apply(asm.VPSHUFD, op.U8(0x55*j), words)
						for h, sum := range sums {
							asm.VPADDD(apply(asm.VPMADDWD, at(weights, 64*(8*half+4*i+j)+32*h), pair), sum, sum)
						}
					}
				}
			}
			v := apply(asm.VPACKSSDW, apply(asm.VPSRAD, op.U8(projectionShift), sums[1]), apply(asm.VPSRAD, op.U8(projectionShift), sums[0]))
			v = apply(asm.VPMAXSB, zero, apply(asm.VPACKSSWB, v, v))
			high := asm.XMM()
			asm.VEXTRACTI128(op.U8(1), v, high)
			asm.VMOVD(v.AsX(), stride.at(dst, 0, 0))
			asm.VMOVD(high, stride.at(dst, 1, 0))
			asm.VPEXTRD(op.U8(1), v.AsX(), stride.at(dst, 2, 0))
			asm.VPEXTRD(op.U8(1), high, stride.at(dst, 3, 0))
			advance(dst, 4)
			advance(cells, blockChannels)
		})
	})
}

func word(m op.Mem) scalar {
	r := asm.GP64()
	asm.MOVLQSX(m, r)
	return r
}

// scorePatch holds a column of a run's weights in registers, so that each vector of
// cells is loaded once for all the rows of windows that see it.
func scorePatch(variant string) {
	fused := variant == "VNNI"
	routine("scorePatch"+variant, "(dst *float32, dstStride int, cells *uint8, stride int, base *float32, runs *int8, n int) float32", func() {
		scores, base, run := asm.AllocLocal(32*patchRows), param("base"), param("runs")
		for y := range patchRows {
			asm.VMOVUPS(load(at(base, 32*y)), scores.Offset(32*y))
		}
		down := newMultiples(scaled("stride", quads), runSide)
		repeat(param("n"), 1, func() {
			top, weights, sums := word(at(run, runLine)), clone(run), zeros(patchRows)
			asm.IMULQ(paramAddress("stride"), top)
			asm.ADDQ(paramAddress("cells"), top)
			asm.LEAQ(indexed(top, word(at(run, runX)), 4, 0), top)
			halves := [2]scalar{top, address(indexed(top, down.three, 2, 0))}
			choose(word(at(run, runRows)), []int{6, 5, 4, 3, 2, 1}, func(rows int) {
				repeat(word(at(run, runCols)), 1, func() {
					column := make([]vector, rows)
					for v := range column {
						column[v] = apply(asm.VBROADCASTSS, at(weights, 4*v))
					}
					for y := range patchRows + rows - 1 {
						cells := load(down.at(halves[y/runSide], y%runSide, 0))
						for v := max(0, y-patchRows+1); v <= min(y, rows-1); v++ {
							if fused {
								asm.VPDPBUSD(column[v], cells, sums[y-v])
							} else {
								asm.VPADDW(apply(asm.VPMADDUBSW, column[v], cells), sums[y-v], sums[y-v])
							}
						}
					}
					advance(weights, 4*runSide)
					advance(halves[0], 4)
					advance(halves[1], 4)
				})
			})
			unit := apply(asm.VBROADCASTSS, at(run, runUnit))
			for y, sum := range sums {
				if !fused {
					asm.VPMADDWD(splatShort(1), sum, sum)
				}
				term := apply(asm.VMULPS, unit, apply(asm.VCVTDQ2PS, sum))
				asm.VMOVUPS(apply(asm.VADDPS, scores.Offset(32*y), term), scores.Offset(32*y))
			}
			advance(run, runSize)
		})
		dst, rows, best := param("dst"), newMultiples(scaled("dstStride", 4), patchRows), load(scores)
		for y := range patchRows {
			v := load(scores.Offset(32 * y))
			asm.VMOVUPS(v, rows.at(dst, y, 0))
			asm.VMAXPS(v, best, best)
		}
		foldLanes(best, asm.VMAXPS)
		asm.VMOVSS(best.AsX(), resultAddress())
	})
}

func resultAddress() op.Mem {
	basic, err := asm.ReturnIndex(0).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func peakMask() {
	function("peakMask", "(src *float32, stride, n int, threshold float32) uint64", func() {
		const greater, notLess = 0x1e, 0x1d
		above, stride, threshold, mask := param("src"), scaled("stride", 4), floatParam("threshold"), counter()
		row, below := address(indexed(above, stride, 1, 0)), address(indexed(above, stride, 2, 0))
		cover(paramAddress("n"), 8, func(i scalar) {
			earlier, later := apply(asm.VMAXPS, indexed(row, i, 4, 0), threshold), load(indexed(row, i, 4, 8))
			for x := range 3 {
				asm.VMAXPS(indexed(above, i, 4, 4*x), earlier, earlier)
				asm.VMAXPS(indexed(below, i, 4, 4*x), later, later)
			}
			v, found := load(indexed(row, i, 4, 4)), asm.GP64()
			asm.VMOVMSKPS(apply(asm.VANDPS, apply(asm.VCMPPS, op.U8(greater), earlier, v), apply(asm.VCMPPS, op.U8(notLess), later, v)), found.As32())
			asm.MOVQ(i, reg.RCX)
			asm.SHLQ(reg.CL, found)
			asm.ORQ(found, mask)
		})
		asm.Store(mask, asm.ReturnIndex(0))
	})
}
