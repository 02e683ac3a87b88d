package report

import (
	"bytes"
	"context"
	"fmt"
	"image/jpeg"
	"net/http"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/parallel"
)

const (
	photoFolder = "photos"
	// A photo is copied as it is up to copiedBytes, and otherwise reduced to photoSide pixels.
	copiedBytes, photoSide = 256 << 10, 1600
)

// photo is a picture of the set, as the page knows it.
type photo struct {
	Name   string `json:"name"`
	Width  int    `json:"width"`
	Height int    `json:"height"`
	// File is empty if the picture cannot be read, since results can be scored without their pictures.
	File   string  `json:"file"`
	Labels []label `json:"labels"`
}

type label struct {
	Class   string     `json:"class"`
	Box     [4]float64 `json:"box"`
	Ignored bool       `json:"ignored,omitempty"`
}

// writePhotos saves the pictures that hold a mistake at some threshold. The others stay nil.
func (e *Evaluation) writePhotos(ctx context.Context, dir string, runs []runMistakes) ([]*photo, error) {
	photos := make([]*photo, len(e.set.Items))
	for _, run := range runs {
		for _, m := range run.Mistakes {
			photos[m.Photo] = &photo{Labels: []label{}}
		}
	}
	if err := os.MkdirAll(filepath.Join(dir, photoFolder), 0o777); err != nil {
		return nil, err
	}
	return photos, parallel.For(ctx, parallel.Jobs(0), len(photos), func(_, i int) error {
		p, item := photos[i], &e.set.Items[i]
		if p == nil {
			return nil
		}
		for _, o := range item.Objects {
			p.Labels = append(p.Labels, label{e.set.Classes[o.Class], tenths(o.Box), o.Ignore})
		}
		var content []byte
		if content, p.Width, p.Height = forBrowser(item); content == nil {
			p.Name = item.Name
			return nil
		}
		p.Name, p.File = item.Name, fmt.Sprintf("%s/%06d.jpg", photoFolder, i+1)
		return os.WriteFile(filepath.Join(dir, p.File), content, 0o666)
	})
}

// forBrowser returns a JPEG file that shows a picture as its boxes mean it, or nil, and the picture's full size.
func forBrowser(item *dataset.Item) (content []byte, width, height int) {
	if h, err := imaging.LoadHeader(item.Path); err == nil && h.Orientation == 1 && !h.CutShort {
		if content, err := os.ReadFile(item.Path); err == nil && len(content) <= copiedBytes && http.DetectContentType(content) == "image/jpeg" {
			return content, h.Width, h.Height
		}
	}
	m, err := item.Load()
	if err != nil {
		return nil, item.Width, item.Height
	}
	width, height = m.Width, m.Height
	if side := max(width, height); side > photoSide {
		m = imaging.Resize(m, max(width*photoSide/side, 1), max(height*photoSide/side, 1))
	}
	var encoded bytes.Buffer
	_ = jpeg.Encode(&encoded, m.ToImage(), &jpeg.Options{Quality: 80}) // fails only for a side of 65,536
	return encoded.Bytes(), width, height
}
