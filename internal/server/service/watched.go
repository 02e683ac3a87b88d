package service

import (
	"crypto/sha256"
	"fmt"
	"os"
	"sync"
)

// Watched is the content of a file, which is read again when the file has changed.
type Watched[T any] struct {
	path   string
	load   func() (*T, error)
	notify func(error)

	mu      sync.Mutex
	seen    os.FileInfo
	value   *T
	version string
}

// Watch loads a file. notify is told of each later attempt, with nil if it succeeded. One that
// fails leaves the earlier content in use. A path that names no file, as of a built-in model, is loaded once.
func Watch[T any](path string, load func() (*T, error), notify func(error)) (*Watched[T], error) {
	w := &Watched[T]{path: path, load: load, notify: notify}
	w.seen, _ = os.Stat(path) // load reports what matters
	return w, w.reload()
}

func (w *Watched[T]) reload() error {
	value, err := w.load()
	if err != nil {
		return err
	}
	stamp := w.path
	if w.seen != nil {
		stamp = fmt.Sprint(w.seen.Size(), w.seen.ModTime().UnixNano())
	}
	w.value, w.version = value, fmt.Sprintf("%.4x", sha256.Sum256([]byte(stamp)))
	return nil
}

// Get returns the content, and a word that changes with it.
func (w *Watched[T]) Get() (value *T, version string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now, err := os.Stat(w.path); err == nil && (!os.SameFile(now, w.seen) || now.Size() != w.seen.Size() || !now.ModTime().Equal(w.seen.ModTime())) {
		w.seen = now
		w.notify(w.reload())
	}
	return w.value, w.version
}
