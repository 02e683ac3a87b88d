package tensors

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/linear"
)

func TestArraysComeBackOnlyInTheirShapes(t *testing.T) {
	path, cube, counts := filepath.Join(t.TempDir(), "f.hdet"), []float32{1, 2, 3, 4, 5, 6}, []uint64{1, 1 << 63}
	rounded := linear.Round(linear.FromList([][]float32{{1, -2, 3}, {0, 40, 5}}, 3), 127)
	w := NewWriter("test", 1, struct{}{})
	w.Array("cube", cube, 1, 2, 3)
	w.Rounded("rounded", rounded)
	w.Uint64s("counts", counts)
	if err := w.Save(path); err != nil {
		t.Fatal(err)
	}
	open := func() *Reader {
		r, err := Open(path, "test", 1, &struct{}{})
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	if r := open(); !slices.Equal(r.Array("cube", 1, Any, 3), cube) || !slices.Equal(r.Uint64s("counts", Any), counts) ||
		!reflect.DeepEqual(r.Rounded("rounded", Any, 3), rounded) {
		t.Errorf("an array changed: %v", r.Err())
	}
	for name, read := range map[string]func(*Reader){
		"cube":    func(r *Reader) { r.Array("cube", 2, 3) },
		"counts":  func(r *Reader) { r.Uint64s("counts", 3) },
		"rounded": func(r *Reader) { r.Rounded("rounded", 3, 2) },
		"absent":  func(r *Reader) { r.Rounded("absent", Any, Any) },
	} {
		r := open()
		if read(r); r.Err() == nil || !strings.Contains(r.Err().Error(), name) {
			t.Errorf("%s in the wrong shape: %v", name, r.Err())
		}
	}
}
