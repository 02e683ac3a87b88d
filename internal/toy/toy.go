// Package toy makes small labelled sets, and handles stored files, for tests.
package toy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/npyfile"
)

// Must returns value, or panics with err.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check panics with err, unless it is nil.
func Check(err error) {
	if err != nil {
		panic(err)
	}
}

// Open reads a whole set.
func Open(dir string) *dataset.Examples {
	return Must(dataset.OpenExamples(context.Background(), dir, dataset.Options{}))
}

// Name is that of a class's folder or file.
func Name(class int) string { return fmt.Sprintf("c%02d", class) }

// Vectors returns n items of a class, of 12 numbers. The first 8 tell classes apart, and
// the others are loud noise that misleads plain distances.
func Vectors(class, n int, seed uint64) kernel.Matrix {
	x, noise := kernel.NewMatrix(n, 12), rand.New(rand.NewPCG(uint64(class), seed+1))
	for i := range n {
		mean := rand.New(rand.NewPCG(uint64(class), 0))
		for d := range x.Cols {
			if x.Row(i)[d] = float32(noise.NormFloat64()); d < 8 {
				x.Row(i)[d] += float32(4 * mean.NormFloat64())
			} else {
				x.Row(i)[d] *= 30
			}
		}
	}
	return x
}

// WriteVectors writes dir/NAME.npy for each class from first up to end.
func WriteVectors(dir string, first, end, n int, seed uint64) string {
	Check(os.MkdirAll(dir, 0o777))
	for c := first; c < end; c++ {
		Check(npyfile.Write(filepath.Join(dir, Name(c)+".npy"), Vectors(c, n, seed)))
	}
	return dir
}

// Glyph draws a class's four strokes in black on white, with a shaky hand.
func Glyph(class int, seed uint64) *imaging.Image {
	const side = 24
	shape, hand := rand.New(rand.NewPCG(uint64(class), 0)), rand.New(rand.NewPCG(uint64(class), seed+1))
	point := func() float64 { return 3 + (side-6)*shape.Float64() + 0.6*hand.NormFloat64() }
	m := imaging.New(side, side, 1)
	for i := range m.Pix {
		m.Pix[i] = 255
	}
	x, y := point(), point()
	for range 4 {
		toX, toY := point(), point()
		for i := range m.Pix {
			dx, dy := float64(i%side)-x, float64(i/side)-y
			along := min(max((dx*(toX-x)+dy*(toY-y))/((toX-x)*(toX-x)+(toY-y)*(toY-y)+1e-9), 0), 1)
			m.Pix[i] = min(m.Pix[i], uint8(255*min(max(math.Hypot(dx-along*(toX-x), dy-along*(toY-y))-0.5, 0), 1)))
		}
		x, y = toX, toY
	}
	return m
}

// WriteGlyphs writes dir/NAME/I.png for each class from first up to end.
func WriteGlyphs(dir string, first, end, n int, seed uint64) string {
	for c := first; c < end; c++ {
		for i := range n {
			folder := filepath.Join(dir, Name(c))
			Check(errors.Join(os.MkdirAll(folder, 0o777), Glyph(c, 1000*seed+uint64(i)).Save(filepath.Join(folder, fmt.Sprint(i, ".png")))))
		}
	}
	return dir
}
