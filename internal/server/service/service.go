// Package service answers the routes of `hdet serve`, which openapi.json describes.
//
// A request's body is read first, under a budget that all requests share, so that a slow client
// holds no core. The request then waits in a bounded queue for a worker, which decodes the picture
// and runs the model. Memory is thus bounded by the budget and by the workers' pictures.
package service

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
	"github.com/hierdet/hdet/internal/server"
	"github.com/hierdet/hdet/similarity"
)

//go:embed openapi.json
var description json.RawMessage

// MaxBody is the most bytes in a picture that is sent or fetched.
const MaxBody = 64 << 20

// Service holds what the routes serve.
type Service struct {
	Model *Watched[detector.Model]
	// Index may be nil.
	Index *Watched[similarity.Index]
	Queue *Queue
	// Threshold is that of a request that names none. Nil means the model's own.
	Threshold *float64
	// Fast is that of [detector.Options].
	Fast bool

	bodies budget
}

// Routes adds the service's to a table.
func (s *Service) Routes(routes server.Routes) {
	routes["POST /v1/detect"], routes["POST /v1/retrieve"] = withPicture(s, s.detect), withPicture(s, s.retrieve)
	routes["GET /healthz"] = server.JSON(s.health)
	routes["GET /openapi.json"] = server.JSON(func(*http.Request) (json.RawMessage, error) { return description, nil })
	routes["GET /{$}"] = http.RedirectHandler("/openapi.json", http.StatusFound)
}

type health struct {
	Status    string   `json:"status"`
	Classes   []string `json:"classes"`
	Threshold float64  `json:"threshold"`
	Version   string   `json:"model_version"`
	Index     bool     `json:"index"`
}

func (s *Service) health(*http.Request) (health, error) {
	model, version := s.Model.Get()
	return health{"ok", model.Classes(), least(s.Threshold, model), version, s.Index != nil}, nil
}

// least returns the threshold for a scan, where 0 would mean the model's own.
func least(threshold *float64, model *detector.Model) float64 {
	switch {
	case threshold == nil:
		return model.Threshold()
	case *threshold == 0:
		return detector.WeakThreshold
	}
	return *threshold
}

// checkParameters refuses a misspelt or a repeated one, which would otherwise be ignored in silence.
func checkParameters(r *http.Request, known ...string) error {
	for name, values := range r.URL.Query() {
		if name != "token" && !slices.Contains(known, name) {
			return server.Errorf(http.StatusBadRequest, "there is no parameter %q; there are %s", name, strings.Join(known, " and "))
		} else if len(values) > 1 {
			return server.Errorf(http.StatusBadRequest, "the parameter %q is given more than once", name)
		}
	}
	return nil
}

func (s *Service) detect(r *http.Request, content []byte) (none detectjson.Picture, _ error) {
	if err := checkParameters(r, "threshold"); err != nil {
		return none, err
	}
	threshold := s.Threshold
	if query := r.URL.Query(); query.Has("threshold") {
		p, err := strconv.ParseFloat(query.Get("threshold"), 64)
		if err != nil || !(p >= 0 && p <= 1) {
			return none, server.Errorf(http.StatusBadRequest, "the threshold is a number from 0 to 1, not %q", query.Get("threshold"))
		}
		threshold = &p
	}
	model, _ := s.Model.Get()
	return s.Detect(r.Context(), model, content, threshold)
}

func decode(content []byte) (*imaging.Image, error) {
	picture, err := imaging.Decode(content)
	if err != nil {
		return nil, server.Errorf(http.StatusUnprocessableEntity, "the picture: %w", err)
	}
	return picture, nil
}

// Detect runs a model, in its turn, on the content of a picture's file.
func (s *Service) Detect(ctx context.Context, model *detector.Model, content []byte, threshold *float64) (answer detectjson.Picture, err error) {
	err = s.Queue.run(ctx, func(ctx context.Context, w *worker) error {
		picture, err := decode(content)
		if err != nil {
			return err
		}
		found, err := w.scannerFor(model, detector.Options{Threshold: least(threshold, model), Fast: s.Fast, NoCache: true, Jobs: w.jobs}).Detect(ctx, picture)
		answer = detectjson.Picture{Width: picture.Width, Height: picture.Height, Detections: detectjson.Detections(found, w.numbers)}
		return err
	})
	return answer, err
}

func retrieveParameters(r *http.Request) (top int, box imaging.Box, err error) {
	const usual, most = 10, 1000
	if err := checkParameters(r, "top", "box"); err != nil {
		return 0, box, err
	}
	query, top := r.URL.Query(), usual
	if query.Has("top") {
		if top, err = strconv.Atoi(query.Get("top")); err != nil || top < 1 || top > most {
			return 0, box, server.Errorf(http.StatusBadRequest, "top is a whole number from 1 to %d, not %q", most, query.Get("top"))
		}
	}
	if query.Has("box") {
		if box, err = detectjson.ParseBox(query.Get("box")); err != nil {
			return 0, box, server.Errorf(http.StatusBadRequest, "%w", err)
		}
	}
	return top, box, nil
}

func (s *Service) retrieve(r *http.Request, content []byte) (answer *similarity.Retrieval, _ error) {
	top, box, err := retrieveParameters(r)
	if err != nil {
		return nil, err
	} else if s.Index == nil {
		return nil, server.Errorf(http.StatusNotFound, "this server has no index; start it with --index")
	}
	index, _ := s.Index.Get()
	err = s.Queue.run(r.Context(), func(ctx context.Context, w *worker) error {
		picture, err := decode(content)
		if err != nil {
			return err
		}
		example := similarity.Example{Picture: picture, Box: box}
		answer, err = index.Search(ctx, similarity.Query{Examples: []similarity.Example{example}}, similarity.RetrieveOptions{Top: top, Jobs: w.jobs})
		if errors.Is(err, similarity.ErrQuery) {
			return server.Errorf(http.StatusConflict, "%w", err)
		}
		return err
	})
	return answer, err
}
