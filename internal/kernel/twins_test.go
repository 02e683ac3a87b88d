package kernel

import (
	"slices"
	"testing"
)

func TestProductTilesMatchTheirTwins(t *testing.T) {
	r := seeded()
	for depth := 1; depth < 20; depth++ {
		rows := 1 + depth%tileRows
		a, panel, got := floats(t, r, rows*depth), floats(t, r, depth*tileCols), floats(t, r, rows*tileCols)
		want := slices.Clone(got)
		outerTile(got, tileCols, rows, 0.5, a, depth, 1, panel)
		outerTileGo(want, tileCols, rows, 0.5, a, depth, 1, panel)
		checkClose(t, "outerTile", got, want, 1e-4)

		var sums, twin [dotRows * dotCols]float32
		left, right := [dotRows]int{0, 1, 2}, [dotCols]int{3, 4, 5, 6}
		innerTile(&sums, panel, &left, panel, &right, 9*depth)
		innerTileGo(&twin, panel, &left, panel, &right, 9*depth)
		checkClose(t, "innerTile", sums[:], twin[:], 1e-3)
	}
}

func TestTransformsMatchTheirTwins(t *testing.T) {
	r := seeded()
	for _, n := range []int{TileStep, TileSide} {
		var got plane
		for i := range TileSide * TileSide {
			got[i/TileSide][i%TileSide] = point{[Octet]float32(floats(t, r, Octet)), [Octet]float32(floats(t, r, Octet))}
		}
		want, width := got, n*Octet
		fftColumns(&got, n, new(line))
		fftColumnsGo(&want, n, new(line))
		out, twin := floats(t, r, 2*n*width), floats(t, r, 2*n*width)
		fftRows(out, width, out[n*width:], width, &got, n, new(line))
		fftRowsGo(twin, width, twin[n*width:], width, &want, n, new(line))
		checkClose(t, "the transform", out, twin, 1e-3)
	}
}

func TestSpreadAndProjectMatchTheirTwins(t *testing.T) {
	r := seeded()
	var gains Gains
	for m := range gains {
		gains[m] = [Octet]float32(floats(t, r, Octet))
	}
	var weights [SketchChannels][BlockChannels]float32
	for k := range weights {
		weights[k] = [BlockChannels]float32(floats(t, r, BlockChannels))
	}
	projection := NewProjection(&weights, [SketchChannels]uint8{})
	for n := 1; n < 12; n++ {
		src, got, want := floats(t, r, (2+Moves)*n*Octet), NewMatrix(2, n*Octet), NewMatrix(2, n*Octet)
		spread(got, src, 2*n*Octet, Octet, n*Octet, &gains)
		spreadGo(want, src, 2*n*Octet, Octet, n*Octet, &gains)
		checkClose(t, "spread", got.Data, want.Data, 0)

		cells, sketch, twin := bytes(t, r, n*BlockChannels), bytes(t, r, n*SketchChannels), bytes(t, r, n*SketchChannels)
		project(sketch, n*quad, cells, projection)
		if projectGo(twin, n*quad, cells, projection); !slices.Equal(sketch, twin) {
			t.Errorf("project of %d cells: got %v, want %v", n, sketch, twin)
		}
	}
}
