package labels

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
)

// ErrUnsaved is wrapped by the error of an action that could not be written. It has had no effect.
var ErrUnsaved = errors.New("not saved")

// Store is the labels of one file. Goroutines may share it. Its owner locks the file.
type Store struct {
	path, photos string
	save         func(l *Labels, path, photos string) error
	now          atomic.Pointer[Labels]

	mu      sync.Mutex
	history []receipt
}

type receipt struct {
	id string
	step
}

// NewStore starts from some labels of a folder of photos. It writes nothing before the first action.
func NewStore(path, photos string, l *Labels) *Store {
	s := &Store{path: path, photos: photos, save: (*Labels).Save}
	s.now.Store(l)
	return s
}

// Path returns that of the file.
func (s *Store) Path() string { return s.path }

// Labels returns them as they were last saved. Each action gives another pointer.
func (s *Store) Labels() *Labels { return s.now.Load() }

// Do returns, once an action is on the disk, what [Store.Undo] takes.
func (s *Store) Do(a Action, blank Blank) (string, error) {
	return s.change(func(l *Labels) error { return draft{l, blank}.do(a) })
}

// Undo takes an action back. That is an action too, and undoing it is redo.
func (s *Store) Undo(id string) (string, error) {
	return s.change(func(l *Labels) error {
		at := slices.IndexFunc(s.history, func(r receipt) bool { return r.id == id })
		if at < 0 {
			return invalid("the step is too old to undo, or from before hdet was started")
		}
		return draft{Labels: l}.undo(s.history[at].step)
	})
}

func (s *Store) change(apply func(*Labels) error) (string, error) {
	const remembered = 2000
	s.mu.Lock()
	defer s.mu.Unlock()
	before := s.Labels()
	after := before.clone()
	if err := apply(after); err != nil {
		return "", err
	}
	done := receipt{rand.Text(), between(before, after)}
	after = after.withoutBlanks()
	if err := s.save(after, s.path, s.photos); err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnsaved, err)
	}
	s.now.Store(after)
	s.history = append(s.history[max(len(s.history)-remembered+1, 0):], done)
	return done.id, nil
}
