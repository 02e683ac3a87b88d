package main

import (
	"fmt"
	"math"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

// The sizes, and the layout in bytes, of the types in package kernel's fourier.go.
const (
	tileSide, tileStep = 16, 11
	blockChannels      = 32
	bands              = tileSide*tileSide/2 + 2

	pointSize      = 64
	planeSize      = tileSide * tileSide * pointSize
	partSize       = planeSize / 2 // the real parts of a spectrum's octet
	bandRowSize    = 4 * blockChannels
	tileBandSize   = 4*bandRowSize + 32
	filterBandSize = 64*blockChannels + 64
)

func fourierKernels() {
	for _, n := range []int{tileStep, tileSide} {
		fftColumns(n)
		fftRows(n)
	}
	loadPlane()
	packBands()
	multiplyBands()
	multiplyBandsVNNI()
}

type point struct{ re, im vector }

func (p point) plus(q point) point {
	return point{apply(asm.VADDPS, q.re, p.re), apply(asm.VADDPS, q.im, p.im)}
}

func (p point) minus(q point) point {
	return point{apply(asm.VSUBPS, q.re, p.re), apply(asm.VSUBPS, q.im, p.im)}
}

// turned returns p times exp(-2 pi i k / tileSide).
func (p point) turned(k int) point {
	if k == 0 {
		return p
	}
	s, c := math.Sincos(-2 * math.Pi * float64(k) / tileSide)
	if k == tileSide/4 {
		return point{p.im, apply(asm.VXORPS, splat(1<<31), p.re)}
	}
	sin, cos := splatFloat(float32(s)), splatFloat(float32(c))
	q := point{apply(asm.VMULPS, cos, p.re), apply(asm.VMULPS, cos, p.im)}
	asm.VFNMADD231PS(sin, p.im, q.re)
	asm.VFMADD231PS(sin, p.re, q.im)
	return q
}

// fft4 hands the first n frequencies of four points to put.
func fft4(source func(i int) op.Mem, n int, put func(k int, p point)) {
	get := func(i int) point { return point{load(source(i)), load(source(i).Offset(32))} }
	a, c := get(0), get(2)
	sum, diff := a.plus(c), a.minus(c)
	b, d := get(1), get(3)
	odd, turn := b.plus(d), point{apply(asm.VSUBPS, d.im, b.im), apply(asm.VSUBPS, b.re, d.re)}
	put(0, sum.plus(odd))
	put(1, diff.plus(turn))
	if n > 2 {
		put(2, sum.minus(odd))
	}
	if n > 3 {
		put(3, diff.minus(turn))
	}
}

func (p point) store(re, im op.Mem) {
	asm.VMOVUPS(p.re, re)
	asm.VMOVUPS(p.im, im)
}

// fft16 hands the first n frequencies of the points step bytes apart to put.
func fft16(src scalar, step int, scratch scalar, n int, put func(k int, p point)) {
	for i := range 4 {
		fft4(func(j int) op.Mem { return at(src, (i+4*j)*step) }, 4, func(k int, p point) {
			out := at(scratch, (4*k+i)*pointSize)
			p.turned(i*k).store(out, out.Offset(32))
		})
	}
	for k := range 4 {
		fft4(func(i int) op.Mem { return at(scratch, (4*k+i)*pointSize) }, (n-k+3)/4, func(j int, p point) { put(k+4*j, p) })
	}
}

func constant(n int) scalar { return clone(op.U32(n)) }

func fftColumns(n int) {
	function(fmt.Sprint("fftColumns", n), "(p, scratch *float32)", func() {
		p, scratch := param("p"), param("scratch")
		repeat(constant(tileSide), 1, func() {
			fft16(p, tileSide*pointSize, scratch, n, func(k int, v point) {
				out := at(p, k*tileSide*pointSize)
				v.store(out, out.Offset(32))
			})
			advance(p, pointSize)
		})
	})
}

func fftRows(n int) {
	function(fmt.Sprint("fftRows", n), "(re *float32, reStride int, im *float32, imStride int, p, scratch *float32)", func() {
		re, reStride, im, imStride := param("re"), scaled("reStride", 4), param("im"), scaled("imStride", 4)
		p, scratch := param("p"), param("scratch")
		repeat(constant(n), 1, func() {
			fft16(p, pointSize, scratch, n, func(k int, v point) { v.store(at(re, 32*k), at(im, 32*k)) })
			advance(p, tileSide*pointSize)
			asm.ADDQ(reStride, re)
			asm.ADDQ(imStride, im)
		})
	})
}

func loadPlane() {
	function("loadPlane", "(p *float32, a *uint8, aStride int, b *uint8, bStride int)", func() {
		p, a, b := param("p"), param("a"), param("b")
		repeat(constant(tileSide), 1, func() {
			for x := range tileSide {
				v := point{widenBytes(at(a, x*blockChannels)), widenBytes(at(b, x*blockChannels))}
				v.store(at(p, x*pointSize), at(p, x*pointSize+32))
			}
			advance(p, tileSide*pointSize)
			asm.ADDQ(paramAddress("aStride"), a)
			asm.ADDQ(paramAddress("bStride"), b)
		})
	})
}

// slotOffsets returns the offsets of a band's two frequencies, which are size bytes each.
func slotOffsets(slots scalar, size uint32) (offsets [2]scalar) {
	for i := range offsets {
		offsets[i] = asm.GP64()
		asm.MOVLQSX(at(slots, 4*i), offsets[i])
		asm.IMUL3Q(op.U32(size), offsets[i], offsets[i])
	}
	return offsets
}

// foldLanes leaves the combination of all of v's lanes in each of them.
func foldLanes(v vector, combine func(...op.Op)) {
	other := asm.YMM()
	asm.VPERM2F128(op.U8(1), v, v, other)
	combine(other, v, v)
	for _, order := range []op.U8{0x4e, 0xb1} {
		combine(apply(asm.VSHUFPS, order, v, v), v, v)
	}
}

func packBands() {
	function("packBands", "(dst *int16, spectrum *float32, slots *int32)", func() {
		dst, spectrum, slots := param("dst"), param("spectrum"), param("slots")
		repeat(constant(bands), 1, func() {
			offsets := slotOffsets(slots, 32)
			source := func(side, octet, part int) op.Mem {
				return indexed(spectrum, offsets[side], 1, (2*octet+part)*partSize)
			}
			sums := zeros(4)
			for octet := range blockChannels / 8 {
				for i, sum := range sums {
					v := load(source(i/2, octet, i%2))
					asm.VFMADD231PS(v, v, sum)
				}
			}
			unit := apply(asm.VADDPS, apply(asm.VADDPS, sums[0], sums[1]), apply(asm.VADDPS, sums[2], sums[3]))
			foldLanes(unit, asm.VADDPS)
			asm.VSQRTPS(apply(asm.VADDPS, splatFloat(1e-10), unit), unit)
			scale := apply(asm.VDIVPS, unit, load(splatFloat(math.MaxInt16)))
			asm.VMOVUPS(apply(asm.VMULPS, splatFloat(1.0/math.MaxInt16), unit), at(dst, 4*bandRowSize))
			zero := zeros(1)[0]
			for octet := range blockChannels / 8 {
				whole := func(side, part int) vector {
					return apply(asm.VCVTPS2DQ, apply(asm.VMULPS, source(side, octet, part), scale))
				}
				put := func(row int, low, high vector) {
					pair := apply(asm.VPSLLD, op.U8(16), high)
					asm.VPBLENDW(op.U8(0x55), low, pair, pair)
					asm.VMOVUPS(pair, at(dst, row*bandRowSize+32*octet))
				}
				a, b, c, d := whole(0, 0), whole(0, 1), whole(1, 0), whole(1, 1)
				put(0, a, apply(asm.VPSUBD, b, zero))
				put(1, b, a)
				put(2, c, d)
				put(3, d, apply(asm.VPSUBD, c, zero))
			}
			advance(dst, tileBandSize)
			advance(slots, 8)
		})
	})
}

// multiplyBands keeps 4 rows by 16 filters of sums in registers.
func multiplyBands() {
	function("multiplyBands", "(dst *float32, pairs *int16, count int, filters *int16, slots *int32)", func() {
		const unrolled = 8
		first, filters, slots := param("pairs"), param("filters"), param("slots")
		repeat(constant(bands), 1, func() {
			offsets, dst, band := slotOffsets(slots, pointSize), param("dst"), clone(first)
			repeat(param("count"), 1, func() {
				rows, weights, sums := clone(band), clone(filters), zeros(8)
				repeat(constant(blockChannels), unrolled, func() {
					for c := range unrolled {
						halves := [2]vector{load(at(weights, 64*c)), load(at(weights, 64*c+32))}
						for row := range 4 {
							v := apply(asm.VBROADCASTSS, at(rows, row*bandRowSize+4*c))
							for h, w := range halves {
								asm.VPADDD(apply(asm.VPMADDWD, w, v), sums[4*h+row], sums[4*h+row])
							}
						}
					}
					advance(rows, 4*unrolled)
					advance(weights, 64*unrolled)
				})
				for line := 0; line < tileBandSize; line += 64 {
					asm.PREFETCHT0(at(band, 2*tileBandSize+line))
				}
				tileUnit := apply(asm.VBROADCASTSS, at(band, 4*bandRowSize))
				for h := range 2 {
					unit := apply(asm.VMULPS, at(weights, 32*h), tileUnit)
					for row, sum := range sums[4*h : 4*h+4] {
						asm.VMULPS(unit, apply(asm.VCVTDQ2PS, sum), sum)
						asm.VMOVUPS(sum, indexed(dst, offsets[1-row/2], 1, h*planeSize+row%2*32))
					}
				}
				advance(dst, 2*planeSize)
				advance(band, bands*tileBandSize)
			})
			advance(first, tileBandSize)
			advance(filters, filterBandSize)
			advance(slots, 8)
		})
	})
}

// multiplyBandsVNNI holds the 16 filters in one vector, and takes two pairs of tiles at
// once. If there is only one, both results are its own.
func multiplyBandsVNNI() {
	routine("multiplyBandsVNNI", "(dst *float32, first, second *int16, filters *int16, slots *int32)", func() {
		pairs, dst, filters, slots := [2]scalar{param("first"), param("second")}, param("dst"), param("filters"), param("slots")
		repeat(constant(bands), 1, func() {
			offsets, sums := slotOffsets(slots, pointSize), make([]vector, 8)
			for i := range sums {
				sums[i] = asm.ZMM()
				asm.VPXORD(sums[i], sums[i], sums[i])
			}
			for c := range blockChannels {
				weights := asm.ZMM()
				asm.VMOVUPS(at(filters, 64*c), weights)
				for i, sum := range sums {
					asm.VPDPWSSD_BCST(at(pairs[i/4], i%4*bandRowSize+4*c), weights, sum)
				}
				if line := 64 * (c / 2); line < tileBandSize {
					asm.PREFETCHT0(at(pairs[c%2], 3*tileBandSize+line))
				}
			}
			for i, band := range pairs {
				unit := asm.ZMM()
				asm.VBROADCASTSS(at(band, 4*bandRowSize), unit)
				asm.VMULPS(at(filters, 64*blockChannels), unit, unit)
				for row, sum := range sums[4*i : 4*i+4] {
					out := indexed(dst, offsets[1-row/2], 1, 2*i*planeSize+row%2*32)
					asm.VCVTDQ2PS(sum, sum)
					asm.VMULPS(unit, sum, sum)
					asm.VMOVUPS(sum.AsY(), out)
					asm.VEXTRACTF64X4(op.U8(1), sum, out.Offset(planeSize))
				}
				advance(band, tileBandSize)
			}
			advance(filters, filterBandSize)
			advance(slots, 8)
		})
	})
}
