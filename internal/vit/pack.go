package vit

import (
	"math"
	"slices"

	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/kernel/strip"
)

// layer is a linear layer in 8 bits, with the affine map before it and the scale after it folded in.
type layer struct {
	// weights has, for each 16 outputs, a block for each group of inputs.
	weights []strip.Block
	bias    []float32
	// gains are for the rotation of the input.
	gains []float32
}

type packedBlock struct{ qkv, output, up, down layer }

func packBlock(b block) packedBlock {
	// The keys' bias moves all of a query's scores alike, so the softmax ignores it, but it would use up their range.
	c := len(b.scale1)
	clear(b.qkv.bias[c : 2*c])
	return packedBlock{
		qkv: pack(b.qkv, b.norm1, nil), output: pack(b.output, affine{}, b.scale1),
		up: pack(b.up, b.norm2, nil), down: pack(b.down, affine{}, b.scale2),
	}
}

// finite reports whether the weights were, since each has a part in a gain or a bias.
func (b *packedBlock) finite() bool {
	return !slices.ContainsFunc([]layer{b.qkv, b.output, b.up, b.down}, func(l layer) bool { return !finite(l.gains) || !finite(l.bias) })
}

// sign is an arbitrary fixed pattern. Without it, the rotation would gather a group's mean in one row.
func sign(k int) float32 { return 1 - 2*float32(uint64(0x9e3779b97f4a7c15)>>(k%64)&1) }

func ones(n int) []float32 { return slices.Repeat([]float32{1}, n) }

// pack quantises after * d(before(x)). Either may be empty.
//
// Each input is multiplied by the root of the length of its column of weights, and the column
// divided by it, so that neither operand has all of the unevenness (Xiao et al., SmoothQuant, 2023).
func pack(d dense, before affine, after []float32) layer {
	outputs := len(d.bias)
	inputs := len(d.weights) / outputs
	if before.gain == nil {
		before = affine{ones(inputs), make([]float32, inputs)}
	}
	if after == nil {
		after = ones(outputs)
	}
	groups, w := inputs/strip.Depth, matrix(d.weights, outputs, inputs)
	l := layer{make([]strip.Block, outputs/strip.Width*groups), make([]float32, outputs), make([]float32, inputs)}
	squares := make([]float32, inputs)
	for i := 0; i < outputs; i += 2 {
		a, b := foldRows(squares, w.Row(i), w.Row(i+1), before.bias, after[i], after[i+1])
		l.bias[i], l.bias[i+1] = (d.bias[i]+a)*after[i], (d.bias[i+1]+b)*after[i+1]
	}
	gains := make([]float32, inputs)
	for k, gain := range before.gain {
		if share := float32(math.Sqrt(math.Abs(float64(gain)) * math.Sqrt(float64(squares[k])))); share != 0 {
			l.gains[k], gains[k] = sign(k)*share/8, sign(k)*gain/share/8
		}
	}
	x := new(strip.Group)
	for at := range l.weights {
		i, k := at/groups*strip.Width, at%groups*strip.Depth
		kernel.Transpose(strip.Matrix(x[:]), w.Slice(i, i+strip.Width, k, k+strip.Depth))
		strip.Rotate(x, x, (*[strip.Depth]float32)(gains[k:]))
		l.weights[at].SetLeft(x)
		l.weights[at].Scale((*strip.Lanes)(after[i:]))
	}
	return l
}

// foldRows adds the squares of two scaled rows to squares, and returns the rows' dot products with x.
func foldRows(squares, a, b, x []float32, scaleA, scaleB float32) (dotA, dotB float32) {
	a, b, x = a[:len(squares)], b[:len(squares)], x[:len(squares)]
	for k := range squares {
		u, v := a[k]*scaleA, b[k]*scaleB
		squares[k] += float32(u*u) + float32(v*v)
		dotA, dotB = dotA+float32(a[k]*x[k]), dotB+float32(b[k]*x[k])
	}
	return dotA, dotB
}

// packPatches reorders the patches' weights. They stay in float32: a patch's mean colour
// would leave few levels for its texture.
func packPatches(d dense) []float32 {
	const rows = strip.ProjectRows
	packed := make([]float32, len(d.weights))
	for at := 0; at < len(packed); at += rows * patchValues {
		kernel.Transpose(matrix(packed[at:], patchValues, rows), matrix(d.weights[at:], rows, patchValues))
	}
	return packed
}
