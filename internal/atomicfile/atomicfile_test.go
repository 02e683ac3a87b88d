package atomicfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %.20q (%v), want %.20q", path, got, err, want)
	}
}

func TestTheOldFileStaysUntilTheNewOneIsWhole(t *testing.T) {
	dir := t.TempDir()
	path, long := filepath.Join(dir, "out"), strings.Repeat("new", 1<<16)
	if err := Write(path, text("old")); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		outcome error
		want    string
	}{{errors.New("stopped"), "old"}, {nil, long}} {
		err := Write(path, func(w io.Writer) error {
			if err := text(long)(w); err != nil {
				return err
			}
			wantContent(t, path, "old")
			return c.outcome
		})
		if !errors.Is(err, c.outcome) {
			t.Errorf("got error %v, want %v", err, c.outcome)
		}
		wantContent(t, path, c.want)
		if entries, _ := os.ReadDir(dir); len(entries) != 1 {
			t.Errorf("the folder holds %v", entries)
		}
	}
}

func TestErrorsNameTheDestination(t *testing.T) {
	dir := t.TempDir()
	missing := filepath.Join(dir, "missing", "out")
	for _, path := range []string{missing, dir} {
		err := Write(path, text("x"))
		if err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+": ") || strings.Contains(err.Error(), ".tmp") {
			t.Errorf("writing %s: %v", path, err)
		}
		if path == missing && !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the cause is lost in %v", err)
		}
	}
}

func TestASweepTakesOnlyWhatWasLeftOfItsFile(t *testing.T) {
	dir := t.TempDir()
	path, other := filepath.Join(dir, "out"), tempFor(filepath.Join(dir, "other"))
	if err := errors.Join(WriteBytes(path, []byte("whole")), os.WriteFile(tempFor(path), nil, 0o666), os.WriteFile(other, nil, 0o666)); err != nil {
		t.Fatal(err)
	}
	Sweep(path)
	wantFiles(t, dir, map[string]string{"out": "whole", filepath.Base(other): ""})
}
