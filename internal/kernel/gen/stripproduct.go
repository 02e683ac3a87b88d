package main

import (
	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"

	"github.com/hierdet/hdet/internal/kernel/gen/lanewise"
)

// productRows is the height of a register tile. Its width is up to four strips with AVX-512,
// and the two halves of one strip with AVX2.
const productRows = 4

// productTile is a register tile and the pointers that it works from.
type productTile struct {
	*x86
	vectors              int
	fused                bool // VNNI sums in 32 bits; otherwise each half sums in 16
	c, left, right, bias scalar
	cStep, rightStep     multiples
}

// product emits strip's product of one panel.
func (m *x86) product(fused bool) {
	m.declare(lanewise.Product, func() {
		t := productTile{x86: m, vectors: 2, fused: fused, c: m.scalars[m.Param("c")], right: m.scalars[m.Param("right")]}
		t.cStep = newMultiples(scaled("cStride", lanewise.Row), 4)
		t.rightStep = newMultiples(scaled("rightStride", lanewise.BlockSize), 4)
		if m.width == lanewise.Row {
			choose(param("strips"), []int{4, 3, 2, 1}, func(strips int) {
				t.vectors = strips
				t.panel()
			})
			return
		}
		strip := clone(t.right)
		repeat(param("strips"), 1, func() {
			t.panel()
			asm.ADDQ(t.cStep.one, t.c)
			asm.ADDQ(t.rightStep.one, strip)
			asm.MOVQ(strip, t.right)
		})
	})
}

// in addresses vector j of a row that starts at base.
func (t *productTile) in(base scalar, step multiples, j, offset int) op.Mem {
	if t.width == lanewise.Row {
		return step.at(base, j, offset)
	}
	return at(base, offset+j*t.width)
}

// The registers: the sums, a vector of the right operand for each column, and four more.
func (t *productTile) sum(row, j int) reg.Register { return t.v(lanewise.V(row*t.vectors + j)) }
func (t *productTile) operand(j int) reg.Register  { return t.sum(productRows, j) }
func (t *productTile) spare(i int) reg.Register    { return t.sum(productRows+1, i) }

// panel goes through the groups, and in each through the 16 rows.
func (t *productTile) panel() {
	t.left, t.bias = t.scalars[t.Param("left")], param("bias")
	groups := t.scalars[t.Len("left")]
	// ahead runs two blocks before left, because the left operand comes from far memory.
	ahead := address(at(t.left, 2*lanewise.BlockSize))
	asm.VBROADCASTSS(table("onesOfHalves", 0x10001, 0x10001), t.spare(3))
	repeat(groups, 1, func() {
		repeat(clone(op.U32(16)), productRows, func() {
			for line := range 5 {
				asm.PREFETCHT0(at(ahead, line*lanewise.Row))
			}
			advance(ahead, lanewise.BlockSize/4)
			t.multiply()
			later, done := label("later"), label("stored")
			asm.TESTQ(t.bias, t.bias)
			asm.JE(later)
			t.store(true)
			advance(t.bias, 4*productRows)
			asm.JMP(done)
			place(later)
			t.store(false)
			place(done)
			advance(t.left, 4*productRows)
			advance(t.c, productRows*lanewise.Row)
		})
		asm.XORL(t.bias.As32(), t.bias.As32())
		advance(t.left, lanewise.BlockSize-lanewise.Row)
		advance(t.right, lanewise.BlockSize)
		advance(t.c, -16*lanewise.Row)
	})
}

// multiply sums the integer products of a group.
func (t *productTile) multiply() {
	start := lanewise.HalvesAt
	if t.fused {
		start = lanewise.OffsetAt
	}
	for row := range productRows {
		for j := range t.vectors {
			asm.VPBROADCASTD(at(t.left, start+4*row), t.sum(row, j))
		}
	}
	const unrolled = 4 // all 16 steps in a row are a little slower
	repeat(clone(op.U32(lanewise.Depth/4)), unrolled, func() {
		t.steps(unrolled)
		advance(t.left, unrolled*lanewise.Row)
		advance(t.right, unrolled*lanewise.Row)
	})
	advance(t.left, -lanewise.ScaleAt)
	advance(t.right, -lanewise.ScaleAt)
}

// steps multiplies n rows of codes.
func (t *productTile) steps(n int) {
	for step := range n {
		for j := range t.vectors {
			asm.VMOVUPS(t.in(t.right, t.rightStep, j, step*lanewise.Row), t.operand(j))
		}
		for row := range productRows {
			asm.VPBROADCASTD(at(t.left, step*lanewise.Row+4*row), t.spare(0))
			for j := range t.vectors {
				if t.fused {
					asm.VPDPBUSD(t.spare(0), t.operand(j), t.sum(row, j))
					continue
				}
				asm.VPMADDUBSW(t.spare(0), t.operand(j), t.spare(1))
				asm.VPADDW(t.spare(1), t.sum(row, j), t.sum(row, j))
			}
		}
	}
}

// store scales the sums, and adds them to the bias in the first group and to c in the others.
func (t *productTile) store(first bool) {
	for j := range t.vectors {
		asm.VMOVUPS(t.in(t.right, t.rightStep, j, lanewise.ScaleAt), t.operand(j))
	}
	for row := range productRows {
		asm.VBROADCASTSS(at(t.left, lanewise.ScaleAt+4*row), t.spare(0))
		if first {
			asm.VBROADCASTSS(at(t.bias, 4*row), t.spare(1))
		}
		for j := range t.vectors {
			sum, out := t.sum(row, j), t.in(t.c, t.cStep, j, row*lanewise.Row)
			if !t.fused {
				asm.VPMADDWD(t.spare(3), sum, sum)
			}
			asm.VCVTDQ2PS(sum, sum)
			asm.VMULPS(t.spare(0), sum, sum)
			if first {
				asm.VFMADD213PS(t.spare(1), t.operand(j), sum)
			} else {
				asm.VFMADD213PS(out, t.operand(j), sum)
			}
			asm.VMOVUPS(sum, out)
		}
	}
}
