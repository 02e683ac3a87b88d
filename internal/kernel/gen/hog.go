package main

import (
	"fmt"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"

	"github.com/hierdet/hdet/internal/kernel/gen/hogbins"
)

// These repeat the layouts and constants of package kernel.
const (
	laneBytes    = (64 + 8) * 4
	binBytes     = (64 + 2) * 16
	orientations = 18
	unsigned     = orientations / 2
	binDown      = orientations
	binUp        = orientations + 1
	voteBins     = orientations + 2
	energyLanes  = voteBins // in Histograms

	hogClip, hogEpsilon, hogEnergy = 0.2, 1e-4, 0.2357
)

func hogKernels() {
	gradients()
	vote(4)
	vote(8)
	collect()
	normalise()
	packCells()
}

// lanes addresses eight values of row r of an array of Lanes, from index x on.
func lanes(base scalar, r, x int) op.Mem { return at(base, r*laneBytes+4*x) }

// eachGroup emits body for each eight of n lanes, moving the pointers along.
func eachGroup(n string, pointers []scalar, body func()) {
	repeat(param(n), 8, func() {
		body()
		for _, p := range pointers {
			advance(p, 32)
		}
	})
}

// gradients needs n >= 16. Unpacking dx with dy puts pixels 0-3 and 8-11 in one
// vector of pairs and the rest in another; packing restores their order.
func gradients() {
	function("gradients", "(magnitude *float32, bin *uint16, n int, pix *uint8, stride, planeSize, planes int)", func() {
		magnitude, bin, pix, stride := param("magnitude"), param("bin"), param("pix"), param("stride")
		planeSize, zero := param("planeSize"), zeros(1)[0]
		cover(paramAddress("n"), 16, func(i scalar) {
			above := address(indexed(pix, i, 1, 0))
			differences := func() (pairs, squares [2]vector) {
				difference := func(a, b op.Mem) vector {
					return apply(asm.VPSUBW, apply(asm.VPMOVZXBW, b), apply(asm.VPMOVZXBW, a))
				}
				dx := difference(indexed(above, stride, 1, 1), indexed(above, stride, 1, -1))
				dy := difference(indexed(above, stride, 2, 0), at(above, 0))
				pairs = [2]vector{apply(asm.VPUNPCKLWD, dy, dx), apply(asm.VPUNPCKHWD, dy, dx)}
				return pairs, [2]vector{apply(asm.VPMADDWD, pairs[0], pairs[0]), apply(asm.VPMADDWD, pairs[1], pairs[1])}
			}
			pairs, squares := differences()
			chosen, planes := label("strongest"), param("planes")
			asm.DECQ(planes)
			asm.JE(chosen)
			repeat(planes, 1, func() {
				asm.ADDQ(planeSize, above)
				otherPairs, otherSquares := differences()
				for k := range pairs {
					asm.VPBLENDVB(apply(asm.VPCMPGTD, squares[k], otherSquares[k]), otherPairs[k], pairs[k], pairs[k])
					asm.VPMAXSD(otherSquares[k], squares[k], squares[k])
				}
			})
			place(chosen)
			for k, halves := range []op.U8{0x20, 0x31} {
				v := asm.YMM()
				asm.VPERM2I128(halves, squares[1], squares[0], v)
				asm.VCVTDQ2PS(v, v)
				asm.VSQRTPS(v, v)
				asm.VMOVUPS(v, indexed(magnitude, i, 4, 32*k))
			}
			asm.VMOVDQU(apply(asm.VPMULLW, splatShort(binBytes), orientation(pairs, zero)), indexed(bin, i, 2, 0))
		})
	})
}

// orientation returns the bins of sixteen (dx, dy) pairs, as words.
func orientation(pairs [2]vector, zero vector) vector {
	// Packing saturates, so it keeps each value's sign and whether it is zero.
	packed := func(f func(vector) vector, v [2]vector) vector { return apply(asm.VPACKSSDW, f(v[1]), f(v[0])) }
	negative := func(v vector) vector { return apply(asm.VPSRAW, op.U8(15), v) }
	// reflect returns about-v where mask is set, using ^v = -v-1.
	reflect := func(v, mask vector, about int16) vector {
		return apply(asm.VPADDW, apply3(asm.VPAND, splatShort(about+1), mask), apply3(asm.VPXOR, mask, v))
	}
	sizes, bin := [2]vector{apply(asm.VPABSW, pairs[0]), apply(asm.VPABSW, pairs[1])}, zero
	for _, edge := range hogbins.Edges {
		side := packed(func(v vector) vector { return apply(asm.VPMADDWD, splatPair(edge[0], -edge[1]), v) }, sizes)
		bin = apply(asm.VPSUBW, negative(side), bin)
	}
	dx := packed(func(v vector) vector { return apply(asm.VPSLLD, op.U8(16), v) }, pairs)
	up := negative(apply(asm.VPACKSSDW, pairs[1], pairs[0]))
	bin = reflect(bin, negative(dx), unsigned)
	bin = reflect(bin, apply3(asm.VPAND, up, apply(asm.VPCMPGTW, zero, bin)), orientations)
	vertical := apply(asm.VPSUBW, up, load(splatShort(binDown)))
	asm.VPBLENDVB(apply(asm.VPCMPEQW, zero, dx), vertical, bin, bin)
	return bin
}

// vote takes one pixel from each patch in turn, so that no addition waits for the last.
func vote(cell int) {
	function(fmt.Sprint("vote", cell), "(votes, magnitude *float32, bin *uint16, weights *float32, patches int)", func() {
		firstMagnitude, firstBin, weights, columns := param("magnitude"), param("bin"), param("weights"), clone(op.U32(cell))
		repeat(columns, 1, func() {
			votes, magnitude, bin, weight := param("votes"), clone(firstMagnitude), clone(firstBin), asm.XMM()
			asm.VMOVUPS(at(weights, 0), weight)
			repeat(param("patches"), 8, func() {
				for patch := range 8 {
					offset, v := asm.GP64(), asm.XMM()
					asm.MOVWLZX(at(bin, 2*cell*patch), offset.As32())
					asm.VBROADCASTSS(at(magnitude, 4*cell*patch), v)
					slot := indexed(votes, offset, 1, patch%4*32+patch/4*16)
					asm.VFMADD213PS(slot, weight, v)
					asm.VMOVUPS(v, slot)
				}
				advance(votes, 8*16)
				advance(magnitude, 8*4*cell)
				advance(bin, 8*2*cell)
			})
			advance(firstMagnitude, 4)
			advance(firstBin, 2)
			advance(weights, 16)
		})
	})
}

func collect() {
	function("collect", "(votes, histograms *float32, patches int)", func() {
		binVotes, binCells, rotation := param("votes"), param("histograms"), load(table("rotation", 7, 0, 1, 2, 3, 4, 5, 6))
		repeat(clone(op.U32(voteBins)), 1, func() {
			votes, cells, carried := clone(binVotes), clone(binCells), zeros(1)[0]
			eachGroup("patches", []scalar{cells}, func() {
				var v [4]vector
				for k := range v {
					v[k] = load(at(votes, 32*k))
					asm.VMOVUPS(apply3(asm.VPSRLDQ, op.U8(8), v[k]), at(votes, 32*k))
				}
				a, b := apply(asm.VUNPCKLPS, v[1], v[0]), apply(asm.VUNPCKLPS, v[3], v[2])
				left, right := apply(asm.VUNPCKLPD, b, a), apply(asm.VPERMPS, apply(asm.VUNPCKHPD, b, a), rotation)
				asm.VBLENDPS(op.U8(1), carried, right, carried)
				asm.VMOVUPS(apply(asm.VADDPS, carried, left), at(cells, 0))
				asm.VMOVAPS(right, carried)
				advance(votes, 8*16)
			})
			advance(binVotes, binBytes)
			advance(binCells, laneBytes)
		})

		h, half := param("histograms"), load(splatFloat(0.5))
		eachGroup("patches", []scalar{h}, func() {
			energy := zeros(1)[0]
			for o := range unsigned {
				a, b := load(lanes(h, o, 0)), load(lanes(h, o+unsigned, 0))
				if o == 4 || o == 5 {
					asm.VFMADD231PS(lanes(h, binDown, 0), half, a)
					asm.VFMADD231PS(lanes(h, binUp, 0), half, b)
					asm.VMOVUPS(a, lanes(h, o, 0))
					asm.VMOVUPS(b, lanes(h, o+unsigned, 0))
				}
				asm.VADDPS(b, a, a)
				asm.VFMADD231PS(a, a, energy)
			}
			asm.VMOVUPS(energy, lanes(h, energyLanes, 0))
		})
	})
}

// normalise halves the factors and the clip, in place of halving every sum.
func normalise() {
	function("normalise", "(dst, above, row, below *float32, n int)", func() {
		dst, above, row, below := param("dst"), param("above"), param("row"), param("below")
		clip := load(splatFloat(hogClip / 2))
		eachGroup("n", []scalar{dst, above, row, below}, func() {
			norm := func(other scalar, x int) vector {
				column := func(x int) vector {
					return apply(asm.VADDPS, lanes(other, energyLanes, x), load(lanes(row, energyLanes, x)))
				}
				sum := apply(asm.VADDPS, splatFloat(hogEpsilon), apply(asm.VADDPS, column(x), column(x+1)))
				return apply(asm.VDIVPS, apply(asm.VSQRTPS, sum), load(splatFloat(0.5)))
			}
			norms := []vector{norm(below, 2), norm(above, 2), norm(below, 1), norm(above, 1)}
			energies := zeros(4)
			channel := func(c int, h vector) {
				var sum vector
				for k, norm := range norms {
					v := apply(asm.VMINPS, clip, apply(asm.VMULPS, norm, h))
					if c < orientations {
						asm.VADDPS(v, energies[k], energies[k])
					}
					if k > 0 {
						asm.VADDPS(sum, v, v)
					}
					sum = v
				}
				asm.VMOVUPS(sum, lanes(dst, c, 0))
			}
			for o := range unsigned {
				a, b := load(lanes(row, o, 2)), load(lanes(row, o+unsigned, 2))
				channel(o, a)
				channel(o+unsigned, b)
				channel(o+orientations, apply(asm.VADDPS, a, b))
			}
			for k, energy := range energies {
				asm.VMOVUPS(apply(asm.VMULPS, splatFloat(2*hogEnergy), energy), lanes(dst, orientations+unsigned+k, 0))
			}
		})
	})
}

// packCells transposes blocks of eight channels of eight cells.
func packCells() {
	function("packCells", "(dst *uint8, src *float32, channels, n int)", func() {
		dst, src, cell, scale := param("dst"), param("src"), newMultiples(param("channels"), 8), load(splatFloat(255))
		eachGroup("n", []scalar{src}, func() {
			in, out := clone(src), clone(dst)
			repeat(clone(cell.one), 8, func() {
				var quads [2]vector // four channels in each word
				for c := range 8 {
					v := apply(asm.VCVTPS2DQ, apply(asm.VMULPS, lanes(in, c, 0), scale))
					if c%4 > 0 {
						v = apply3(asm.VPOR, quads[c/4], apply(asm.VPSLLD, op.U8(c%4*8), v))
					}
					quads[c/4] = v
				}
				for k, unpack := range []func(...op.Op){asm.VPUNPCKLDQ, asm.VPUNPCKHDQ} {
					v, high := apply(unpack, quads[1], quads[0]), asm.XMM()
					asm.VEXTRACTI128(op.U8(1), v, high)
					asm.VMOVQ(v.AsX(), cell.at(out, 2*k, 0))
					asm.VMOVHPS(v.AsX(), cell.at(out, 2*k+1, 0))
					asm.VMOVQ(high, cell.at(out, 2*k+4, 0))
					asm.VMOVHPS(high, cell.at(out, 2*k+5, 0))
				}
				advance(in, 8*laneBytes)
				advance(out, 8)
			})
			asm.LEAQ(indexed(dst, cell.one, 8, 0), dst)
		})
	})
}
