package npyfile

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"codeberg.org/sbinet/npyio"

	"github.com/hierdet/hdet/internal/kernel"
)

func TestAnotherReaderGetsTheShapeAndValues(t *testing.T) {
	path, values := filepath.Join(t.TempDir(), "a.npy"), []float32{1, 2, 3, 4, 5, -6}
	for _, c := range []struct {
		shape []int
		write func() error
	}{
		{[]int{2, 3}, func() error {
			return Write(path, kernel.Matrix{Rows: 2, Cols: 3, Stride: 4, Data: []float32{1, 2, 3, 0, 4, 5, -6}})
		}},
		{[]int{3, 2}, func() error { return WriteRows(path, slices.Collect(slices.Chunk(values, 2))) }},
		{[]int{1, 3, 2}, func() error { return WriteGrid(path, values, 3, 2) }},
	} {
		if err := c.write(); err != nil {
			t.Fatal(err)
		}
		data, _ := os.ReadFile(path)
		r, err := npyio.NewReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		var got []float32
		if err := r.Read(&got); err != nil || !slices.Equal(got, values) || !slices.Equal(r.Header.Descr.Shape, c.shape) || len(data)%64 != 4*len(values) {
			t.Errorf("got %v of shape %v in %d bytes: %v", got, r.Header.Descr.Shape, len(data), err)
		}
	}
}
