// Command gen writes the amd64 assembly of package kernel, or with the last argument
// pointwise or strip that of a package below it: AVX2 and FMA, and for products and the integer
// scans also AVX-512. Run it through go generate in those packages. Each routine computes
// what its twin there does, and relies on the checks that the twin's callers make.
//
// Operands are in Go's order: the sources reversed, then the destination. Strides
// in signatures count elements, not bytes.
package main

import (
	"fmt"
	"math"
	"os"

	asm "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

type (
	scalar = reg.GPVirtual
	vector = reg.VecVirtual
)

func main() {
	asm.ConstraintExpr("!purego")
	defer asm.Generate()
	switch os.Args[len(os.Args)-1] {
	case "pointwise":
		pointwiseKernels()
		return
	case "strip":
		stripKernels()
		return
	}
	vectorKernels()
	matrixKernels()
	bankKernels()
	resampleKernels()
	hogKernels()
	colourKernels()
	fourierKernels()
	spread()
	sketchKernels()
}

// function emits a routine whose name ends in AVX2.
func function(name, signature string, body func()) { routine(name+"AVX2", signature, body) }

func routine(name, signature string, body func()) {
	asm.TEXT(name, asm.NOSPLIT, "func"+signature)
	asm.Pragma("noescape")
	labels = 0
	body()
	asm.VZEROUPPER()
	asm.RET()
}

var labels int

func label(name string) op.LabelRef {
	labels++
	return op.LabelRef(fmt.Sprint(name, labels))
}

func place(l op.LabelRef) { asm.Label(string(l)) }

// param loads an integer or pointer parameter.
func param(name string) scalar {
	r := asm.GP64()
	asm.Load(asm.Param(name), r)
	return r
}

// scaled loads an integer parameter times size.
func scaled(name string, size uint32) scalar {
	r := param(name)
	asm.IMUL3Q(op.U32(size), r, r)
	return r
}

// floatParam loads a float32 parameter into every lane.
func floatParam(name string) vector {
	v := asm.YMM()
	asm.VBROADCASTSS(paramAddress(name), v)
	return v
}

// paramAddress returns where a parameter lies, for use when registers are scarce.
func paramAddress(name string) op.Mem {
	basic, err := asm.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return basic.Addr
}

func at(base scalar, offset int) op.Mem { return op.Mem{Base: base, Disp: offset} }

func indexed(base, index scalar, scale uint8, offset int) op.Mem {
	return op.Mem{Base: base, Index: index, Scale: scale, Disp: offset}
}

func clone(from op.Op) scalar {
	r := asm.GP64()
	asm.MOVQ(from, r)
	return r
}

func address(m op.Mem) scalar {
	r := asm.GP64()
	asm.LEAQ(m, r)
	return r
}

func counter() scalar {
	r := asm.GP64()
	asm.XORL(r.As32(), r.As32())
	return r
}

func advance(r op.Op, n int) { asm.ADDQ(op.I32(n), r) }

func load(m op.Mem) vector {
	v := asm.YMM()
	asm.VMOVUPS(m, v)
	return v
}

// apply emits an instruction whose destination is a new register.
func apply(instruction func(...op.Op), sources ...op.Op) vector {
	v := asm.YMM()
	instruction(append(sources, v)...)
	return v
}

// apply3 is apply for the instructions that avo gives exactly three operands.
func apply3(instruction func(a, b, c op.Op), a, b op.Op) vector {
	v := asm.YMM()
	instruction(a, b, v)
	return v
}

func zeros(n int) []vector {
	vs := make([]vector, n)
	for i := range vs {
		vs[i] = asm.YMM()
		asm.VXORPS(vs[i], vs[i], vs[i])
	}
	return vs
}

var tables = map[string]op.Mem{}

// table returns read-only data, emitted once for each name.
func table(name string, words ...uint32) op.Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = asm.GLOBL(name, asm.RODATA|asm.NOPTR)
		for i := 0; i < len(words); i += 2 {
			asm.DATA(4*i, op.U64(uint64(words[i])|uint64(words[i+1])<<32))
		}
	}
	return tables[name]
}

// splat returns a vector of eight equal words.
func splat(w uint32) op.Mem {
	return table(fmt.Sprintf("splat%08x", w), w, w, w, w, w, w, w, w)
}

func splatFloat(v float32) op.Mem { return splat(math.Float32bits(v)) }

func splatPair(low, high int16) op.Mem { return splat(uint32(uint16(low)) | uint32(uint16(high))<<16) }

func splatShort(v int16) op.Mem { return splatPair(v, v) }

// repeat emits body, to be run while subtracting step leaves n positive, and at least once.
func repeat(n op.Op, step int, body func()) {
	top := label("repeat")
	place(top)
	body()
	asm.SUBQ(op.I32(step), n)
	asm.JG(top)
}

// whileRoom emits body, to be run while i+step <= n, adding step to i each time.
func whileRoom(i, n scalar, step int, body func()) {
	top, test := label("loop"), label("test")
	last := address(at(n, -step))
	asm.JMP(test)
	place(top)
	body()
	advance(i, step)
	place(test)
	asm.CMPQ(i, last)
	asm.JLE(top)
}

// cover emits body, to be run for tiles [i, i+step) that cover [0, n), where
// n >= step. The last tile is moved back to end at n.
func cover(n op.Op, step int, body func(i scalar)) {
	top, done := label("cover"), label("covered")
	i, last := counter(), clone(n)
	advance(last, -step)
	place(top)
	body(i)
	asm.CMPQ(i, last)
	asm.JGE(done)
	advance(i, step)
	asm.CMPQ(i, last)
	asm.CMOVQGT(last, i)
	asm.JMP(top)
	place(done)
}

// choose emits body for each of the cases, and runs the one that value equals, or
// else the last.
func choose(value op.Op, cases []int, body func(c int)) {
	done := label("chosen")
	for _, c := range cases[:len(cases)-1] {
		next := label("case")
		asm.CMPQ(value, op.I32(c))
		asm.JNE(next)
		body(c)
		asm.JMP(done)
		place(next)
	}
	body(cases[len(cases)-1])
	place(done)
}

// sumFour returns the horizontal sums of four vectors, which it spoils, in the low
// half of the first.
func sumFour(v []vector, add func(...op.Op)) reg.Register {
	fold := func(a, b vector) {
		odd := apply(asm.VSHUFPS, op.U8(0xdd), b, a)
		asm.VSHUFPS(op.U8(0x88), b, a, a)
		add(odd, a, a)
	}
	fold(v[0], v[1])
	fold(v[2], v[3])
	fold(v[0], v[2])
	high := asm.XMM()
	asm.VEXTRACTF128(op.U8(1), v[0], high)
	add(high, v[0].AsX(), v[0].AsX())
	return v[0].AsX()
}

// multiples addresses base plus 0 to 7 times a stride in bytes.
type multiples struct{ one, three, five, seven scalar }

func newMultiples(stride scalar, n int) multiples {
	m := multiples{one: stride}
	if n > 3 {
		m.three = address(indexed(stride, stride, 2, 0))
	}
	if n > 5 {
		m.five = address(indexed(stride, stride, 4, 0))
	}
	if n > 7 {
		m.seven = address(indexed(stride, m.three, 2, 0))
	}
	return m
}

func (m multiples) at(base scalar, k, offset int) op.Mem {
	if k == 0 {
		return at(base, offset)
	}
	index := [...]scalar{1: m.one, m.one, m.three, m.one, m.five, m.three, m.seven}[k]
	return indexed(base, index, uint8(k&-k), offset)
}
