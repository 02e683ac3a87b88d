package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
)

// element is a type that a kernel reads as float32.
type element struct {
	suffix, goType string
	size           uint8
}

func vectorKernels() {
	for _, e := range []element{{"", "float32", 4}, {"Bytes", "uint8", 1}} {
		dot(e)
		axpy(e)
	}
	quantize()
	skipBelow()
}

func widenBytes(m op.Mem) vector {
	v := apply(asm.VPMOVZXBD, m)
	asm.VCVTDQ2PS(v, v)
	return v
}

// eight loads elements [i+k, i+k+8).
func (e element) eight(base, i scalar, k int) vector {
	m := indexed(base, i, e.size, k*int(e.size))
	if e.size == 1 {
		return widenBytes(m)
	}
	return load(m)
}

// one loads element i into the first lane.
func (e element) one(base, i scalar) vector {
	v := asm.XMM()
	if e.size == 1 {
		r := asm.GP32()
		asm.MOVBLZX(indexed(base, i, 1, 0), r)
		asm.VMOVD(r, v)
		asm.VCVTDQ2PS(v, v)
	} else {
		asm.VMOVSS(indexed(base, i, 4, 0), v)
	}
	return v
}

func dot(e element) {
	function("dot"+e.suffix, "(w *float32, x *"+e.goType+", n int) float32", func() {
		w, x, n, i := param("w"), param("x"), param("n"), counter()
		sums := zeros(8)
		for _, vectors := range []int{8, 1} {
			whileRoom(i, n, 8*vectors, func() {
				for k := range vectors {
					asm.VFMADD231PS(indexed(w, i, 4, 32*k), e.eight(x, i, 8*k), sums[k])
				}
			})
			for ; len(sums) > 1; sums = sums[:len(sums)/2] {
				for k := range len(sums) / 2 {
					asm.VADDPS(sums[k+len(sums)/2], sums[k], sums[k])
				}
			}
		}
		sum := asm.XMM()
		asm.VEXTRACTF128(op.U8(1), sums[0], sum)
		asm.VADDPS(sums[0].AsX(), sum, sum)
		asm.VHADDPS(sum, sum, sum)
		asm.VHADDPS(sum, sum, sum)
		whileRoom(i, n, 1, func() { asm.VFMADD231SS(indexed(w, i, 4, 0), e.one(x, i), sum) })
		asm.VZEROUPPER()
		asm.Store(sum, asm.ReturnIndex(0))
	})
}

func axpy(e element) {
	function("axpy"+e.suffix, "(y *float32, a float32, x *"+e.goType+", n int)", func() {
		y, a, x, n, i := param("y"), floatParam("a"), param("x"), param("n"), counter()
		for _, vectors := range []int{4, 1} {
			whileRoom(i, n, 8*vectors, func() {
				for k := range vectors {
					v := e.eight(x, i, 8*k)
					asm.VFMADD213PS(indexed(y, i, 4, 32*k), a, v)
					asm.VMOVUPS(v, indexed(y, i, 4, 32*k))
				}
			})
		}
		whileRoom(i, n, 1, func() {
			v := e.one(x, i)
			asm.VFMADD213SS(indexed(y, i, 4, 0), a.AsX(), v)
			asm.VMOVSS(v, indexed(y, i, 4, 0))
		})
	})
}

// storeBytes saturates sixteen words to bytes.
func storeBytes(words vector, to op.Mem) {
	high := asm.XMM()
	asm.VEXTRACTI128(op.U8(1), words, high)
	asm.VPACKUSWB(high, words.AsX(), high)
	asm.VMOVDQU(high, to)
}

// quantize needs n >= 16.
func quantize() {
	function("quantize", "(dst *uint8, src *float32, n int, scale float32)", func() {
		dst, src, scale := param("dst"), param("src"), floatParam("scale")
		zero, top := zeros(1)[0], load(splatFloat(255))
		cover(param("n"), 16, func(i scalar) {
			var v [2]vector
			for k := range v {
				v[k] = apply(asm.VMULPS, indexed(src, i, 4, 32*k), scale)
				asm.VMAXPS(zero, v[k], v[k]) // NaN gives the first operand
				asm.VMINPS(top, v[k], v[k])
				asm.VCVTPS2DQ(v[k], v[k])
			}
			words := apply(asm.VPACKSSDW, v[1], v[0])
			asm.VPERMQ(op.U8(0xd8), words, words)
			storeBytes(words, indexed(dst, i, 1, 0))
		})
	})
}

// skipBelow returns an i such that nothing before src[i] exceeds the threshold, and
// either src[i] does or fewer than eight values are left.
func skipBelow() {
	function("skipBelow", "(src *float32, n int, threshold float32) int", func() {
		src, n, threshold, i := param("src"), param("n"), floatParam("threshold"), counter()
		above := func(k int) vector {
			const lessThan = 0x11
			return apply(asm.VCMPPS, op.U8(lessThan), indexed(src, i, 4, 32*k), threshold)
		}
		near, found, done := label("near"), label("found"), label("done")
		whileRoom(i, n, 32, func() {
			hits := above(0)
			for k := 1; k < 4; k++ {
				asm.VORPS(above(k), hits, hits)
			}
			asm.VTESTPS(hits, hits)
			asm.JNE(near)
		})
		place(near)
		mask := asm.GP64()
		whileRoom(i, n, 8, func() {
			asm.VMOVMSKPS(above(0), mask.As32())
			asm.TESTL(mask.As32(), mask.As32())
			asm.JNE(found)
		})
		asm.JMP(done)
		place(found)
		asm.BSFL(mask.As32(), mask.As32())
		asm.ADDQ(mask, i)
		place(done)
		asm.Store(i, asm.ReturnIndex(0))
	})
}
