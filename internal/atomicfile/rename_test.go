package atomicfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestTheFolderIsSyncedAfterTheRename(t *testing.T) {
	actual := syncFolder
	t.Cleanup(func() { syncFolder = actual })
	for name, write := range map[string]func(path string) error{
		"file":   func(path string) error { return Write(path, text("x")) },
		"folder": func(path string) error { return WriteFolder(path, files("a", "x")) },
		"adopted": func(path string) error {
			return errors.Join(os.WriteFile(path+".temp", nil, 0o666), Adopt(path+".temp", path))
		},
	} {
		path, synced := filepath.Join(t.TempDir(), "out"), false
		syncFolder = func(dir string) {
			_, err := os.Stat(path)
			synced = synced || err == nil && dir == filepath.Dir(path)
		}
		if err := write(path); err != nil || !synced {
			t.Errorf("%s: synced is %v (%v)", name, synced, err)
		}
	}
}

func TestOnlyPassingFailuresAreTriedAgain(t *testing.T) {
	busy, broken := errors.New("busy"), errors.New("broken")
	for _, c := range []struct {
		answers  []error
		patience time.Duration
		want     error
	}{
		{[]error{busy, busy, nil}, time.Minute, nil},
		{[]error{busy, broken}, time.Minute, broken},
		{[]error{busy}, 0, busy},
	} {
		tries := 0
		err := retry(func() error { tries++; return c.answers[tries-1] }, func(err error) bool { return errors.Is(err, busy) }, c.patience)
		if !errors.Is(err, c.want) || tries != len(c.answers) {
			t.Errorf("%v gave %v after %d tries", c.answers, err, tries)
		}
	}
}
