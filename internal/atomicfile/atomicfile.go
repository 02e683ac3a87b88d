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

// Write replaces path with what fill writes, unless fill fails. An error from
// fill is returned as it is.
func Write(path string, fill func(io.Writer) error) error {
	temp := filepath.Join(filepath.Dir(path), ".hdet-"+rand.Text()[:10]+".tmp")
	f, err := os.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return failed(path, err)
	}
	defer os.Remove(temp)
	defer f.Close()
	w := bufio.NewWriterSize(f, 1<<16)
	if err := fill(w); err != nil {
		return err
	}
	for _, step := range []func() error{w.Flush, f.Sync, f.Close, func() error { return os.Rename(temp, path) }} {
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
