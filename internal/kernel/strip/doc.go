// Package strip holds the kernels of an 8-bit transformer.
//
// # Layout
//
// A strip is 16 tokens side by side, one in each lane of a vector: a row of [Lanes] holds one
// channel of them all. Sums over channels, and a softmax over keys, then never cross lanes. So
// every instruction set does the same operations in the same order, and all kernels match
// their twins in plain Go bit for bit.
//
// # Products
//
// A [Block] holds a [Group] of 64 rows as bytes, with a scale for each lane. [Product] takes
//
//	c[i][t] = bias[i] + sum over groups g of  left[g].scale[i] right[g].scale[t] sum over k of  L[g][k][i] R[g][k][t]
//
// where i is a lane of the left operand (an output channel, or a key) and t a lane of the right (a token).
//
// Processors without a dot product of bytes multiply pairs of them into 16 bits, and lose a third
// of their time widening those. Here the scales make widening needless within a group. Rows 4j and
// 4j+1 form one half of a group, and rows 4j+2 and 4j+3 the other. The codes of a half have a length
// of at most 211 on the left and 150 on the right, plus sqrt(32)/2 from rounding, so by Cauchy and
// Schwarz their dot product fits in 16 bits whatever the input. Left codes lie within ±127. Right
// codes lie within ±63 and are stored plus 64, or lie in [0, 127] for a softmax's weights, so no pair
// saturates. The sums may wrap on the way; they start from minus the offset's share, and end exact.
//
// An outlier would take a group's whole range, so both operands first go through [Rotate], an
// orthogonal map that spreads it over the group and leaves the product as it was.
//
// Kernels allocate nothing, and panic if the sizes of their arguments disagree.
package strip

//go:generate go run -C ../gen . -out ../strip/avx_amd64.s -pkg strip strip
//go:generate go run -C ../gen ./neon strip
