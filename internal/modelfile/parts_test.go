package modelfile

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func inParts(t testing.TB) []byte {
	t.Helper()
	data, err := Encode(&File{
		Kind: "index", Version: 2, Settings: []byte(`{"a":1}`), InParts: true,
		Floats: map[string]Tensor[float32]{"f": {[]int{2}, []float32{1, 2}}},
		Bytes:  map[string]Tensor[uint8]{"b": {[]int{3}, []byte("abc")}, "skipped": {[]int{4}, []byte("wxyz")}},
	})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readSome(t *testing.T, path string, data []byte) (*File, error) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
	return ReadParts(path, func(name string) bool { return name != "skipped" })
}

func TestNoChangedByteAltersWhatIsReadInParts(t *testing.T) {
	data, path := inParts(t), filepath.Join(t.TempDir(), "file")
	want, err := readSome(t, path, data)
	if err != nil || len(want.Bytes) != 1 || string(want.Bytes["b"].Data) != "abc" {
		t.Fatalf("got %v, %v", want, err)
	}
	for i := range data {
		changed := bytes.Clone(data)
		changed[i] ^= 1
		if got, err := readSome(t, path, changed); err == nil && !reflect.DeepEqual(got, want) {
			t.Errorf("a change in byte %d went unnoticed: %v", i, got)
		}
	}
}

func FuzzReadParts(f *testing.F) {
	f.Add(inParts(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if file, err := readSome(t, filepath.Join(t.TempDir(), "file"), data); (file == nil) == (err == nil) {
			t.Errorf("got %v and %v", file, err)
		}
	})
}
