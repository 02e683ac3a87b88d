// Package lanewise describes the kernels of package strip once, for any instruction set. No
// operation crosses lanes, so every [Machine] gives the same bits whatever its width.
package lanewise

import (
	"fmt"
	"math"
	"strings"
)

// V numbers one of 16 vector registers.
type V int

// R numbers one of a routine's integer registers.
type R int

// Op is an operation on each 32-bit lane of two vectors, a and b.
type Op int

// The first are on floats. MulAdd, MulSub and Horner round once, and read the destination d.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Max
	Min
	MulAdd // d + a*b
	MulSub // d - a*b
	Horner // d*a + b
	AddInt
	SubInt
	And
	Xor
)

// Machine emits instructions. Offsets and steps count bytes.
type Machine interface {
	// Routine runs body for each vector's worth of a strip's 16 lanes. Each time, Param
	// gives the pointers to data with lanes moved on to those lanes.
	Routine(s Signature, body func())
	// Param loads a pointer or the start of a slice, and Len the length of a slice.
	Param(name string) R
	Len(name string) R
	// Repeat runs body while subtracting step leaves n positive, and at least once.
	Repeat(n R, step int, body func())
	Number(n int) R
	Advance(r R, step int)

	Load(d V, base R, offset int)
	Store(a V, base R, offset int)
	Broadcast(d V, base R, offset int)
	Splat(d V, word uint32)
	Move(d, a V)
	Do(op Op, d, a, b V)
	Sqrt(d, a V)
	ShiftLeft(d, a V, bits int)
}

// Layout of strip.Lanes and strip.Block.
const (
	Row       = 64
	Depth     = 64
	ScaleAt   = 16 * Row
	HalvesAt  = 17 * Row
	OffsetAt  = 18 * Row
	BlockSize = 19 * Row
)

// Signature is a routine's name, and its parameters in Go's syntax, each with its own type.
type Signature struct{ Name, Params string }

// Product is the routine that each instruction set writes in its own way.
var Product = Signature{"product", "c []Lanes, cStride int, left []Block, right []Block, rightStride int, strips int, bias *[Width]float32"}

// Param is a parameter and its place in the frame.
type Param struct {
	Name, Type string
	Offset     int
}

// Slice reports whether p takes three words.
func (p Param) Slice() bool { return strings.HasPrefix(p.Type, "[]") }

// HasLanes reports whether p points to data with a value for each lane.
func (p Param) HasLanes() bool { return !strings.HasSuffix(p.Type, "float32") && p.Type != "int" }

// List returns the parameters and the size of them all.
func (s Signature) List() (params []Param, size int) {
	for text := range strings.SplitSeq(s.Params, ", ") {
		name, kind, _ := strings.Cut(text, " ")
		p := Param{name, kind, size}
		params = append(params, p)
		if size += 8; p.Slice() {
			size += 16
		}
	}
	return params, size
}

// Find returns the parameter of that name.
func (s Signature) Find(name string) Param {
	params, _ := s.List()
	for _, p := range params {
		if p.Name == name {
			return p
		}
	}
	panic("no parameter " + name)
}

// Stub declares the routine, with a suffix on its name.
func (s Signature) Stub(suffix string) string {
	return fmt.Sprintf("\n//go:noescape\nfunc %s%s(%s)\n", s.Name, suffix, s.Params)
}

// writer adds conveniences to a Machine.
type writer struct{ Machine }

func (m writer) float(d V, v float32) { m.Splat(d, math.Float32bits(v)) }

// floats puts constants in the registers from first on.
func (m writer) floats(first V, values ...float32) {
	for i, v := range values {
		m.float(first+V(i), v)
	}
}

// rows runs body for n rows, a few at a time. It leaves the pointers where they were.
func (m writer) rows(n, atOnce int, body func(), pointers ...R) {
	m.Repeat(m.Number(n), atOnce, func() {
		body()
		for _, p := range pointers {
			m.Advance(p, atOnce*Row)
		}
	})
	for _, p := range pointers {
		m.Advance(p, -n*Row)
	}
}

// fold leaves (a op b) op (c op d) in the first of four registers.
func (m writer) fold(op Op, first V) {
	m.Do(op, first, first, first+1)
	m.Do(op, first+2, first+2, first+3)
	m.Do(op, first, first, first+2)
}

// cubic sets d to the polynomial in x whose coefficients, highest first, start at c.
func (m writer) cubic(d, x, c V) {
	m.Move(d, c)
	for i := range V(3) {
		m.Do(Horner, d, x, c+1+i)
	}
}

// Kernels emits every routine but the product.
func Kernels(machine Machine) {
	m := writer{machine}
	m.normalise()
	m.gelu()
	m.project()
	m.rotate()
	m.quantise()
	m.round()
	m.exponentiate()
	m.weigh()
}
