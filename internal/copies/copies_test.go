package copies

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hierdet/hdet/imaging"
)

func scene(seed uint64) *imaging.Image {
	rng, m := rand.New(rand.NewPCG(seed, 0)), imaging.New(12, 9, 3)
	for i := range m.Pix {
		m.Pix[i] = uint8(rng.IntN(200))
	}
	return imaging.Resize(m, 403, 301)
}

func TestFindTellsCopiesFromOtherPhotos(t *testing.T) {
	mirrored, visited, dark := scene(1), scene(1), imaging.New(90, 70, 1)
	for row := range slices.Chunk(mirrored.Pix, mirrored.Width) {
		slices.Reverse(row)
	}
	for c := range 3 {
		for i := range 8 * 8 {
			visited.Plane(c)[(100+i/8)*visited.Width+200+i%8] = 255
		}
	}
	dir := t.TempDir()
	var paths []string
	var want []Copy
	for _, c := range []struct {
		name    string
		picture *imaging.Image
		want    Copy
	}{
		{"first.jpg", scene(1), Copy{0, Original}},
		{"other.jpg", scene(2), Copy{1, Original}},
		{"equal.jpg", scene(2), Copy{1, Equal}},
		{"lossless.png", scene(1), Copy{0, Near}},
		{"stretched.jpg", imaging.Resize(scene(2), 160, 160), Copy{1, Near}},
		{"mirrored.jpg", mirrored, Copy{0, Mirrored}},
		{"same view with a small object.jpg", visited, Copy{6, Original}},
		{"blank.png", dark, Copy{7, Original}},
		{"blank.jpg", dark, Copy{8, Original}},
	} {
		paths, want = append(paths, filepath.Join(dir, c.name)), append(want, c.want)
		if err := c.picture.Save(paths[len(paths)-1]); err != nil {
			t.Fatal(err)
		}
	}
	paths, want = append(paths, filepath.Join(dir, "missing.jpg")), append(want, Copy{9, Original})
	if got, err := Find(t.Context(), paths, 2, nil); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
