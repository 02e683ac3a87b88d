package dataset_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/items/toywalk"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/toy"
)

func TestAPathMayNameARowOrASpan(t *testing.T) {
	rows, walk := filepath.Join(t.TempDir(), "rows.npy"), filepath.Join(t.TempDir(), "walk.bvh")
	toy.Check(npyfile.WriteRows(rows, [][]float32{{1, 2}, {3, 4}, {5, 6}}))
	toy.Check(os.WriteFile(walk, []byte(toywalk.BVH(0, 3)), 0o666))
	found, _, err := dataset.FindExamples(t.Context(), rows+"#1", walk+"#1-2")
	for _, pair := range [][]dataset.Example{toy.Must(found, err), {{Path: rows + "#1"}, {Path: walk + "#1-2"}}} {
		if v := toy.Must(pair[0].Vector()); !slices.Equal(v, []float32{3, 4}) || pair[0].IsClip() || pair[0].IsPicture() || pair[0].Where() != rows+"#1" {
			t.Errorf("%s is %v", pair[0].Where(), v)
		}
		if c := toy.Must(pair[1].Clip()); c.Frames() != 30 || !pair[1].IsClip() || pair[1].Where() != walk+"#1-2" {
			t.Errorf("%s has %d frames", pair[1].Where(), c.Frames())
		}
	}
	if _, err := (&dataset.Example{Path: rows + "#3"}).Vector(); err == nil || err.Error() != rows+"#3: the file has no such row" {
		t.Error(err)
	}
}
