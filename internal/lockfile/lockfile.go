// Package lockfile gives a file or a folder one writer at a time.
//
// The lock is the operating system's, so it ends with its process, however that ends. Its
// file only says who holds it, and one that a killed process left behind stops nobody.
package lockfile

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

// Lock is held until [Lock.Release].
type Lock struct {
	file     *flock.Flock
	released sync.Once
}

// HeldError says that another writer has the lock.
type HeldError struct {
	// Name is what the lock guards, and Holder describes the process that has it.
	Name, Holder string
}

func (e *HeldError) Error() string {
	return fmt.Sprintf("%s is being written by %s; wait for it to end, or choose another place", e.Name, e.Holder)
}

// Folder locks a folder, which it makes if need be.
func Folder(dir string) (*Lock, error) { return At(filepath.Join(dir, ".hdet-lock"), dir) }

// longestName leaves room for a prefix within the 255 bytes that file systems allow.
const longestName = 200

// File locks a file, which need not exist, and may be replaced while it is locked.
func File(path string) (*Lock, error) {
	target := path
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		target = resolved
	}
	name := filepath.Base(target)
	if len(name) > longestName {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return At(filepath.Join(filepath.Dir(target), ".hdet-lock-"+name), path)
}

// At takes the lock whose own file is path, and which guards name. It does not wait.
// Some cluster file systems have no locks, and must work all the same: see [Lock.Enforced].
func At(path, name string) (*Lock, error) {
	for {
		if err := create(path); err != nil {
			if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
				err = pathErr.Err
			}
			return nil, fmt.Errorf("cannot write %s: %w", name, err)
		}
		l := &Lock{file: flock.New(path, flock.SetPermissions(0o666))}
		switch taken, err := l.file.TryLock(); {
		case !taken && err == nil:
			return nil, &HeldError{name, holder(path)}
		case !taken: // the file system has no locks
			return l, nil
		case l.current():
			l.sign()
			return l, nil
		}
		_ = l.file.Close()
	}
}

func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	return f.Close()
}

// current reports whether the locked file still has its name. The last holder may have
// removed it between its being opened and locked.
func (l *Lock) current() bool {
	locked, err := l.file.Stat()
	if err != nil {
		return true // nothing can be told, and another try would tell no more
	}
	named, err := os.Stat(l.file.Path())
	return err == nil && os.SameFile(locked, named)
}

// signatureAt skips the byte that Windows keeps others from reading while it is locked.
const signatureAt = 1

// sign says who holds the lock. On a full disk the holder stays nameless.
func (l *Lock) sign() {
	f, err := os.OpenFile(l.file.Path(), os.O_WRONLY, 0)
	if err != nil {
		return
	}
	defer f.Close()
	host, _ := os.Hostname()
	_ = f.Truncate(signatureAt)
	_, _ = f.WriteAt(fmt.Appendf(nil, "process %d on %s, since %s\n", os.Getpid(), host, time.Now().Format(time.DateTime)), signatureAt)
}

// holder reads the signature, and gives a process that has only just taken the lock time to write it.
func holder(path string) string {
	for range 20 {
		time.Sleep(25 * time.Millisecond)
		f, err := os.Open(path)
		if err != nil {
			break
		}
		text := make([]byte, 512)
		n, _ := f.ReadAt(text, signatureAt)
		_ = f.Close()
		if line, _, whole := strings.Cut(string(text[:n]), "\n"); whole {
			return "another hdet (" + line + ")"
		}
	}
	return "another hdet"
}

// Enforced reports whether the file system keeps other writers out.
func (l *Lock) Enforced() bool { return l.file.Locked() }

// Release frees the lock and removes its file. One that stays behind does no harm.
// Later calls do nothing.
func (l *Lock) Release() { l.released.Do(l.release) }

func (l *Lock) release() {
	// Windows removes no file that is open, and so none that the next holder has.
	if runtime.GOOS == "windows" {
		_ = l.file.Close()
	}
	_ = os.Remove(l.file.Path())
	_ = l.file.Close()
}
