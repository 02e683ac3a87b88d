//go:build !purego

package kernel

import "testing"

func TestAVX2WhereVNNIWouldRun(t *testing.T) {
	if !fused {
		t.Skip("this processor has no VNNI, so the other tests cover AVX2")
	}
	fused = false
	defer func() { fused = true }()
	t.Run("bands", TestBandsMatchTheirTwins)
	t.Run("tiles", TestFourierEqualsDirectCorrelation)
	t.Run("sketches", TestSketchFiltersEqualDirectCorrelation)
}
