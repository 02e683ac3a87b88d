package labeller

import (
	"context"
	"sync"
	"time"

	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
)

// teacher keeps a model up to date with the labels.
type teacher struct {
	folder *folder
	store  *labels.Store
	// answered and prepared signal an action, and a labelled photo that can now be learned from.
	answered, prepared chan struct{}

	mu  sync.Mutex
	now status
	// changed is closed, and replaced, with each new status.
	changed chan struct{}
}

type status struct {
	learner teaching.Learner
	model   teaching.Model
	// actions counts the user's, and learned is their number when the last lesson began. lessons counts those.
	actions, learned, lessons int
	doing, failure            string
	busy                      bool
}

const retryAfter = 20 * time.Second

func newTeacher(f *folder, store *labels.Store) *teacher {
	return &teacher{
		folder: f, store: store, answered: make(chan struct{}, 1), prepared: make(chan struct{}, 1), changed: make(chan struct{}),
		now: status{learned: -1, doing: "Loading the model"},
	}
}

func (t *teacher) status() status {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.now
}

func (t *teacher) update(change func(*status)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(&t.now)
	close(t.changed)
	t.changed = make(chan struct{})
}

// noteAction must follow each change of the labels.
func (t *teacher) noteAction() {
	t.update(func(s *status) { s.actions++ })
	signal(t.answered)
}

// await returns the status once all actions so far have been learned from, or patience runs out.
func (t *teacher) await(ctx context.Context, patience time.Duration) status {
	deadline, wanted := time.Now().Add(patience), t.status().actions
	for {
		t.mu.Lock()
		now, changed := t.now, t.changed
		t.mu.Unlock()
		if now.learned >= wanted || now.learner == nil || time.Now().After(deadline) || !sleep(ctx, time.Until(deadline), changed) {
			return now
		}
	}
}

// open tries until it has a learner, or ctx ends.
func (t *teacher) open(ctx context.Context, open func(context.Context, func(string)) (teaching.Learner, error)) teaching.Learner {
	for {
		learner, err := open(ctx, func(doing string) { t.update(func(s *status) { s.doing, s.failure = doing, "" }) })
		if err == nil {
			t.update(func(s *status) { s.learner, s.doing, s.failure = learner, "", "" })
			return learner
		}
		if t.update(func(s *status) { s.doing, s.failure = "", err.Error() }); !sleep(ctx, retryAfter, nil) {
			return nil
		}
	}
}

func (t *teacher) run(ctx context.Context, learner teaching.Learner) {
	for {
		start, actions := time.Now(), t.status().actions
		t.update(func(s *status) { s.busy = true })
		model, err := learner.Learn(ctx, t.lesson())
		if err == nil && learner.Rescans() {
			t.folder.again()
		}
		var retry <-chan time.Time
		t.update(func(s *status) {
			if s.learned, s.lessons, s.failure, s.busy = actions, s.lessons+1, "", false; err == nil {
				s.model = model
			} else {
				s.failure, retry = "The model cannot learn: "+err.Error(), time.After(retryAfter)
			}
		})
		took := time.Since(start)
		select {
		case <-ctx.Done():
		case <-t.answered:
		case <-retry:
		case <-t.prepared: // thousands may follow, and preparing them comes first
			sleep(ctx, 4*took, t.answered)
		}
		if ctx.Err() != nil {
			return
		}
	}
}

func (t *teacher) lesson() teaching.Lesson {
	all := t.store.Labels()
	lesson := teaching.Lesson{Classes: all.Names()}
	for _, p := range all.Photos {
		if e, err := t.folder.find(p.Name); err == nil && e.failure == "" {
			lesson.Photos = append(lesson.Photos, said(p, e.file))
		}
	}
	return lesson
}

// said takes nil for a photo of which nothing has been.
func said(p *labels.Photo, file teaching.File) teaching.Photo {
	own := teaching.Photo{File: file}
	if p != nil {
		own.Checked = p.Checked
		for _, m := range p.Marks {
			own.Marks = append(own.Marks, teaching.Mark{Class: m.Class, Box: m.Box.Plain(), Rejected: m.Rejected, Ignore: m.Ignore || m.Crowd})
		}
	}
	return own
}
