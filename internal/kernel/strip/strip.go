package strip

import (
	"unsafe"

	"github.com/hierdet/hdet/internal/kernel"
)

const (
	// Width is the number of lanes of a strip.
	Width = 16
	// Depth is the number of rows of a group.
	Depth = 64
	// Most is the number of strips that one product takes.
	Most = 4
	// ProjectRows is the number of rows that [Project] makes.
	ProjectRows = 8
)

type (
	// Lanes is one row of a strip.
	Lanes [Width]float32
	// Group is the rows that share a scale.
	Group = [Depth]Lanes
	// Quads is four rows as bytes, the four of each lane together.
	Quads [Width][4]int8
)

// Block is a quantised group. The generators know its layout.
type Block struct {
	codes [Depth / 4]Quads
	scale Lanes
	// In a left operand, what the right one's offset adds to a product, negated: for each
	// half modulo 2^16, and in all.
	halves [Width][2]int16
	offset [Width]int32
}

// Tally is what a softmax remembers of a group: its highest score, and the sum of its
// powers relative to that.
type Tally struct{ highest, sum Lanes }

// Matrix views rows as a matrix with a column for each lane.
func Matrix(rows []Lanes) kernel.Matrix {
	return kernel.Matrix{Rows: len(rows), Cols: Width, Stride: Width, Data: unsafe.Slice(&rows[0][0], len(rows)*Width)}
}

func require(ok bool) {
	if !ok {
		panic("strip: sizes disagree")
	}
}

// Norm is a LayerNorm without its affine map.
type Norm struct {
	rows  int
	terms [2]float32
}

// NewNorm returns the norm of a number of rows, which is a multiple of 4.
func NewNorm(rows int, epsilon float32) *Norm {
	require(rows > 0 && rows%4 == 0)
	return &Norm{rows, [2]float32{1 / float32(rows), epsilon}}
}

// Apply gives each lane of dst a mean of 0 and a variance of 1. dst may be src.
func (n *Norm) Apply(dst, src []Lanes) { active.normalise(dst[:n.rows], src[:n.rows], &n.terms) }

// GELU replaces x by x Phi(x), to within 0.0002.
func GELU(x *Group) { active.gelu(x) }

// Project adds weights[k*ProjectRows+i] times x[k] to dst[i], for every k, in float32.
func Project(dst *[ProjectRows]Lanes, weights []float32, x []Lanes) {
	require(len(x) > 0 && len(weights) == ProjectRows*len(x))
	active.project(dst, weights, x)
}

// Rotate multiplies each row by its gain, and then the group by Hadamard's matrix of ±1, which
// lengthens each lane 8 times. dst may be src.
func Rotate(dst, src *Group, gain *[Depth]float32) { active.rotate(dst, src, gain) }

// SetLeft makes b a left operand for blocks made by [Block.SetRight].
func (b *Block) SetLeft(x *Group) { active.quantiseLeft(b, x) }

// SetRight makes b a right operand.
func (b *Block) SetRight(x *Group) { active.quantiseRight(b, x) }

// SetValues makes b a left operand for blocks made by [Block.SetPowers].
func (b *Block) SetValues(x *Group) {
	b.SetLeft(x)
	clear(b.halves[:])
	clear(b.offset[:])
}

// SetPowers makes b a right operand that holds 2^x, relative to the highest of each lane.
// It spoils x. [Weigh] finishes the softmax.
func (b *Block) SetPowers(x *Group, tally *Tally) { active.exponentiate(b, tally, x) }

// Weigh scales blocks of powers so that each lane sums to 1 over them all. It spoils the tallies.
func Weigh(blocks []Block, tallies []Tally) {
	require(len(blocks) > 0 && len(blocks) == len(tallies))
	active.weigh(blocks, tallies)
}

// Scale multiplies each lane of b by its factor.
func (b *Block) Scale(factors *Lanes) {
	for i, f := range factors {
		b.scale[i] *= f
	}
}

// Round sets dst to x times *scale, rounded and clamped to ±127. x has a multiple of 8 rows.
func Round(dst []Quads, x []Lanes, scale *float32) {
	require(len(x) > 0 && len(x)%8 == 0 && len(dst) == len(x)/4)
	active.round(dst, x, scale)
}

// Product sets the first 16 rows of each of up to [Most] strips of c, as the package's comment
// says. Strip s starts at c[s*cStride], and its len(left) groups at right[s*rightStride].
func Product(c []Lanes, cStride int, left, right []Block, rightStride, strips int, bias *[Width]float32) {
	require(strips > 0 && strips <= Most && len(left) > 0 && cStride >= Width && rightStride >= 0 && bias != nil &&
		len(c) >= (strips-1)*cStride+Width && len(right) >= (strips-1)*rightStride+len(left))
	active.product(c, cStride, left, right, rightStride, strips, bias)
}

// routines are the kernels for one instruction set.
type routines struct {
	name                        string
	normalise                   func(dst, src []Lanes, terms *[2]float32)
	gelu                        func(x *Group)
	project                     func(dst *[ProjectRows]Lanes, weights []float32, x []Lanes)
	rotate                      func(dst, src *Group, gain *[Depth]float32)
	quantiseLeft, quantiseRight func(dst *Block, x *Group)
	round                       func(dst []Quads, x []Lanes, scale *float32)
	exponentiate                func(dst *Block, tally *Tally, x *Group)
	weigh                       func(blocks []Block, tallies []Tally)
	product                     func(c []Lanes, cStride int, left, right []Block, rightStride, strips int, bias *[Width]float32)
}

// active is the fastest set that this processor runs.
var active = append(accelerated(), twins)[0]

// InstructionSet names the kernels in use.
func InstructionSet() string { return active.name }
