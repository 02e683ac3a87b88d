// Package stats holds the order statistics that the stages of training share.
package stats

import "slices"

// Quantile returns the value below which a share q of values lie. There must be one at least.
func Quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return sorted[min(int(q*float64(len(sorted))), len(sorted)-1)]
}

// Median is the quantile of one half.
func Median(values []float64) float64 { return Quantile(values, 0.5) }

// AtMost returns all of items if there are at most n, and else n evenly spaced ones.
func AtMost[T any](items []T, n int) []T {
	if len(items) <= n {
		return items
	}
	out := make([]T, n)
	for i := range out {
		out[i] = items[i*len(items)/n]
	}
	return out
}

// Clamp returns the number between low and high that is nearest to x.
func Clamp[T int | float32 | float64](x, low, high T) T { return min(max(x, low), high) }
