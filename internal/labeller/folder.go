package labeller

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/server"
)

// entry is one version of a photo. Its name and file never change, and the folder's lock guards the rest.
type entry struct {
	name string
	file teaching.File
	// round is the last in which it was prepared, or 0.
	round          int
	recalled, busy bool
	failure        string
}

// folder is the list of photos, which are the only files that requests can name, and the order of their preparation.
type folder struct {
	root string
	work chan struct{} // signals that there may be some

	mu     sync.Mutex
	list   []*entry // replaced, never changed
	byName map[string]*entry
	// urgent are on a screen, and preferred are labelled. Each is taken from its end.
	urgent, preferred []*entry
	// The list is walked twice: for what the cache has, and then for the rest.
	recalling, preparing int
	round                int
	// changes counts whatever may change the matches.
	changes int
	usual   time.Duration // of preparing one
}

func newFolder(root string) *folder {
	return &folder{root: root, round: 1, work: make(chan struct{}, 1)}
}

// scan lists the folder anew, and returns the entries that have gone or changed.
func (f *folder) scan(ctx context.Context) (gone []*entry, _ error) {
	paths, _, err := filetree.Files(ctx, f.root)
	if err != nil {
		return nil, err
	}
	var list []*entry
	for _, path := range paths {
		if !filetree.IsPicture(path) {
			continue
		}
		name, _ := filepath.Rel(f.root, path) // it was found below the root
		e := &entry{name: filepath.ToSlash(name), file: teaching.File{Path: path}}
		if info, err := os.Stat(path); err == nil {
			e.file.Size, e.file.Modified = info.Size(), info.ModTime().UnixNano()
		}
		if !utf8.ValidString(name) {
			e.name, e.failure = strings.ToValidUTF8(e.name, "?"), "its name is not UTF-8, which a labels file needs; rename it"
		}
		list = append(list, e)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	byName := make(map[string]*entry, len(list))
	for i, e := range list {
		if old := f.byName[e.name]; old != nil && old.file == e.file {
			list[i] = old
		}
		byName[e.name] = list[i]
	}
	if slices.Equal(list, f.list) {
		return nil, nil
	}
	gone = slices.DeleteFunc(slices.Clone(f.list), func(e *entry) bool { return byName[e.name] == e })
	f.list, f.byName, f.recalling, f.preparing = list, byName, 0, 0
	f.changes++
	signal(f.work)
	return gone, nil
}

// find returns a copy of a photo's entry.
func (f *folder) find(name string) (entry, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if e := f.byName[name]; e != nil {
		return *e, nil
	}
	return entry{}, server.Errorf(http.StatusNotFound, "the folder has no photo %q", name)
}

// entries returns a copy of each.
func (f *folder) entries() []entry {
	f.mu.Lock()
	defer f.mu.Unlock()
	copies := make([]entry, len(f.list))
	for i, e := range f.list {
		copies[i] = *e
	}
	return copies
}

func (f *folder) nameOf(file teaching.File) string {
	return filepath.ToSlash(strings.TrimLeft(strings.TrimPrefix(file.Path, f.root), string(filepath.Separator)))
}

// hurry has some photos prepared next, in their order.
func (f *folder) hurry(names ...string) {
	const most = 200
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range slices.Backward(names) {
		if e := f.byName[name]; e != nil && f.wants(e) {
			f.urgent = append(slices.DeleteFunc(f.urgent, func(other *entry) bool { return other == e }), e)
		}
	}
	f.urgent = f.urgent[max(len(f.urgent)-most, 0):]
	signal(f.work)
}

// prefer has some photos prepared before the others that are on no screen.
func (f *folder) prefer(names []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, name := range names {
		if e := f.byName[name]; e != nil {
			f.preferred = append(f.preferred, e)
		}
	}
}

// again has all photos prepared once more, going on from where the last round has come to.
func (f *folder) again() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.round++
	signal(f.work)
}

func (f *folder) wants(e *entry) bool { return e.round < f.round && !e.busy && e.failure == "" }

type task struct {
	*entry
	inRound    int
	recallOnly bool
}

// take waits for a photo to prepare, or for ctx to end.
func (f *folder) take(ctx context.Context) task {
	for {
		if t := f.next(); t.entry != nil {
			signal(f.work) // for the next worker
			return t
		} else if !sleep(ctx, time.Hour, f.work) {
			return t
		}
	}
}

func (f *folder) next() task {
	f.mu.Lock()
	defer f.mu.Unlock()
	pop := func(stack *[]*entry) *entry {
		for len(*stack) > 0 {
			e := (*stack)[len(*stack)-1]
			if *stack = (*stack)[:len(*stack)-1]; f.wants(e) {
				return e
			}
		}
		return nil
	}
	t := task{entry: pop(&f.urgent), inRound: f.round}
	for ; t.entry == nil && f.recalling < len(f.list); f.recalling++ {
		if e := f.list[f.recalling]; !e.recalled && f.wants(e) {
			t.entry, t.recallOnly = e, true
		}
	}
	if t.entry == nil {
		t.entry = pop(&f.preferred)
	}
	for tried := 0; t.entry == nil && tried < len(f.list); tried++ {
		if e := f.list[f.preparing]; f.wants(e) {
			t.entry = e
		}
		f.preparing = (f.preparing + 1) % len(f.list)
	}
	if t.entry != nil {
		t.busy, t.recalled = true, true
	}
	return t
}

// finish records how a task went, and reports whether its photo is still in the list.
func (f *folder) finish(t task, ready bool, took time.Duration, err error) bool {
	const remembered = 20 // photos, in the usual time
	f.mu.Lock()
	defer f.mu.Unlock()
	if t.busy = false; err != nil {
		t.failure = strings.TrimPrefix(err.Error(), t.file.Path+": ")
	} else if ready {
		t.round = t.inRound
	}
	if err == nil && took > 0 && f.usual == 0 {
		f.usual = took
	} else if err == nil && took > 0 {
		f.usual += (took - f.usual) / remembered
	}
	f.changes++
	return f.byName[t.name] == t.entry
}

// Progress tells how far the folder is prepared.
type Progress struct {
	Photos     int `json:"photos"`
	Prepared   int `json:"prepared"`
	Unreadable int `json:"unreadable"`
	// SecondsLeft is 0 if it is not known.
	SecondsLeft float64 `json:"seconds_left"`
	changes     int
}

func (f *folder) progress(jobs int) Progress {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := Progress{Photos: len(f.list), changes: f.changes}
	for _, e := range f.list {
		if e.failure != "" {
			p.Unreadable++
		} else if e.round == f.round {
			p.Prepared++
		}
	}
	p.SecondsLeft = f.usual.Seconds() * float64(p.Photos-p.Prepared-p.Unreadable) / float64(jobs)
	return p
}
