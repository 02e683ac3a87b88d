package toy

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/internal/modelfile"
)

// Stored returns the path of a file in the repository's testdata, which tests never
// replace. If it is missing and HDET_STORE is set, save writes it.
func Stored(name string, save func(path string) error) string {
	dir := Must(os.Getwd())
	for !isFile(filepath.Join(dir, "go.mod")) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	path := filepath.Join(dir, "testdata", name)
	if !isFile(path) && os.Getenv("HDET_STORE") != "" {
		Check(save(path))
	}
	return path
}

func isFile(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// ExpectDamageNoticed cuts each tensor of a stored file short in turn, under a sound
// checksum, and expects load to refuse the file by name.
func ExpectDamageNoticed(t *testing.T, stored string, load func(path string) error) {
	t.Helper()
	whole, path := Must(modelfile.Read(stored)), filepath.Join(t.TempDir(), "damaged.hdet")
	try := func(name string, f *modelfile.File) {
		Check(os.WriteFile(path, Must(modelfile.Encode(f)), 0o666))
		if err := load(path); err == nil || !strings.HasPrefix(err.Error(), path) {
			t.Errorf("with %s cut short: %v", name, err)
		}
	}
	for name := range whole.Floats {
		f := *whole
		f.Floats = cut(whole.Floats, name)
		try(name, &f)
	}
	for name := range whole.Bytes {
		f := *whole
		f.Bytes = cut(whole.Bytes, name)
		try(name, &f)
	}
}

func cut[T float32 | uint8](all map[string]modelfile.Tensor[T], name string) map[string]modelfile.Tensor[T] {
	all, t := maps.Clone(all), all[name]
	rows := t.Shape[0]
	all[name] = modelfile.Tensor[T]{Shape: append([]int{rows - 1}, t.Shape[1:]...), Data: t.Data[:len(t.Data)/rows*(rows-1)]}
	return all
}
