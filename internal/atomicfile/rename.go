package atomicfile

import (
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Rename is [os.Rename] that outlasts a power cut, if what is renamed has been synced.
func Rename(from, to string) error {
	if err := rename(from, to); err != nil {
		return err
	}
	syncFolder(filepath.Dir(to))
	return nil
}

// rename rides out the moments for which Windows lets a virus scanner or a reader stop it.
func rename(from, to string) error {
	return retry(func() error { return os.Rename(from, to) }, isPassing, 2*time.Second)
}

func retry(try func() error, passing func(error) bool, patience time.Duration) error {
	start := time.Now()
	for pause := time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		if err := try(); err == nil || !passing(err) || time.Since(start) >= patience {
			return err
		}
		time.Sleep(pause)
	}
}

// syncFolder makes a folder's entries durable, which syncing their files does not: see fsync(2).
// Windows has no such call, and some file systems refuse it. Tests replace it, to watch.
var syncFolder = func(dir string) {
	if runtime.GOOS != "windows" {
		_ = syncPath(dir, os.O_RDONLY)
	}
}

func syncPath(path string, flag int) error {
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// Adopt gives its final name to a file that other code has written beside it.
func Adopt(temp, path string) error {
	if err := syncPath(temp, os.O_WRONLY); err != nil {
		return failed(path, err)
	}
	if err := Rename(temp, path); err != nil {
		return failed(path, err)
	}
	return nil
}
