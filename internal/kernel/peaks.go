package kernel

import "math/bits"

// Peaks appends to dst, in order, the index in src.Data of each element off the border
// that exceeds threshold and its eight neighbours. Of equal neighbours only the first
// can count, so a flat stretch has no peaks.
func Peaks(dst []int32, src Matrix, threshold float32) []int32 {
	src.check()
	for y := 1; y < src.Rows-1; y++ {
		for x := 1; x < src.Cols-1; x += 64 {
			at := y*src.Stride + x
			for mask := peakMask(src.Data[at-src.Stride-1:], src.Stride, min(64, src.Cols-1-x), threshold); mask != 0; mask &= mask - 1 {
				dst = append(dst, int32(at+bits.TrailingZeros64(mask)))
			}
		}
	}
	return dst
}

// peakMaskGo sets bit i, for i < n, if src[stride+1+i] is a peak.
func peakMaskGo(src []float32, stride, n int, threshold float32) (mask uint64) {
	above, row, below := src[:n+2], src[stride:][:n+2], src[2*stride:][:n+2]
	for i, v := range row[1 : n+1] {
		if v > threshold && v > row[i] && v >= row[i+2] && v > above[i] && v > above[i+1] && v > above[i+2] &&
			v >= below[i] && v >= below[i+1] && v >= below[i+2] {
			mask |= 1 << i
		}
	}
	return mask
}
