package labeller

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path/filepath"
	"strconv"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/server"
)

//go:embed page
var embedded embed.FS

// Handler returns the page and its routes. They are no promise to other programs.
func (s *Session) Handler() http.Handler {
	page, _ := fs.Sub(embedded, "page")                                // the name is valid
	_ = mime.AddExtensionType(".js", "text/javascript; charset=utf-8") // Windows's registry may say otherwise
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /api/state", server.JSON(s.state))
	mux.Handle("GET /api/photos", server.JSON(s.photos))
	mux.Handle("GET /api/photo", server.JSON(s.photo))
	mux.Handle("GET /api/matches", server.JSON(s.matches))
	mux.Handle("POST /api/next", server.JSON(s.next))
	mux.Handle("POST /api/do", server.JSON(s.do))
	mux.Handle("POST /api/undo", server.JSON(s.undo))
	mux.HandleFunc("GET /api/picture", s.picture)
	mux.HandleFunc("GET /api/export", s.export)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
		mux.ServeHTTP(w, r)
	})
}

// number returns a parameter of the query, or 0.
func number(r *http.Request, name string) int {
	n, _ := strconv.ParseUint(r.FormValue(name), 10, 31)
	return int(n)
}

// State is what every screen shows.
type State struct {
	// Version changes whenever anything else may have.
	Version string `json:"version"`
	// Actions counts those since the start.
	Actions  int          `json:"actions"`
	Folder   string       `json:"folder"`
	Labels   string       `json:"labels"`
	Notes    []string     `json:"notes,omitempty"`
	Progress Progress     `json:"progress"`
	Done     int          `json:"done"`
	Classes  []ClassState `json:"classes"`
	// Known are the base model's classes.
	Known []string `json:"known,omitempty"`
	// Doing and Failure say why there is no model, or no new one.
	Doing    string `json:"doing"`
	Failure  string `json:"failure"`
	Learning bool   `json:"learning"`
}

// ClassState is part of a [State].
type ClassState struct {
	labels.Class
	Boxes int `json:"boxes"`
	// Unchecked counts the photos that were marked done before there was the class.
	Unchecked int `json:"unchecked"`
}

func (s *Session) state(*http.Request) (State, error) {
	now, all := s.teacher.status(), s.Store.Labels()
	state := State{
		Actions: now.actions, Folder: filepath.Base(s.Photos), Labels: s.Store.Path(), Notes: s.Notes, Progress: s.folder.progress(s.Jobs), Classes: []ClassState{},
		Doing: now.doing, Failure: now.failure, Learning: now.busy || now.learner != nil && now.learned < now.actions,
	}
	if state.Version = fmt.Sprint(now.actions, now.lessons, state.Progress.changes); now.learner != nil {
		state.Known = now.learner.Known()
	}
	boxes, checked, anyChecked := map[string]int{}, map[string]int{}, 0
	for _, p := range all.Photos {
		for _, m := range p.Marks {
			if !m.Rejected {
				boxes[m.Class]++
			}
		}
		for _, class := range p.Checked {
			checked[class]++
		}
		if anyChecked += min(len(p.Checked), 1); all.Done(p) {
			state.Done++
		}
	}
	for _, c := range all.Classes {
		state.Classes = append(state.Classes, ClassState{c, boxes[c.Name], anyChecked - checked[c.Name]})
	}
	return state, nil
}

// Receipt names a step that is saved, so that it can be undone.
type Receipt struct {
	Step string `json:"step"`
}

func (s *Session) do(r *http.Request) (Receipt, error) {
	action, err := server.Body[labels.Action](r)
	if err != nil {
		return Receipt{}, err
	}
	return s.acknowledge(s.Store.Do(action, s.blank))
}

func (s *Session) undo(r *http.Request) (Receipt, error) {
	done, err := server.Body[Receipt](r)
	if err != nil {
		return Receipt{}, err
	}
	return s.acknowledge(s.Store.Undo(done.Step))
}

func (s *Session) acknowledge(step string, err error) (Receipt, error) {
	switch {
	case errors.Is(err, labels.ErrUnsaved):
		return Receipt{}, server.Errorf(http.StatusInsufficientStorage, "%w", err)
	case errors.Is(err, labels.ErrOvertaken):
		return Receipt{}, server.Errorf(http.StatusConflict, "%w", err)
	case err != nil:
		return Receipt{}, server.Errorf(http.StatusBadRequest, "%w", err)
	}
	s.teacher.noteAction()
	return Receipt{step}, nil
}

// blank is a [labels.Blank].
func (s *Session) blank(name string) (*labels.Photo, error) {
	e, err := s.folder.find(name)
	if err != nil {
		return nil, err
	} else if e.failure != "" {
		return nil, fmt.Errorf("%s: %s", name, e.failure)
	}
	header, err := imaging.LoadHeader(e.file.Path)
	if err != nil {
		return nil, err
	}
	s.folder.hurry(name)
	return &labels.Photo{Name: name, Width: header.Width, Height: header.Height, Forecast: s.forecast(e)}, nil
}
