// Package atomicfile writes files and folders that are either whole or as they were before.
//
// Content goes to a hidden name beside the destination, is synced, and is then
// renamed, so a crash, a full disk or an interrupt never leaves half a file.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// hidden starts the name of everything temporary.
const hidden = ".hdet-"

// IsTemporary reports whether a name is that of unfinished output, or of a lock.
func IsTemporary(name string) bool { return strings.HasPrefix(name, hidden) }

// prefixFor starts the names of everything temporary that is to become target.
func prefixFor(target string) string {
	return fmt.Sprintf("%s%.4x_", hidden, sha256.Sum256([]byte(filepath.Base(target))))
}

const tempSuffix = ".tmp"

func tempFor(target string) string {
	return filepath.Join(filepath.Dir(target), prefixFor(target)+rand.Text()[:10]+tempSuffix)
}

// Sweep removes what killed calls of [Write] have left of path. The caller must be its only writer.
func Sweep(path string) {
	target := resolve(path)
	dir, prefix := filepath.Dir(target), prefixFor(target)
	entries, _ := os.ReadDir(dir) // what cannot be listed or removed only takes room
	for _, e := range entries {
		if strings.HasPrefix(e.Name(), prefix) && strings.HasSuffix(e.Name(), tempSuffix) {
			_ = os.Remove(filepath.Join(dir, e.Name()))
		}
	}
}

// resolve returns the file that a link points at, or else path.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Check fails if [Write] could not even start on path, so that no work need be done in vain.
func Check(path string) error {
	if err := probe(filepath.Dir(resolve(path))); err != nil {
		return failed(path, err)
	}
	return nil
}

// probe writes a byte in dir, or in the nearest folder above it that exists.
func probe(dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) && filepath.Dir(dir) != dir {
		return probe(filepath.Dir(dir))
	}
	temp := tempFor(filepath.Join(dir, "probe"))
	defer os.Remove(temp)
	return os.WriteFile(temp, []byte{0}, 0o666)
}

// WriteBytes is [Write] for content that is at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

// Copy is [Write] for the content of another file.
func Copy(from, path string) error {
	f, err := os.Open(from)
	if err != nil {
		return err
	}
	defer f.Close()
	return Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, f)
		return err
	})
}

// Write replaces path with what fill writes, unless fill fails. An error of fill's
// own is returned as it is. A file that is replaced keeps its permissions, a link
// keeps pointing at it, and a pipe or a device is written to directly.
func Write(path string, fill func(io.Writer) error) error {
	target := resolve(path)
	old, err := os.Stat(path)
	exists := err == nil
	if exists && !old.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return failed(path, err)
		}
		defer f.Close()
		return fillThen(path, f, fill, f.Close)
	}
	temp := tempFor(target)
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return failed(path, err)
	}
	defer os.Remove(temp)
	defer f.Close()
	if exists {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions to set
	}
	return fillThen(path, f, fill, f.Sync, f.Close, func() error { return Rename(temp, target) })
}

// fillThen lets fill write to f, and then takes the steps that finish the file.
func fillThen(path string, f *os.File, fill func(io.Writer) error, steps ...func() error) error {
	w := bufio.NewWriterSize(f, 1<<16)
	if err := fill(w); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok && pathErr.Path == f.Name() {
			return failed(path, err)
		}
		return err
	}
	for _, step := range append([]func() error{w.Flush}, steps...) {
		if err := step(); err != nil {
			return failed(path, err)
		}
	}
	return nil
}

// failed names the destination in place of the temporary file.
func failed(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	} else if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		err = linkErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}
