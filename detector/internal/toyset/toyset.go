// Package toyset makes small sets of photos for the tests of training's stages.
package toyset

import (
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/imaging"
)

// Run returns one that keeps no steps.
func Run() *job.Run { return job.New(2, 0, 1<<30, nil) }

// Hook returns a picture of a bright F on blotches, turned, and the F's box.
func Hook(rng *rand.Rand, degrees, zoom int) (*imaging.Image, imaging.Box) {
	blotches := imaging.New(9, 8, 1)
	for i := range blotches.Pix {
		blotches.Pix[i] = uint8(40 + rng.IntN(80))
	}
	m, left, top := imaging.Resize(blotches, 100, 88), 24+rng.IntN(16), 20+rng.IntN(12)
	for y := range 36 {
		for x := range 36 {
			if x < 8 || y < 8 || y/6 == 3 && x < 24 {
				m.Pix[(top+y)*m.Width+left+x] = 240
			}
		}
	}
	box := photos.NewRotation(m.Bounds(), degrees).Box(imaging.Box{X: float64(left), Y: float64(top), W: 36, H: 36})
	m = photos.TurnImage(m, degrees)
	return imaging.Resize(m, zoom*m.Width, zoom*m.Height), box.Scale(float64(zoom), float64(zoom))
}

// Hooks returns a set with a photo of one [Hook] at each angle.
func Hooks(t *testing.T, zoom int, angles ...int) *dataset.Dataset {
	t.Helper()
	rng, dir := rand.New(rand.NewPCG(5, 5)), t.TempDir()
	d := &dataset.Dataset{Name: "hooks", Classes: []string{"hook"}}
	for i, degrees := range angles {
		m, box := Hook(rng, degrees, zoom)
		item := dataset.Item{Name: strconv.Itoa(i), Path: filepath.Join(dir, strconv.Itoa(i)+".png"), Objects: []dataset.Object{{Box: box}}}
		if err := m.Save(item.Path); err != nil {
			t.Fatal(err)
		}
		d.Items = append(d.Items, item)
	}
	return d
}
