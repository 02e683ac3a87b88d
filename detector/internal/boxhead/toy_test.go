package boxhead

import (
	"context"
	"math/rand/v2"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
)

const toyChannels = 8

// toyPhoto has one object. Each cell tells how much of each of its quarters that covers.
func toyPhoto(seed int) Photo {
	rng := rand.New(rand.NewPCG(uint64(seed), 7))
	g := backbone.Grid{Rows: 7, Cols: 9}
	region := imaging.Box{X: 100, Y: 50, W: 180, H: 70}
	object := imaging.Box{X: 100 + 80*rng.Float64(), Y: 50 + 30*rng.Float64(), W: 40 + 60*rng.Float64(), H: 20 + 20*rng.Float64()}
	cells := &backbone.Cells{Grid: g, Channels: toyChannels}
	for d := range cells.Depth {
		for i := range g.Rows * g.Cols {
			quarter := imaging.Box{X: 100 + float64(i%g.Cols*20+d%2*10), Y: 50 + float64(i/g.Cols*10+d/2*5), W: 10, H: 5}
			for c := range toyChannels {
				cells.Depth[d] = append(cells.Depth[d], int8(quarter.Intersect(object).Area()*float64(c%2)+4*rng.NormFloat64()))
			}
		}
	}
	return Photo{Cells: cells, Region: region, Boxes: []imaging.Box{object}}
}

func toyPhotos(n int) Photos {
	return Photos{n, func(_ context.Context, _, i int) (Photo, error) { return toyPhoto(i), nil }}
}
