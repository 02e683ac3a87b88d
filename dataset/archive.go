package dataset

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/download"
	"github.com/hierdet/hdet/internal/filetree"
)

func isArchive(path string) bool {
	return !isDir(path) && formats.HasExt(strings.TrimSuffix(path, ".gz"), ".zip", ".tar", ".tgz")
}

// archiveName returns an archive's name without its extensions.
func archiveName(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), ".gz")
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// unpacked returns the folder that holds an archive's files, in the user's cache. It is
// made once, whole or not at all, and replaces that of an earlier archive of the same path.
func unpacked(ctx context.Context, archive string) (string, error) {
	f, err := os.Open(archive)
	if err != nil {
		return "", err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("%s: there is no cache folder to unpack the archive in (%w); unpack it yourself", archive, err)
	}
	home := filepath.Join(cache, "hdet", ".unpacked", fmt.Sprintf("%s-%.6x", archiveName(archive), sha256.Sum256([]byte(absolute(archive)))))
	dir := filepath.Join(home, fmt.Sprintf("%x-%x", info.Size(), info.ModTime().UnixNano()))
	if !isDir(dir) {
		if err := unpackInto(ctx, io.NewSectionReader(f, 0, info.Size()), dir); err != nil {
			return "", fmt.Errorf("%s: %w", archive, err)
		}
	}
	// An archive often has one folder around everything.
	for {
		entries := visibleEntries(dir)
		if len(entries) != 1 || !entries[0].IsDir() || splitOfFolder(entries[0].Name()) != "" {
			return dir, nil
		}
		dir = filepath.Join(dir, entries[0].Name())
	}
}

func visibleEntries(dir string) []fs.DirEntry {
	entries, _ := os.ReadDir(dir) // the survey reports a folder that cannot be listed
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return filetree.IsJunk(entry.Name()) })
}

func unpackInto(ctx context.Context, archive *io.SectionReader, dir string) error {
	home := filepath.Dir(dir)
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	defer os.Remove(home) // only if it is empty
	staged, err := os.MkdirTemp(home, ".part")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	if err := download.Unpack(ctx, archive, staged); err != nil {
		return err
	}
	// Another process may have been quicker.
	if err := atomicfile.Rename(staged, dir); err != nil && !isDir(dir) {
		return err
	}
	for _, entry := range visibleEntries(home) {
		if entry.Name() != filepath.Base(dir) {
			_ = os.RemoveAll(filepath.Join(home, entry.Name())) // it only takes room
		}
	}
	return nil
}
