// Package retrain is the [teaching.Learner] on HOG, whose candidates depend on the classes. So each lesson
// trains a model anew, or extends a given one, and the photos are then scanned again.
package retrain

import (
	"context"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside/teaching"
)

type learner struct {
	base *detector.Model
	jobs int

	mu     sync.Mutex
	latest *model
	// found has each photo's detections, by the last model that scanned it.
	found map[teaching.File][]teaching.Match
}

// New returns a learner that extends a model, or for nil trains its own.
func New(base *detector.Model, jobs int) teaching.Learner {
	return &learner{base: base, jobs: jobs, latest: &model{}, found: map[teaching.File][]teaching.Match{}}
}

func (*learner) Rescans() bool             { return true }
func (*learner) Recall(teaching.File) bool { return false }

func (l *learner) Known() []string {
	if l.base == nil {
		return nil
	}
	return l.base.Classes()
}

func (l *learner) Forget(f teaching.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.found, f)
}

func (l *learner) Prepare(ctx context.Context, f teaching.File) error {
	const most = 50
	l.mu.Lock()
	m := l.latest
	l.mu.Unlock()
	if m.detector == nil {
		_, err := imaging.LoadHeader(f.Path)
		return err
	}
	picture, err := imaging.Load(f.Path)
	if err != nil {
		return err
	}
	scanner := m.scanners.Get().(*detector.Scanner)
	defer m.scanners.Put(scanner)
	found, err := scanner.Detect(ctx, picture)
	var matches []teaching.Match
	for _, d := range found {
		if len(matches) < most && slices.Contains(m.classes, d.Class) {
			matches = append(matches, teaching.Match{File: f, Class: d.Class, Box: d.Box, Score: d.Score})
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.found[f] = matches
	return err
}

func (l *learner) Learn(ctx context.Context, lesson teaching.Lesson) (teaching.Model, error) {
	m := &model{learner: l, classes: lesson.Classes, said: map[teaching.File]*teaching.Photo{}}
	boxed := false
	for i, p := range lesson.Photos {
		m.said[p.File], boxed = &lesson.Photos[i], boxed || slices.ContainsFunc(p.Marks, isObject)
	}
	if boxed {
		var err error
		if m.detector, err = l.train(ctx, lesson); err != nil {
			return nil, err
		}
	} else if len(lesson.Classes) > 0 {
		m.detector = l.base
	}
	m.scanners.New = func() any { return m.detector.NewScanner(detector.Options{Threshold: teaching.Weak, Jobs: 1}) }
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest = m; m.detector == nil {
		clear(l.found)
	}
	return m, nil
}

func (l *learner) train(ctx context.Context, lesson teaching.Lesson) (*detector.Model, error) {
	dir, err := os.MkdirTemp("", "hdet-label-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	data, err := trainingSet(ctx, dir, lesson)
	if err != nil {
		return nil, err
	}
	if l.base != nil {
		added, err := train.Add(ctx, l.base, data, train.AddOptions{Jobs: l.jobs})
		if err != nil {
			return nil, err
		}
		return added.Model, nil
	}
	trained, err := train.Train(ctx, data, train.Options{Parts: train.NoParts, Turn: train.TurnNever, Memory: 1 << 30, Jobs: l.jobs})
	if err != nil {
		return nil, err
	}
	return trained.Model, nil
}

// model is the [teaching.Model] of one lesson.
type model struct {
	*learner
	detector *detector.Model
	classes  []string
	said     map[teaching.File]*teaching.Photo
	scanners sync.Pool
}

func (m *model) Detector() (*detector.Model, error) { return m.detector, nil }

func (m *model) Kin(class string) (siblings []string, known bool) {
	if m.detector != nil {
		for _, group := range m.detector.Groups() {
			if at := slices.Index(group, class); at >= 0 {
				siblings = slices.Concat(group[:at], group[at+1:])
			}
		}
	}
	return siblings, slices.Contains(m.Known(), class)
}

func (m *model) Proposals(f teaching.File) []teaching.Match {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.found[f])
}

func (m *model) Matches(_ context.Context, class string) ([]teaching.Match, error) {
	m.mu.Lock()
	all := slices.Concat(slices.Collect(maps.Values(m.found))...)
	m.mu.Unlock()
	all = slices.DeleteFunc(all, func(f teaching.Match) bool {
		return f.Class != class || m.said[f.File] != nil && m.said[f.File].Settles(class, f.Box)
	})
	teaching.BestFirst(all)
	return all, nil
}
