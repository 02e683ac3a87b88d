package features_test

import (
	"fmt"
	"log"
	"slices"

	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
)

// edge returns a picture that is dark on the left and bright on the right.
func edge() *imaging.Mipmap {
	m := imaging.New(96, 64, 1)
	for i := range m.Pix {
		m.Pix[i] = uint8(i % 96 / 48 * 200)
	}
	return imaging.NewMipmap(m)
}

func ExampleExtractor_Region() {
	extractor := features.NewExtractor(features.Spec{Cell: 8})
	var cells features.ByteMap
	// Four cells: on the edge, beside it, far from it, and outside the picture.
	extractor.Region(&cells, edge(), imaging.Box{X: 38, Y: 16, W: 80, H: 20}, 4, 1)
	for cell := range slices.Chunk(cells.Data, cells.Channels) {
		fmt.Println("brighter to the right:", cell[0], "outside:", cell[31])
	}
	// Output:
	// brighter to the right: 102 outside: 0
	// brighter to the right: 58 outside: 0
	// brighter to the right: 0 outside: 0
	// brighter to the right: 0 outside: 255
}

func ExampleWhitener_Template() {
	spec, picture := features.Spec{Cell: 4}, edge()
	extractor, background := features.NewExtractor(spec), features.NewBackground(spec.Channels(), 2)
	var cells features.ByteMap
	extractor.Region(&cells, picture, picture.Image().Bounds(), 24, 16)
	background.Add(&cells)
	whitener, err := background.Whitener(3, 3, 0.01)
	if err != nil {
		log.Fatal(err)
	}

	window := func(x float64) (values []float32) {
		extractor.Region(&cells, picture, imaging.Centred(x, 32, 12, 12), 3, 3)
		for _, v := range cells.Data {
			values = append(values, float32(v)/features.ByteScale)
		}
		return values
	}
	template := whitener.Template(window(48))
	var best, bestScore float32
	for x := 8.0; x < 90; x += 4 {
		var score float32
		for i, v := range window(x) {
			score += template[i] * v
		}
		if score > bestScore {
			best, bestScore = float32(x), score
		}
	}
	fmt.Println("the edge is at x =", best)
	// Output: the edge is at x = 48
}
