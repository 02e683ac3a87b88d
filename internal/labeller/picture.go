package labeller

import (
	"encoding/json"
	"image/jpeg"
	"math"
	"net/http"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/reduced"
	"github.com/hierdet/hdet/internal/server"
)

// picture answers with a photo, or the part in a "box", whose longer "side" is at most so many pixels. The
// browser never decodes the file itself, so the page shows the pixels that the boxes refer to.
func (s *Session) picture(w http.ResponseWriter, r *http.Request) {
	select {
	case s.decoders <- struct{}{}:
		defer func() { <-s.decoders }()
	case <-r.Context().Done():
		return
	}
	m, err := s.cut(r)
	if err != nil {
		server.Fail(w, err)
		return
	}
	w.Header().Set("Content-Type", "image/jpeg")
	w.Header().Set("Cache-Control", "private, max-age=86400")   // the address has the file's version
	_ = jpeg.Encode(w, m.ToImage(), &jpeg.Options{Quality: 90}) // a client that has left cannot be told
}

func (s *Session) cut(r *http.Request) (*imaging.Image, error) {
	const longest = 8192
	e, err := s.folder.find(r.FormValue("name"))
	if err != nil {
		return nil, err
	}
	header, err := imaging.LoadHeader(e.file.Path)
	if err != nil {
		return nil, server.Errorf(http.StatusUnprocessableEntity, "%w", err)
	}
	part := labels.Box{0, 0, float64(header.Width), float64(header.Height)}
	whole := part.Plain()
	if text := r.FormValue("box"); text != "" {
		if json.Unmarshal([]byte(text), &part) != nil || part.Plain().Intersect(whole).Area() == 0 || max(part[2], part[3]) > 4*max(whole.W, whole.H) {
			return nil, server.Errorf(http.StatusBadRequest, "%.80q is not [x, y, width, height] in the photo", text)
		}
	}
	side := max(min(float64(number(r, "side")), longest, math.Ceil(max(part[2], part[3]))), 1)
	scale := side / max(part[2], part[3])
	m, _, err := reduced.Load(e.file.Path, scale*scale*whole.Area())
	if err != nil {
		return nil, server.Errorf(http.StatusUnprocessableEntity, "%w", err)
	} else if part.Plain() == whole && max(m.Width, m.Height) == int(side) {
		return m, nil
	}
	return m.Crop(part.Plain().Scale(float64(m.Width)/whole.W, float64(m.Height)/whole.H), int(side)), nil
}
