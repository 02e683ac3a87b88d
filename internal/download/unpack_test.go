package download

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func tarOf(t testing.TB, h tar.Header) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	if err := w.WriteHeader(&h); err != nil {
		t.Fatal(err)
	}
	if h.Size == 2 {
		if _, err := w.Write([]byte("ok")); err != nil || w.Close() != nil {
			t.Fatal(err)
		}
	}
	return out.Bytes()
}

func zipOf(t testing.TB, name string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	f, err := w.Create(name)
	if err == nil {
		_, err = f.Write([]byte("ok"))
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func gzipOf(t testing.TB, data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	if _, err := w.Write(data); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// unpackInside unpacks into a new folder, and checks that nothing appears beside it.
func unpackInside(t *testing.T, data []byte) (string, error) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "set")
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	err := Unpack(t.Context(), io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), dir)
	if entries, _ := os.ReadDir(outer); len(entries) != 1 {
		t.Fatalf("%v lie beside the folder", entries)
	}
	return dir, err
}

func TestEachKindOfArchive(t *testing.T) {
	plain := tarOf(t, tar.Header{Name: "./a/b", Size: 2})
	for _, data := range [][]byte{plain, gzipOf(t, plain), zipOf(t, `a\b`)} {
		dir, err := unpackInside(t, data)
		if got, _ := os.ReadFile(filepath.Join(dir, "a", "b")); string(got) != "ok" || err != nil {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestNothingLeavesTheFolder(t *testing.T) {
	for _, c := range []struct {
		data []byte
		want string
	}{
		{tarOf(t, tar.Header{Name: "a/../../b", Size: 2}), "outside"},
		{tarOf(t, tar.Header{Name: filepath.Join(t.TempDir(), "b"), Size: 2}), "outside"},
		{zipOf(t, `..\b`), "outside"},
		{tarOf(t, tar.Header{Name: "up", Typeflag: tar.TypeSymlink, Linkname: ".."}), "a link"},
		{tarOf(t, tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "../b"}), "a link"},
		{tarOf(t, tar.Header{Name: "huge", Size: 1 << 40}), "100 times its size"},
		{[]byte("<html>Not found</html>"), "not a whole"},
		{nil, "not a whole"},
	} {
		if _, err := unpackInside(t, c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzUnpack(f *testing.F) {
	plain := tarOf(f, tar.Header{Name: "a/b", Size: 2})
	for _, seed := range [][]byte{plain, gzipOf(f, plain), zipOf(f, "a/b"), zipOf(f, "../b")} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = unpackInside(t, data) // it may fail, so long as nothing escapes
	})
}
