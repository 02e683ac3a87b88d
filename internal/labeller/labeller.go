// Package labeller is the server of `hdet label`, with its page.
//
// Three loops run beside the requests: one lists the folder, one for each core prepares photos, and one
// learns from the labels whenever they change. A request that changes them returns once they are on the
// disk. One that asks the model waits a little for it to catch up.
package labeller

import (
	"context"
	"sync"
	"time"

	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/parallel"
)

// MaxBody is the most bytes that a request needs.
const MaxBody = 1 << 20

// Options are what a [Session] works on.
type Options struct {
	// Photos is the absolute path of the folder.
	Photos string
	Store  *labels.Store
	// Learner may take minutes, and tells the page what it is doing. It is called again after a failure.
	Learner func(ctx context.Context, tell func(string)) (teaching.Learner, error)
	// Notes are shown on the first page.
	Notes []string
	Jobs  int
}

// Session is one folder that is being labelled.
type Session struct {
	Options
	folder  *folder
	teacher *teacher
	// decoders holds a token for each picture that is being made.
	decoders chan struct{}
}

// Open lists the folder.
func Open(ctx context.Context, o Options) (*Session, error) {
	o.Jobs = parallel.Jobs(o.Jobs)
	s := &Session{Options: o, folder: newFolder(o.Photos), decoders: make(chan struct{}, o.Jobs)}
	s.teacher = newTeacher(s.folder, o.Store)
	_, err := s.folder.scan(ctx)
	return s, err
}

// Run does the background work until ctx ends.
func (s *Session) Run(ctx context.Context) {
	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { s.watch(ctx) })
	learner := s.teacher.open(ctx, s.Learner)
	if learner == nil {
		return
	}
	s.hurryLabelled()
	for range s.Jobs {
		loops.Go(func() { s.prepare(ctx, learner) })
	}
	s.teacher.run(ctx, learner)
}

func (s *Session) hurryLabelled() {
	var names []string
	for _, p := range s.Store.Labels().Photos {
		names = append(names, p.Name)
	}
	s.folder.prefer(names)
}

// watch lists the folder again and again, for at most a fiftieth of the time.
func (s *Session) watch(ctx context.Context) {
	const least = 2 * time.Second
	for pause := least; sleep(ctx, pause, nil); {
		start := time.Now()
		gone, _ := s.folder.scan(ctx) // a drive that is away may come back
		pause = max(least, 50*time.Since(start))
		if learner := s.teacher.status().learner; learner != nil {
			for _, e := range gone {
				learner.Forget(e.file)
			}
		}
	}
}

func (s *Session) prepare(ctx context.Context, learner teaching.Learner) {
	for {
		t := s.folder.take(ctx)
		if ctx.Err() != nil {
			return
		}
		start, ready := time.Now(), learner.Recall(t.file)
		var err error
		var took time.Duration
		if !ready && !t.recallOnly {
			err = learner.Prepare(ctx, t.file)
			ready, took = err == nil, time.Since(start)
		}
		if !s.folder.finish(t, ready, took, err) {
			learner.Forget(t.file)
		} else if ready && !learner.Rescans() && s.Store.Labels().Photo(t.name) != nil {
			signal(s.teacher.prepared)
		}
	}
}

// sleep returns after a pause or a signal, and reports whether ctx is still alive.
func sleep(ctx context.Context, pause time.Duration, wake <-chan struct{}) bool {
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(pause):
	}
	return ctx.Err() == nil
}

// signal leaves a token in a channel that has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
