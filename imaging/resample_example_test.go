package imaging_test

import (
	"fmt"

	"github.com/hierdet/hdet/imaging"
)

func ExampleResize() {
	m := &imaging.Image{Width: 2, Height: 1, Channels: 1, Pix: []uint8{0, 200}}
	fmt.Println(imaging.Resize(m, 4, 1).Pix)
	// Output: [0 50 150 200]
}

// A box may be fractional and may leave the image, whose edge is then repeated.
func ExampleResampler_Sample() {
	m := &imaging.Image{Width: 3, Height: 1, Channels: 1, Pix: []uint8{0, 100, 200}}
	var (
		resampler imaging.Resampler
		crop      imaging.Image
	)
	resampler.Sample(&crop, imaging.NewMipmap(m), imaging.Box{X: 0.5, W: 4, H: 1}, 4, 1)
	fmt.Println(crop.Pix)
	// Output: [50 150 200 200]
}
