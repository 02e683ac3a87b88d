package labeller

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"time"

	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
)

// Match is a box to be answered, or one that has been.
type Match struct {
	Photo   string      `json:"photo"`
	Version string      `json:"version"`
	Mark    labels.Mark `json:"mark"`
	Score   float64     `json:"score"`
}

func (s *Session) match(m teaching.Match) Match {
	return Match{s.folder.nameOf(m.File), versionOf(m.File), labels.Mark{Class: m.Class, Box: labels.BoxOf(m.Box)}, m.Score}
}

// Matches is the head of a class's list, and what is known of the class.
type Matches struct {
	Matches []Match `json:"matches"`
	Total   int     `json:"total"`
	// Behind is set if the model has yet to learn from the last answers.
	Behind   bool     `json:"behind"`
	Siblings []string `json:"siblings,omitempty"`
	Known    bool     `json:"known"`
	Quality  Quality  `json:"quality"`
}

// matches shows the "best", those in "doubt", or the boxes that were "accepted" or "rejected".
func (s *Session) matches(r *http.Request) (reply Matches, err error) {
	const most, patience = 600, 3 * time.Second
	class, now := r.FormValue("class"), s.teacher.status()
	if now.learner != nil && !now.learner.Rescans() {
		now = s.teacher.await(r.Context(), patience)
	}
	all := s.Store.Labels()
	if _, exists := all.ClassID(class); !exists {
		return Matches{Matches: []Match{}, Behind: true}, nil // its first box may be on its way
	}
	var open []teaching.Match
	if now.model != nil {
		reply.Siblings, reply.Known = now.model.Kin(class)
		if open, err = now.model.Matches(r.Context(), class); err != nil {
			return reply, err
		}
	}
	if reply.Behind = now.learned < s.teacher.status().actions; reply.Behind || now.failure != "" {
		open = slices.DeleteFunc(open, func(m teaching.Match) bool {
			answers := said(all.Photo(s.folder.nameOf(m.File)), m.File)
			return answers.Settles(class, m.Box)
		})
	}
	reply.Quality = assess(all, class, open)
	open = slices.DeleteFunc(open, func(m teaching.Match) bool { return m.Score < teaching.Weak/10 })
	switch show := r.FormValue("show"); show {
	case "accepted", "rejected":
		reply.Matches = s.answered(all, class, show == "rejected")
		reply.Total = len(reply.Matches)
	case "doubt":
		slices.SortStableFunc(open, func(a, b teaching.Match) int {
			return cmp.Compare(math.Abs(a.Score-teaching.Sure), math.Abs(b.Score-teaching.Sure))
		})
		fallthrough
	default:
		reply.Total, reply.Matches = len(open), []Match{}
		for _, m := range open[:min(len(open), most)] {
			reply.Matches = append(reply.Matches, s.match(m))
		}
	}
	reply.Matches = reply.Matches[:min(len(reply.Matches), number(r, "count"))]
	return reply, nil
}

// answered returns a class's marks, from the photo that was labelled last.
func (s *Session) answered(all *labels.Labels, class string, rejected bool) []Match {
	list := []Match{}
	for _, p := range slices.Backward(all.Photos) {
		for _, m := range p.Marks {
			if m.Class != class || m.Rejected != rejected {
				continue
			}
			if e, err := s.folder.find(p.Name); err == nil {
				list = append(list, Match{Photo: p.Name, Version: versionOf(e.file), Mark: m})
			}
		}
	}
	return list
}
