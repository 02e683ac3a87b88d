// Package atomicfile writes files that are either whole or as they were before.
//
// Content goes to a hidden name beside the destination, is synced, and is then
// renamed, so a crash, a full disk or an interrupt never leaves half a file.
package atomicfile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Write replaces path with what fill writes, unless fill fails. An error of fill's
// own is returned as it is. A file that is replaced keeps its permissions, a link
// keeps pointing at it, and a pipe or a device is written to directly.
func Write(path string, fill func(io.Writer) error) error {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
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
	temp := filepath.Join(filepath.Dir(target), ".hdet-"+rand.Text()[:10]+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return failed(path, err)
	}
	defer os.Remove(temp)
	defer f.Close()
	if exists {
		_ = f.Chmod(old.Mode().Perm()) // some file systems have no permissions to set
	}
	return fillThen(path, f, fill, f.Sync, f.Close, func() error { return os.Rename(temp, target) })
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
