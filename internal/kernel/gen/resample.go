package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

const (
	columnShift = 21
	tileBytes   = 128 // a columnsTile: 16 starts, then 16 shuffles

	columnParams = "(dst *uint8, dstStride int, src *int16, srcStride, rows, width int, tiles *int32, weights *int16, pairs int)"
)

func resampleKernels() {
	blendRows()
	shuffleColumns()
	gatherColumns()
}

// blendRows needs width >= 16. Up to four weights are kept in registers.
func blendRows() {
	function("blendRows", "(dst *int16, dstStride int, src *uint8, srcStride, width int, starts *int32, outputs int, weights *int16, taps int)", func() {
		const many = 0
		dst, starts, weights, taps := param("dst"), param("starts"), param("weights"), param("taps")
		stride, outputs := newMultiples(param("srcStride"), 4), param("outputs")
		choose(taps, []int{2, 3, 4, many}, func(fixed int) {
			repeat(outputs, 1, func() {
				row := asm.GP64()
				asm.MOVLQSX(at(starts, 0), row)
				asm.IMULQ(stride.one, row)
				asm.ADDQ(paramAddress("src"), row)
				held := make([]vector, fixed)
				for k := range held {
					held[k] = apply(asm.VPBROADCASTW, at(weights, 2*k))
				}
				cover(paramAddress("width"), 16, func(x scalar) {
					in := address(indexed(row, x, 1, 0))
					term := func(k int, weight vector) vector {
						return apply(asm.VPMULLW, weight, apply(asm.VPMOVZXBW, stride.at(in, k, 0)))
					}
					var sum vector
					if fixed == many {
						sum = zeros(1)[0]
						top, k := label("tap"), counter()
						place(top)
						asm.VPADDW(term(0, apply(asm.VPBROADCASTW, indexed(weights, k, 2, 0))), sum, sum)
						asm.ADDQ(stride.one, in)
						asm.INCQ(k)
						asm.CMPQ(k, taps)
						asm.JL(top)
					} else {
						sum = term(0, held[0])
						for k := 1; k < fixed; k++ {
							asm.VPADDW(term(k, held[k]), sum, sum)
						}
					}
					asm.VPSRLW(op.U8(1), sum, sum)
					asm.VMOVDQU(sum, indexed(dst, x, 2, 0))
				})
				asm.LEAQ(indexed(dst, param("dstStride"), 2, 0), dst)
				asm.LEAQ(indexed(weights, taps, 2, 0), weights)
				advance(starts, 4)
			})
		})
	})
}

// columnTiles emits the loops over tiles of 16 outputs and, within each, over rows.
// setUp runs once for a tile, and returns what emits the sums of a row, which start
// from round.
func columnTiles(setUp func(tile, weights scalar) func(src scalar, round vector) [2]vector) {
	tile, weights, round := param("tiles"), param("weights"), load(splat(1<<(columnShift-1)))
	srcStride := scaled("srcStride", 2)
	cover(paramAddress("width"), 16, func(x scalar) {
		row := setUp(tile, weights)
		src, dst := param("src"), param("dst")
		asm.ADDQ(x, dst)
		repeat(param("rows"), 1, func() {
			sums := row(src, round)
			for _, sum := range sums {
				asm.VPSRAD(op.U8(columnShift), sum, sum)
			}
			storeBytes(apply(asm.VPACKSSDW, sums[1], sums[0]), at(dst, 0))
			asm.ADDQ(srcStride, src)
			asm.ADDQ(paramAddress("dstStride"), dst)
		})
		advance(tile, tileBytes)
		asm.ADDQ(scaled("pairs", 64), weights)
	})
}

// shuffleColumns is for compact filters of one or two pairs of taps: it picks each
// quad's pairs out of one load.
func shuffleColumns() {
	function("shuffleColumns", columnParams, func() {
		choose(param("pairs"), []int{1, 2}, func(pairs int) {
			columnTiles(func(tile, weights scalar) func(scalar, vector) [2]vector {
				var starts [4]scalar
				for q := range starts {
					starts[q] = asm.GP64()
					asm.MOVLQSX(at(tile, 16*q), starts[q])
				}
				shuffles := [2]vector{load(at(tile, 64)), load(at(tile, 96))}
				held := make([]vector, 2*pairs)
				for i := range held {
					held[i] = load(at(weights, 32*i))
				}
				return func(src scalar, round vector) [2]vector {
					sums := [2]vector{round, round}
					for i, weight := range held {
						pair, half := i/2, i%2
						v := loadHalves(indexed(src, starts[2*half], 2, 4*pair), indexed(src, starts[2*half+1], 2, 4*pair))
						asm.VPSHUFB(shuffles[half], v, v)
						asm.VPMADDWD(weight, v, v)
						sums[half] = apply(asm.VPADDD, v, sums[half])
					}
					return sums
				}
			})
		})
	})
}

// gatherColumns is for any filter.
func gatherColumns() {
	function("gatherColumns", columnParams, func() {
		columnTiles(func(tile, weights scalar) func(scalar, vector) [2]vector {
			starts := [2]vector{load(at(tile, 0)), load(at(tile, 32))}
			return func(src scalar, round vector) [2]vector {
				var sums [2]vector
				for half := range sums {
					sums[half] = apply(asm.VMOVAPS, round)
				}
				in, weight := clone(src), clone(weights)
				repeat(param("pairs"), 1, func() {
					for half, sum := range sums {
						v, mask := zeros(1)[0], apply(asm.VPCMPEQD, round, round)
						asm.VPGATHERDD(mask, op.Mem{Base: in, Index: starts[half], Scale: 2}, v)
						asm.VPMADDWD(at(weight, 32*half), v, v)
						asm.VPADDD(v, sum, sum)
					}
					advance(in, 4)
					advance(weight, 64)
				})
				return sums
			}
		})
	})
}
