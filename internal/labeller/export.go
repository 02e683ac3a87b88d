package labeller

import (
	"archive/zip"
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/server"
)

// export answers with the "model", or the labels as "coco", "voc" or "yolo". The header Hdet-Losses has
// a line for each thing that the format could not hold.
func (s *Session) export(w http.ResponseWriter, r *http.Request) {
	dir, err := os.MkdirTemp("", "hdet-export-")
	if err != nil {
		server.Fail(w, err)
		return
	}
	defer os.RemoveAll(dir)
	var losses []string
	path := filepath.Join(dir, "export")
	if r.FormValue("format") == "model" {
		err = s.writeModel(r.Context(), path)
	} else {
		losses, err = s.writeLabels(r, path)
	}
	if err != nil {
		server.Fail(w, err)
		return
	}
	ending := map[string]string{"model": ".hdet", "coco": "-coco.json", "voc": "-voc.zip", "yolo": "-yolo.zip"}[r.FormValue("format")]
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filepath.Base(s.Photos) + ending}))
	w.Header().Set("Content-Type", "application/octet-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("Hdet-Losses", url.PathEscape(strings.Join(losses, "\n")))
	if !strings.HasSuffix(ending, ".zip") {
		http.ServeFile(w, r, path)
		return
	}
	if archive := zip.NewWriter(w); archive.AddFS(os.DirFS(path)) != nil || archive.Close() != nil {
		panic(http.ErrAbortHandler) // so that the browser does not take a part for the whole
	}
}

func (s *Session) writeModel(ctx context.Context, path string) (err error) {
	now := s.teacher.await(ctx, time.Hour)
	var model *detector.Model
	if now.failure != "" {
		return server.Errorf(http.StatusConflict, "%s", now.failure)
	} else if now.model != nil {
		model, err = now.model.Detector()
	}
	if err != nil {
		return err
	} else if model == nil {
		return server.Errorf(http.StatusConflict, "there is no model yet; draw a box, and wait for its matches")
	}
	return model.Save(path)
}

func (s *Session) writeLabels(r *http.Request, path string) (losses []string, err error) {
	format := r.FormValue("format")
	d := s.Store.Labels().Dataset(s.Photos, r.FormValue("unfinished") != "")
	switch {
	case format != "coco" && format != "voc" && format != "yolo":
		return nil, server.Errorf(http.StatusBadRequest, "the format is model, coco, voc or yolo, not %.40q", format)
	case len(d.Items) == 0:
		return nil, server.Errorf(http.StatusConflict, "no photo is done; mark some as done, or take the unfinished ones too")
	case format != "coco":
		return d.Write(r.Context(), path, dataset.WriteOptions{Format: format, LabelsOnly: r.FormValue("pictures") == "", Jobs: s.Jobs})
	}
	err = atomicfile.Write(path, func(w io.Writer) (err error) {
		losses, err = d.WriteCOCO(w)
		return err
	})
	return losses, err
}
