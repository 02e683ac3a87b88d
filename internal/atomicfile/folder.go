package atomicfile

import (
	"context"
	"crypto/rand"
	"encoding/gob"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hierdet/hdet/internal/lockfile"
	"github.com/hierdet/hdet/internal/parallel"
)

// A stage is the hidden place in which one writer fills a folder. It is three names with one
// stem: the folder itself, a lock that shows the writer to be alive, and a journal of moves.
type stage struct {
	stem, target string
}

const filesSuffix, lockSuffix, journalSuffix = ".part", ".lock", ".moves"

// WriteFolder lets fill write into a hidden folder, whose files appear in dir only if fill
// succeeds. A new dir appears by one rename. Into one that exists the files are moved one by
// one, replacing those of the same names; if that is cut short, the next [WriteFolder] or
// [PrepareFolder] takes back those that were added. Several writers may fill one folder.
func WriteFolder(dir string, fill func(staged string) error) error {
	s, lock, err := openStage(dir)
	if err != nil {
		return failed(dir, err)
	}
	defer lock.Release()
	defer s.discard()
	staged := s.stem + filesSuffix
	if err := fill(staged); err != nil {
		return renamedError{err, staged, filepath.Clean(dir)}
	}
	if err := s.commit(); err != nil {
		return failed(dir, err)
	}
	return nil
}

// renamedError speaks of the destination in place of the stage.
type renamedError struct {
	error
	staged, dir string
}

func (e renamedError) Error() string { return strings.ReplaceAll(e.error.Error(), e.staged, e.dir) }
func (e renamedError) Unwrap() error { return e.error }

// PrepareFolder clears away what killed writers of dir have left, and fails if dir cannot be written.
func PrepareFolder(dir string) error {
	target, err := filepath.Abs(dir)
	if err == nil {
		sweep(target)
		err = probe(target)
	}
	if err != nil {
		return failed(dir, err)
	}
	return nil
}

func openStage(dir string) (stage, *lockfile.Lock, error) {
	target, err := filepath.Abs(dir)
	if err != nil {
		return stage{}, nil, err
	}
	sweep(target)
	// A folder that exists may be a file system of its own, or lie in one that cannot be written.
	home := target
	if _, err := os.Lstat(target); err != nil {
		home = filepath.Dir(target)
	}
	for {
		s := stage{filepath.Join(home, prefixFor(target)+rand.Text()[:10]), target}
		lock, err := lockfile.At(s.stem+lockSuffix, dir)
		if _, swept := errors.AsType[*lockfile.HeldError](err); swept {
			continue // another writer took the new lock for a dead one
		} else if err != nil {
			return s, nil, errors.Unwrap(err)
		}
		if err := os.Mkdir(s.stem+filesSuffix, 0o777); err != nil {
			lock.Release()
			return s, nil, err
		}
		return s, lock, nil
	}
}

// sweep discards the stages for target whose writers are dead.
func sweep(target string) {
	prefix := prefixFor(target)
	for _, home := range []string{filepath.Dir(target), target} {
		entries, _ := os.ReadDir(home) // what cannot be listed only takes room
		for _, e := range entries {
			path := filepath.Join(home, e.Name())
			stem, isLock := strings.CutSuffix(path, lockSuffix)
			if !isLock || !strings.HasPrefix(e.Name(), prefix) {
				continue
			}
			if lock, err := lockfile.At(path, target); err == nil {
				if lock.Enforced() {
					stage{stem, target}.discard()
				}
				lock.Release()
			}
		}
	}
}

// An entry is a staged file or folder, by its path below the stage.
type entry struct {
	Name           string
	IsDir          bool
	Size, Modified int64
}

func entryOf(name string, info fs.FileInfo) entry {
	if info.IsDir() {
		return entry{Name: name, IsDir: true}
	}
	return entry{name, false, info.Size(), info.ModTime().UnixNano()}
}

// list syncs what is staged, and returns it with each folder before its content.
func (s stage) list() (entries []entry, _ error) {
	staged := s.stem + filesSuffix
	var files []string
	if err := filepath.WalkDir(staged, func(path string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := e.Info()
		if err != nil {
			return err
		}
		if e.IsDir() {
			syncFolder(path)
		} else if e.Type().IsRegular() {
			files = append(files, path)
		}
		entries = append(entries, entryOf("."+path[len(staged):], info))
		return nil
	}); err != nil {
		return nil, err
	}
	const together = 16 // a file system serves syncs that wait together by one commit
	return entries, parallel.For(context.Background(), together, len(files), func(_, i int) error { return syncPath(files[i], os.O_WRONLY) })
}

func (s stage) commit() error {
	entries, err := s.list()
	if err != nil {
		return err
	}
	if _, err := os.Lstat(s.target); err != nil && Rename(s.stem+filesSuffix, s.target) == nil {
		return nil
	}
	if err := s.writeJournal(entries); err != nil {
		return err
	}
	for _, e := range entries {
		if err := s.move(e); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if e.IsDir {
			syncFolder(filepath.Join(s.target, e.Name))
		}
	}
	defer syncFolder(filepath.Dir(s.stem))
	return os.Remove(s.stem + journalSuffix)
}

// writeJournal records the entries that are new to the target.
func (s stage) writeJournal(entries []entry) error {
	added := slices.DeleteFunc(slices.Clone(entries), func(e entry) bool {
		_, err := os.Lstat(filepath.Join(s.target, e.Name))
		return err == nil
	})
	return Write(s.stem+journalSuffix, func(w io.Writer) error { return gob.NewEncoder(w).Encode(added) })
}

func (s stage) move(e entry) error {
	from, to := filepath.Join(s.stem+filesSuffix, e.Name), filepath.Join(s.target, e.Name)
	if e.IsDir {
		return os.MkdirAll(to, 0o777)
	}
	old, err := os.Lstat(to)
	if err == nil && old.Mode().IsRegular() {
		_ = os.Chmod(from, old.Mode().Perm()) // some file systems have no permissions to set
	}
	if (err != nil || old.Mode().IsRegular()) && rename(from, to) == nil {
		return nil
	}
	return Copy(from, to) // through a link, or into a folder on another file system
}

// discard removes the stage, and takes back what a move that did not finish has added to the
// target. A file that has been changed since is the user's, and stays.
func (s stage) discard() {
	var added []entry
	if f, err := os.Open(s.stem + journalSuffix); err == nil {
		_ = gob.NewDecoder(f).Decode(&added) // a journal that is damaged takes nothing back
		_ = f.Close()
	}
	for _, e := range slices.Backward(added) {
		path := filepath.Join(s.target, e.Name)
		if info, err := os.Lstat(path); err == nil && filepath.IsLocal(e.Name) && entryOf(e.Name, info) == e {
			_ = os.Remove(path) // fails, as it should, for a folder that holds other files
		}
	}
	_ = os.RemoveAll(s.stem + filesSuffix)
	_ = os.Remove(s.stem + journalSuffix)
	Sweep(s.stem + journalSuffix)
}
