package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/imaging/video"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/detectjson"
	"github.com/hierdet/hdet/internal/filetree"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

// frameJSON is a picture's line with its place in a video.
type frameJSON struct {
	detectjson.Picture
	Frame   int      `json:"frame"`
	Seconds *float64 `json:"seconds,omitempty"`
}

// A videoJob is a source of frames, and the file to draw them in, if any.
type videoJob struct{ source, drawing string }

// separateVideos takes the videos out of the paths, and checks the flags for them.
func (a *app) separateVideos(f *detectFlags, paths []string) (pictures []string, videos []videoJob, _ error) {
	var names filetree.Names
	for _, path := range paths {
		if !video.Is(path) {
			pictures = append(pictures, path)
			continue
		}
		job, name := videoJob{source: path}, video.Name(path)
		switch {
		case f.format.value != "jsonl":
			return nil, nil, usagef("%s is a video, and --format %s has no place for frames", name, f.format.value)
		case f.runner.onSlurm():
			return nil, nil, usagef("%s is a video, which only --runner local reads", name)
		case f.draw != "":
			job.drawing = filepath.Join(f.draw, names.Claim(withoutExt(filepath.Base(name)))+".mp4")
			if slices.ContainsFunc(paths, func(read string) bool { return realPath(read) == realPath(job.drawing) }) {
				return nil, nil, usagef("--draw %s would replace the video being read; name another folder", f.draw)
			}
			if err := cmp.Or(atomicfile.PrepareFolder(f.draw), a.checkFree(job.drawing)); err != nil {
				return nil, nil, err
			}
		}
		videos = append(videos, job)
	}
	return pictures, videos, nil
}

// detectInVideos writes a line for each frame, and returns how many videos could be read.
// Ctrl-C is the usual end of a camera or a stream, and keeps what was found.
func (a *app) detectInVideos(ctx context.Context, b batch, videos []videoJob, w io.Writer) (read int, _ error) {
	if _, set := os.LookupEnv("OPENCV_FFMPEG_LOGLEVEL"); !set {
		_ = os.Setenv("OPENCV_FFMPEG_LOGLEVEL", "-8") // quiet: its lines name no file, and break the progress bar
	}
	b.scan.Jobs, b.scan.NoCache = a.jobs, true
	for _, job := range videos {
		reader, err := video.Open(job.source)
		if err != nil {
			a.report.unreadable(err.Error())
			continue
		}
		s := &screening{app: a, videoJob: job, reader: reader, scanner: b.model.NewScanner(b.scan), pen: pictures.NewPen(b.model), out: w, chosen: b.chosen, numbers: b.numbers}
		err = s.scan(ctx)
		stopped := errors.Is(err, context.Canceled) && video.IsLive(job.source)
		if stopped {
			err = nil
		}
		if err = errors.Join(s.finish(err), reader.Close()); err != nil {
			return read, err
		}
		if s.frames > 0 {
			read++
		}
		if stopped {
			break
		}
	}
	return read, nil
}

// A screening is the scan of one video.
type screening struct {
	*app
	videoJob
	reader  *video.Reader
	scanner *detector.Scanner
	pen     pictures.Pen
	out     io.Writer
	chosen  selection
	numbers map[string]int

	drawn           *video.Writer // from the first frame on
	frames, objects int
}

func (s *screening) scan(ctx context.Context) error {
	meter := s.report.startMeter()
	defer meter.stop()
	var found []detector.Detection
	for ; ctx.Err() == nil; s.frames++ {
		m, err := s.reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			found, err = s.scanner.DetectInto(ctx, found, m)
		}
		if err == nil {
			err = s.emit(m, s.chosen.keep(slices.Clone(found)))
		}
		if err != nil {
			return err
		}
		if s.frames < s.reader.Frames {
			meter.count("detecting", s.frames+1, s.reader.Frames)
		}
	}
	return ctx.Err()
}

// emit writes a frame's line, and draws it.
func (s *screening) emit(m *imaging.Image, found []detector.Detection) error {
	s.objects += len(found)
	line := frameJSON{Picture: pictureLine(video.Name(s.source), scanned{Width: m.Width, Height: m.Height, Found: found}, s.numbers), Frame: s.frames}
	if s.reader.FPS > 0 {
		line.Seconds = new(math.Round(1000*float64(s.frames)/s.reader.FPS) / 1000)
	}
	if terminalWidth(s.out) > 0 {
		s.report.erase()
	}
	if err := writeJSON(s.out, line); err != nil || s.drawing == "" {
		return err
	}
	marked, err := s.pen.Draw(m, s.chosen.drawn(found))
	if err == nil && s.drawn == nil {
		s.drawn, err = video.Create(s.drawing, m.Width, m.Height, s.reader.FPS)
	}
	if err != nil {
		return err
	}
	return s.drawn.Write(marked)
}

// finish keeps the drawn video unless the scan has failed, and says what was read.
func (s *screening) finish(err error) error {
	switch {
	case s.drawn != nil && err != nil:
		return errors.Join(err, s.drawn.Discard())
	case s.drawn != nil:
		err = s.drawn.Close()
	}
	if err != nil {
		return err
	}
	name := video.Name(s.source)
	if s.frames == 0 {
		s.report.unreadable(name + ": no frame can be decoded")
		return nil
	}
	const slack = 0.95 // a declared count may be an estimate
	if !video.IsLive(s.source) && float64(s.frames+1) < slack*float64(s.reader.Frames) {
		s.report.warn(fmt.Sprintf("%s declares %d frames and gave %d; it may be cut short", name, s.reader.Frames, s.frames))
	}
	s.report.note(fmt.Sprintf("%s: %s in %s", name, textfile.Count(s.objects, "detection"), textfile.Count(s.frames, "frame")))
	return nil
}
