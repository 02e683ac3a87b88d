package download

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// An archive may unpack to growth times its size, and slack bytes more. Pictures and labels stay far below that.
const (
	growth = 100
	slack  = 16 << 20
)

// unpacker writes the entries of one archive.
type unpacker struct {
	ctx  context.Context
	root *os.Root
	room int64
}

// Unpack writes the files of a zip or a tar archive, which may be gzipped, into dir. An
// entry that is a link or a device, or whose path leads out of dir, is an error.
func Unpack(ctx context.Context, archive *io.SectionReader, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	u := &unpacker{ctx, root, growth*archive.Size() + slack}
	r := bufio.NewReader(archive)
	head, _ := r.Peek(2) // a shorter file fails as a tar
	switch string(head) {
	case "PK":
		err = u.zip(archive)
	case "\x1f\x8b":
		var inflated io.Reader
		if inflated, err = gzip.NewReader(r); err == nil {
			err = u.tar(inflated)
		}
	default:
		err = u.tar(r)
	}
	if errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, zip.ErrFormat) || archive.Size() == 0 {
		return errors.New("not a whole tar or zip archive")
	}
	return err
}

func (u *unpacker) tar(r io.Reader) error {
	entries := tar.NewReader(r)
	for {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		mode := h.FileInfo().Mode()
		if h.Typeflag == tar.TypeXGlobalHeader {
			continue
		} else if h.Typeflag == tar.TypeLink {
			mode |= fs.ModeSymlink
		}
		if err := u.entry(h.Name, mode, h.Size, entries); err != nil {
			return err
		}
	}
}

func (u *unpacker) zip(archive *io.SectionReader) error {
	entries, err := zip.NewReader(archive, archive.Size())
	if err != nil {
		return err
	}
	// A zip lists its entries, so a bad one is refused before anything is written.
	trial := *u
	for _, f := range entries.File {
		if _, err := trial.admit(f.Name, f.Mode(), int64(min(f.UncompressedSize64, 1<<62))); err != nil {
			return err
		}
	}
	for _, f := range entries.File {
		r, err := f.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(u.entry(f.Name, f.Mode(), int64(min(f.UncompressedSize64, 1<<62)), r), r.Close()); err != nil {
			return err
		}
	}
	return nil
}

// admit takes an entry's size from the room that is left, and returns its path.
func (u *unpacker) admit(name string, mode fs.FileMode, size int64) (string, error) {
	path := filepath.FromSlash(strings.ReplaceAll(name, `\`, "/"))
	switch u.room -= min(max(size, 0), 1<<62) + 512; {
	case u.room < 0:
		return "", fmt.Errorf("with the entry %q it unpacks to more than the limit of %d times its size", name, growth)
	case !filepath.IsLocal(path):
		return "", fmt.Errorf("the entry %q would land outside the set's folder", name)
	case !mode.IsDir() && !mode.IsRegular():
		return "", fmt.Errorf("the entry %q is a link or a device, which could lead outside the set's folder", name)
	}
	return path, u.ctx.Err()
}

// entry writes one file. Both kinds of archive refuse to give more content than size.
func (u *unpacker) entry(name string, mode fs.FileMode, size int64, content io.Reader) error {
	path, err := u.admit(name, mode, size)
	if err != nil || mode.IsDir() {
		return err
	}
	if err := u.root.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := u.root.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}
