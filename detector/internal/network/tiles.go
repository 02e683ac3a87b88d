package network

import (
	"math"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

// Tiles returns what the network is shown of a photo that is divided into so many cells. The
// first is the whole photo. If there are more, they cover it at the full resolution.
func Tiles(width, height, cells int) []backbone.View {
	whole := imaging.Box{W: float64(width), H: float64(height)}
	if cells <= tuning.mostWhole {
		return []backbone.View{{Grid: backbone.GridFor(width, height, cells), Box: whole}}
	}
	tiles, grid := Tiles(width, height, tuning.overviewCells), backbone.GridFor(width, height, cells)
	lefts, cols := spans(grid.Cols)
	tops, rows := spans(grid.Rows)
	for _, top := range tops {
		for _, left := range lefts {
			box := imaging.Box{X: float64(left), Y: float64(top), W: float64(cols), H: float64(rows)}
			tiles = append(tiles, backbone.View{Grid: backbone.Grid{Rows: rows, Cols: cols}, Box: box.Scale(whole.W/float64(grid.Cols), whole.H/float64(grid.Rows))})
		}
	}
	return tiles
}

// spans covers n cells with the fewest overlapping spans of one length.
func spans(n int) (starts []int, length int) {
	overlap, stride := tuning.tileOverlap, tuning.tileSide-tuning.tileOverlap
	count := max((n-overlap+stride-1)/stride, 1)
	length = min((n+(count-1)*overlap+count-1)/count, n)
	for i := range count {
		starts = append(starts, i*(n-length)/max(count-1, 1))
	}
	return starts, length
}

// clearance returns how far a box lies from a tile's edges, in cells, leaving out those that are the photo's.
func clearance(tile backbone.View, photo, box imaging.Box) float64 {
	least, t := math.Inf(1), tile.Box
	across, down := float64(tile.Cols)/t.W, float64(tile.Rows)/t.H
	for _, edge := range [4][2]float64{
		{across * t.X, across * (box.X - t.X)}, {across * (photo.W - t.X - t.W), across * (t.X + t.W - box.X - box.W)},
		{down * t.Y, down * (box.Y - t.Y)}, {down * (photo.H - t.Y - t.H), down * (t.Y + t.H - box.Y - box.H)},
	} {
		if edge[0] > 0.5 {
			least = min(least, edge[1])
		}
	}
	return least
}

// Home returns the tile in which a box is best seen: the one that holds it with the most room
// to spare, or else the whole photo.
func Home(tiles []backbone.View, box imaging.Box) int {
	best, most := 0, tuning.edgeCells
	for i := 1; i < len(tiles); i++ {
		if room := clearance(tiles[i], tiles[0].Box, box); room > most {
			best, most = i, room
		}
	}
	return best
}

// Finds reports whether a box is one that a tile should find. A tile finds all that it
// holds, and the whole photo those that the tiles' overlap might not.
func Finds(tiles []backbone.View, tile int, box imaging.Box) bool {
	if tile > 0 {
		return clearance(tiles[tile], tiles[0].Box, box) > tuning.edgeCells
	}
	if len(tiles) == 1 {
		return true
	}
	fine := tiles[1]
	return max(box.W*float64(fine.Cols)/fine.Box.W, box.H*float64(fine.Rows)/fine.Box.H) > float64(tuning.tileOverlap)-4*tuning.edgeCells
}
