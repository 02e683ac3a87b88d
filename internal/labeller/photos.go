package labeller

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/server"
)

// Photo is one in a list.
type Photo struct {
	Name string `json:"name"`
	// Version changes with its file.
	Version string `json:"version"`
	Boxes   int    `json:"boxes"`
	Done    bool   `json:"done"`
	Failure string `json:"failure,omitempty"`
}

// Photos is a page of the list.
type Photos struct {
	Total  int     `json:"total"`
	Photos []Photo `json:"photos"`
}

func versionOf(f teaching.File) string { return fmt.Sprintf("%x-%x", f.Size, f.Modified) }

func describe(e entry, all *labels.Labels) Photo {
	p := all.Photo(e.name)
	own := Photo{Name: e.name, Version: versionOf(e.file), Done: all.Done(p), Failure: e.failure}
	if p != nil {
		for _, m := range p.Marks {
			if !m.Rejected {
				own.Boxes++
			}
		}
	}
	return own
}

func (s *Session) photos(r *http.Request) (Photos, error) {
	const most = 200
	all, show, words := s.Store.Labels(), r.FormValue("show"), strings.ToLower(r.FormValue("search"))
	list := slices.DeleteFunc(s.folder.entries(), func(e entry) bool {
		p := all.Photo(e.name)
		switch {
		case words != "" && !strings.Contains(strings.ToLower(e.name), words):
			return true
		case show == "new":
			return p != nil || e.failure != ""
		case show == "started":
			return p == nil || all.Done(p)
		case show == "done":
			return !all.Done(p)
		}
		return show == "unreadable" && e.failure == ""
	})
	page := Photos{len(list), []Photo{}}
	list = list[min(number(r, "from"), len(list)):]
	var names []string
	for _, e := range list[:min(number(r, "count"), most, len(list))] {
		page.Photos, names = append(page.Photos, describe(e, all)), append(names, e.name)
	}
	if r.FormValue("hurry") != "" {
		s.folder.hurry(names...)
	}
	return page, nil
}

// OpenPhoto is all that the photo view shows.
type OpenPhoto struct {
	Photo
	Width     int           `json:"width"`
	Height    int           `json:"height"`
	Marks     []labels.Mark `json:"marks"`
	Proposals []Match       `json:"proposals"`
	Prepared  bool          `json:"prepared"`
	// Place counts from 1. Before and After are its neighbours, or "".
	Place  int    `json:"place"`
	Before string `json:"before"`
	After  string `json:"after"`
}

func (s *Session) photo(r *http.Request) (OpenPhoto, error) {
	e, err := s.folder.find(r.FormValue("name"))
	if err != nil {
		return OpenPhoto{}, err
	}
	s.folder.hurry(e.name)
	all, list := s.Store.Labels(), s.folder.entries()
	open := OpenPhoto{Photo: describe(e, all), Marks: []labels.Mark{}, Proposals: []Match{}, Prepared: e.round > 0}
	at := slices.IndexFunc(list, func(other entry) bool { return other.name == e.name })
	if open.Place = at + 1; at > 0 {
		open.Before = list[at-1].name
	}
	if at+1 < len(list) {
		open.After = list[at+1].name
	}
	if header, err := imaging.LoadHeader(e.file.Path); err == nil {
		open.Width, open.Height = header.Width, header.Height
	} else if open.Failure == "" {
		open.Failure = strings.TrimPrefix(err.Error(), e.file.Path+": ")
	}
	if p := all.Photo(e.name); p != nil {
		open.Marks = append(open.Marks, p.Marks...)
	}
	for _, m := range unsettled(s.teacher.status().model, e, all) {
		open.Proposals = append(open.Proposals, s.match(m))
	}
	return open, nil
}

// unsettled returns the proposals in a photo that await an answer, best first. The model may be nil.
func unsettled(model teaching.Model, e entry, all *labels.Labels) []teaching.Match {
	const most = 300
	if model == nil {
		return nil
	}
	answers := said(all.Photo(e.name), e.file)
	open := slices.DeleteFunc(model.Proposals(e.file), func(m teaching.Match) bool {
		_, exists := all.ClassID(m.Class)
		return m.Score < teaching.Doubtful || !exists || answers.Settles(m.Class, m.Box)
	})
	return open[:min(len(open), most)]
}

// Skipped names photos that are not to be offered.
type Skipped struct {
	Names []string `json:"names"`
}

// next returns the photo that is not done and of which the model is least sure, or one with no name.
// In a large folder it looks at a sample, which moves on with each action.
func (s *Session) next(r *http.Request) (Photo, error) {
	const sample, patience = 600, 300 * time.Millisecond
	skipped, err := server.Body[Skipped](r)
	if err != nil {
		return Photo{}, err
	}
	now, all := s.teacher.await(r.Context(), patience), s.Store.Labels()
	list := slices.DeleteFunc(s.folder.entries(), func(e entry) bool {
		return e.failure != "" || all.Done(all.Photo(e.name)) || slices.Contains(skipped.Names, e.name)
	})
	if ready := slices.DeleteFunc(slices.Clone(list), func(e entry) bool { return e.round == 0 }); len(ready) > 0 {
		list = ready
	} else if len(list) == 0 {
		return Photo{}, nil
	}
	doubts := make([]float64, min(len(list), sample))
	pick := func(i int) entry { return list[(i*len(list)/len(doubts)+now.actions)%len(list)] }
	err = parallel.For(r.Context(), s.Jobs, len(doubts), func(_, i int) error {
		var scores []float64
		for _, m := range unsettled(now.model, pick(i), all) {
			scores = append(scores, m.Score)
		}
		doubts[i] = teaching.Doubt(scores)
		return nil
	})
	return describe(pick(slices.Index(doubts, slices.Max(doubts))), all), err
}
