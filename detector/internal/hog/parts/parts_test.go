package parts

import (
	"slices"
	"testing"
)

func TestPartsCoverTheStrongestCellsFirst(t *testing.T) {
	const side = 10
	energy, parts := make([]float64, side*side), tuning.parts
	energy[2*side+7], energy[7*side+2], parts.Count = 2, 1, 2
	covers := func(anchor [2]int, x, y int) bool { // a cell of the crop is two of the parts' grid
		return anchor[0] <= 2*x && 2*x+2 <= anchor[0]+parts.Side && anchor[1] <= 2*y && 2*y+2 <= anchor[1]+parts.Side
	}
	if got := anchors(energy, side, parts); !covers(got[0], 7, 2) || !covers(got[1], 2, 7) {
		t.Errorf("got %v", got)
	}
}

func TestPartsNeedManyLargeBoxes(t *testing.T) {
	if few, small, both := Usual([]float64{200}), Usual(slices.Repeat([]float64{20}, 200)), Usual(slices.Repeat([]float64{200}, 200)); few+small != 0 || both != 8 {
		t.Errorf("got %d, %d and %d parts", few, small, both)
	}
}
