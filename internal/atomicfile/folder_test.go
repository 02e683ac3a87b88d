package atomicfile

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// files fills a folder with names and contents in turn.
func files(pairs ...string) func(dir string) error {
	return func(dir string) (err error) {
		for i := 0; i < len(pairs); i += 2 {
			path := filepath.Join(dir, pairs[i])
			err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(pairs[i+1]), 0o666))
		}
		return err
	}
}

// wantFiles compares all files below dir, hidden ones too.
func wantFiles(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	got := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		got[name] = string(content)
		return err
	})
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("the folder holds %v (%v), want %v", got, err, want)
	}
}

func TestAFolderIsWholeOrAsItWas(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, "deep", "out")
	fail := func(staged string) error {
		return errors.Join(files("a", "half", "z", "half")(staged), fmt.Errorf("%s is full", staged))
	}
	first := map[string]string{"deep/out/a": "1", "deep/out/sub/b": "1"}
	for _, step := range []struct {
		fill    func(string) error
		failure string
		want    map[string]string
	}{
		{fail, dir + " is full", nil},
		{files("a", "1", "sub/b", "1"), "<nil>", first},
		{fail, dir + " is full", first},
		{files("a", "2", "sub/c", "2"), "<nil>", map[string]string{"deep/out/a": "2", "deep/out/sub/b": "1", "deep/out/sub/c": "2"}},
	} {
		if err := WriteFolder(dir, step.fill); fmt.Sprint(err) != step.failure {
			t.Errorf("got %v, want %s", err, step.failure)
		}
		wantFiles(t, home, step.want)
	}
}

func TestWhatAKilledWriterAddedIsTakenBack(t *testing.T) {
	dir := t.TempDir()
	s, lock, err := openStage(dir)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(files("mine", "old")(dir), files("a", "new", "edited", "new", "z", "new")(s.stem+filesSuffix))
	entries, errList := s.list()
	if err := errors.Join(err, errList, s.writeJournal(entries), s.move(entries[1]), s.move(entries[2]), files("edited", "by the user")(dir)); err != nil {
		t.Fatal(err)
	}
	if err := PrepareFolder(dir); err != nil {
		t.Fatal(err)
	}
	wantContent(t, filepath.Join(dir, "a"), "new") // its writer is alive
	lock.Release()
	if err := errors.Join(os.WriteFile(s.stem+lockSuffix, nil, 0o666), PrepareFolder(dir)); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, dir, map[string]string{"mine": "old", "edited": "by the user"})
}

func TestTwoWritersMayFillOneFolder(t *testing.T) {
	home := t.TempDir()
	dir := filepath.Join(home, "out")
	if err := WriteFolder(dir, func(staged string) error {
		return errors.Join(files("a", "1")(staged), WriteFolder(dir, files("b", "2")))
	}); err != nil {
		t.Fatal(err)
	}
	wantFiles(t, home, map[string]string{"out/a": "1", "out/b": "2"})
}

func TestAPlaceThatCannotBeWrittenIsFoundWithoutATrace(t *testing.T) {
	dir := t.TempDir()
	if err := files("file", "x")(dir); err != nil {
		t.Fatal(err)
	}
	bad, good := filepath.Join(dir, "file", "sub", "out"), filepath.Join(dir, "new", "out")
	for _, check := range []func(string) error{Check, PrepareFolder} {
		if err := check(bad); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+bad+": ") {
			t.Errorf("got %v", err)
		}
		if err := check(good); err != nil {
			t.Error(err)
		}
	}
	wantFiles(t, dir, map[string]string{"file": "x"})
}
