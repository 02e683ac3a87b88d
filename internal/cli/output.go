package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/lockfile"
)

// checkFree fails if path exists, unless --force was given.
func (a *app) checkFree(path string) error {
	if exists(path) && !a.force {
		return fmt.Errorf("%s exists; choose another place, or replace it with --force", path)
	}
	return nil
}

// prepareFolder checks, before the work is done, that dir can be written, and that the named files in it are free.
func (a *app) prepareFolder(dir string, names ...string) error {
	if exists(dir) && !isFolder(dir) {
		return usagef("--out needs a folder here, but %s is a file", dir)
	}
	if err := atomicfile.PrepareFolder(dir); err != nil {
		return err
	}
	for _, name := range names {
		if err := a.checkFree(filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return nil
}

// holdsFiles reports whether dir holds anything but hdet's own temporary files.
func holdsFiles(dir string) bool {
	entries, _ := os.ReadDir(dir) // prepareFolder reports a failure
	for _, e := range entries {
		if !atomicfile.IsTemporary(e.Name()) {
			return true
		}
	}
	return false
}

// drawInto lets draw fill dir, unless that would replace the file of the given name there.
func (a *app) drawInto(dir, name string, draw func(staged string) error) error {
	if err := a.prepareFolder(dir, name); err != nil {
		return err
	}
	return atomicfile.WriteFolder(dir, draw)
}

func isStdout(path string) bool { return path == "" || path == "-" }

// writeOut lets write fill the file that --out names, or else stdout.
func (a *app) writeOut(path string, write func(io.Writer) error) error {
	switch {
	case isStdout(path):
		return write(a.stdout)
	case isStream(path):
		return writeStream(path, write)
	}
	return atomicfile.Write(path, write)
}

// prepareOut checks, before the work is done, that a file of results can be written.
func (a *app) prepareOut(path string) error {
	if isFolder(path) {
		return usagef("--out names a file, but %s is a folder", path)
	}
	if isStream(path) {
		return nil
	}
	if err := a.hold(path); err != nil {
		return err
	}
	return cmp.Or(a.checkFree(path), atomicfile.Check(path))
}

// hold makes this command a file's only writer until it ends, and makes the file's folder.
func (a *app) hold(path string) error {
	if a.locks[path] != nil {
		return nil
	}
	take := lockfile.File
	if filepath.Base(path) == modelName { // a training may be about to write it
		take = func(path string) (*lockfile.Lock, error) { return lockfile.Folder(filepath.Dir(path)) }
	}
	lock, err := take(path)
	if err != nil {
		return err
	}
	if a.locks[path] = lock; lock.Enforced() {
		atomicfile.Sweep(path)
	}
	return nil
}

func (a *app) release() {
	for _, lock := range a.locks {
		lock.Release()
	}
}

// isStream reports whether path is a device or a pipe, which must be written and not replaced.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && (!info.Mode().IsRegular() || within(path, "/dev") && !within(path, "/dev/shm"))
}

func writeStream(path string, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	return errors.Join(write(f), f.Close())
}
