package main

import (
	"math"

	"github.com/hierdet/hdet/internal/kernel/gen/hogbins"
)

// The constants, and the layout in bytes, of package kernel's hog.go.
const (
	orientations = 18
	binBytes     = (64 + 2) * 16
	lanesSize    = (64 + 8) * 4
	energyAt     = (orientations + 2) * lanesSize
)

func pictureKernels() {
	blendRow()
	gradients()
	vote()
	normalise()
}

func blendRow() {
	function("blendRow", "dst *int16, n int, src *uint8, stride int, weights *int16, taps int", func() {
		repeat(1, 16, func() {
			zero(0, 2)
			emit("MOVD R2, R8")
			emit("MOVD R4, R9")
			emit("MOVD R5, R10")
			repeat(10, 1, func() {
				load(2, 8, 0)
				emit("ADD R3, R8")
				emit("VLD1R.P 2(R9), [V3.H8]")
				for half := range 2 {
					widenBytes[half].on(4, 2)
					mlaHalves.on(half, 4, 3)
				}
			})
			halve.on(0, 0)
			halve.on(1, 1)
			emit("VST1.P [V0.H8, V1.H8], 32(R0)")
			advance(2, 16)
		})
	})
}

// gradients takes four pixels at a time. pix points to the first of them.
func gradients() {
	const dx, dy, best, x, y, square, mask, other, bin = 0, 1, 2, 3, 4, 5, 6, 7, 8
	const half, whole, size, edges = 16, 17, 18, 20
	difference := func(dst int, from, to string) {
		for i, offset := range []string{to, from} {
			v := [2]int{dst, other}[i]
			emit("%s, R8, R10", offset)
			emit("FMOVS (R10), F%d", v)
			widenBytes[0].on(v, v)
			widenHalves[0].on(v, v)
		}
		sub.on(dst, dst, other)
	}
	function("gradients", "magnitude *float32, bin *uint16, n int, pix *uint8, stride, planeSize, planes int", func() {
		splat(half, orientations/2)
		splat(whole, orientations)
		splat(size, binBytes)
		for i := range 8 {
			splat(edges+i, uint32(hogbins.Edges[i/2][i%2]))
		}
		repeat(2, 4, func() {
			zero(dx, 3)
			emit("MOVD R3, R8")
			emit("MOVD R6, R9")
			repeat(9, 1, func() {
				difference(x, "SUB $1", "ADD $1")
				difference(y, "SUB R4", "ADD R4")
				mul.on(square, x, x)
				mla.on(square, y, y)
				cmgt.on(mask, square, best)
				smax.on(best, square, best)
				bit.on(dx, x, mask)
				bit.on(dy, y, mask)
				emit("ADD R5, R8")
			})
			scvtf.on(best, best)
			fsqrt.on(best, best)
			emit("VST1.P [V%d.S4], 16(R0)", best)

			abs.on(x, dx)
			abs.on(y, dy)
			zero(bin, 1)
			for i := range hogbins.Edges {
				mul.on(square, x, edges+2*i)
				mul.on(other, y, edges+2*i+1)
				cmgt.on(mask, other, square)
				sub.on(bin, bin, mask) // a mask is -1
			}
			isLess.on(mask, dx)
			sub.on(other, half, bin)
			bit.on(bin, other, mask)
			isLess.on(y, dy)
			isMore.on(mask, bin)
			and.on(mask, mask, y)
			sub.on(other, whole, bin)
			bit.on(bin, other, mask)
			isZero.on(mask, dx)
			sub.on(other, whole, y)
			bit.on(bin, other, mask)
			mul.on(bin, bin, size)
			xtn.on(bin, bin)
			emit("VST1.P [V%d.H4], 8(R1)", bin)
			advance(3, 4)
		})
	})
}

// vote takes eight patches at a time, for one column of pixels in each.
func vote() {
	function("vote", "votes *Votes, magnitude *float32, bin *uint16, weights *[4]float32, cell, patches int", func() {
		load(2, 3, 0)
		repeat(5, 8, func() {
			for patch := range 8 {
				slot := 16 * (patch&3<<1 + patch>>2)
				emit("MOVHU (R2), R8")
				emit("ADD R0, R8")
				broadcast(1, 1)
				load(0, 8, slot)
				fmla.on(0, 1, 2)
				store(0, 8, slot)
				emit("ADD R4<<2, R1")
				emit("ADD R4<<1, R2")
			}
			advance(0, 8*16)
		})
	})
}

// normalise takes four cells at a time.
func normalise() {
	const dst, above, row, below, unsigned = 0, 1, 2, 3, orientations / 2
	const norms, energies, values, sums, clipped, pair = 0, 4, 8, 11, 14, 17
	const one, epsilon, clip, half, energyScale = 20, 21, 22, 23, 24
	function("normalise", "dst *[HOGChannels]Lanes, above, row, below *Histograms, n int", func() {
		for i, value := range []float32{1, 1e-4, 0.2, 0.5, 0.2357} {
			splat(one+i, math.Float32bits(value))
		}
		repeat(4, 4, func() {
			for k, other := range []int{below, above, below, above} {
				for i := range 2 {
					load(values+i, row, energyAt+4*(2-k/2+i))
					load(pair, other, energyAt+4*(2-k/2+i))
					fadd.on(values+i, values+i, pair)
				}
				fadd.on(values, values, values+1)
				fadd.on(values, values, epsilon)
				fsqrt.on(values, values)
				fdiv.on(norms+k, one, values)
			}
			zero(energies, 4)
			for o := range unsigned {
				load(values, row, o*lanesSize+8)
				load(values+1, row, (o+unsigned)*lanesSize+8)
				fadd.on(values+2, values, values+1)
				zero(sums, 3)
				for k := range 4 {
					for i := range 3 {
						fmul.on(clipped+i, values+i, norms+k)
						fmin.on(clipped+i, clipped+i, clip)
						fmla.on(sums+i, clipped+i, half)
					}
					fadd.on(pair, clipped, clipped+1)
					fmla.on(energies+k, pair, energyScale)
				}
				for i := range 3 {
					store(sums+i, dst, (o+i*unsigned)*lanesSize)
				}
			}
			for k := range 4 {
				store(energies+k, dst, (3*unsigned+k)*lanesSize)
			}
			for register := range 4 {
				advance(register, 16)
			}
		})
	})
}
