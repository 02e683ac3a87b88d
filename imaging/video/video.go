// Package video reads the frames of video files, cameras and streams, and writes MP4 files.
//
// It works through OpenCV, in programs built with the tag opencv. In others, [Open] and
// [Create] fail with a message that says how to build one.
//
// A source is a file, a URL such as rtsp://host/path, or a camera: camera:0, or on Linux
// /dev/video0. Frames have three channels, and are upright as a phone's file says.
package video

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/filetree"
)

var (
	cameraPattern = regexp.MustCompile(`^(?:camera:|/dev/video)(\d{1,2})$`)
	streamPattern = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)
	// secretPattern matches a URL up to the end of its user and password, and its query.
	secretPattern = regexp.MustCompile(`(://)[^/]*@|\?.*`)
)

// IsLive reports whether a source is a camera or a stream, and so may never end.
func IsLive(source string) bool {
	return cameraPattern.MatchString(source) || streamPattern.MatchString(source)
}

// Is reports whether a source is meant for [Open]. A file is, unless it is named as a
// picture, if it has a video's extension or starts like a video.
func Is(source string) bool {
	extensions := []string{".avi", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv", ".y4m"}
	if IsLive(source) {
		return true
	}
	if info, err := os.Stat(source); filetree.IsPicture(source) || err == nil && info.IsDir() {
		return false
	}
	_, err := imaging.LoadHeader(source)
	return errors.Is(err, imaging.ErrVideo) || slices.Contains(extensions, strings.ToLower(filepath.Ext(source)))
}

// Name returns a source as it may be shown: a URL loses its user, password and query.
func Name(source string) string {
	if !streamPattern.MatchString(source) {
		return source
	}
	return secretPattern.ReplaceAllString(source, "$1")
}

// Reader gives the frames of a source in turn. It holds one at a time.
type Reader struct {
	// FPS is the declared number of frames a second, and Frames their declared number,
	// which some formats only estimate. Either is 0 if it is not known.
	FPS    float64
	Frames int

	capture *capture
	frame   imaging.Image
}

// Open starts to read a source. Errors are one line that starts with its [Name].
func Open(source string) (*Reader, error) {
	c, err := openSource(source)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Name(source), err)
	}
	known := func(x float64) float64 {
		if x > 0 && x < math.MaxInt32 {
			return x
		}
		return 0
	}
	fps, frames := c.declared()
	return &Reader{FPS: known(fps), Frames: int(known(frames)), capture: c}, nil
}

func openSource(source string) (*capture, error) {
	if match := cameraPattern.FindStringSubmatch(source); match != nil {
		number, _ := strconv.Atoi(match[1]) // two digits always fit
		return openCamera(number)
	}
	if IsLive(source) {
		return openAddress(source, "the stream does not answer, or holds no video")
	}
	f, err := os.Open(source)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	// FFmpeg would take the start of a relative name such as 12:30.mp4 for a protocol.
	path, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	return openAddress(path, "the video is damaged, or of a kind that OpenCV cannot decode")
}

// Read returns the next frame, which the call after it overwrites. It returns [io.EOF] at
// the end, which OpenCV does not tell from damage or a lost connection.
func (r *Reader) Read() (*imaging.Image, error) {
	width, height, bgr := r.capture.read()
	if len(bgr) == 0 {
		return nil, io.EOF
	}
	if width != r.frame.Width || height != r.frame.Height {
		r.frame = *imaging.New(width, height, 3)
	}
	red, green, blue := r.frame.Plane(0), r.frame.Plane(1), r.frame.Plane(2)
	for i := range red {
		p := bgr[3*i : 3*i+3]
		blue[i], green[i], red[i] = p[0], p[1], p[2]
	}
	return &r.frame, nil
}

// Close releases the source.
func (r *Reader) Close() error { return r.capture.close() }

// Writer makes an MPEG-4 file without sound. The file appears, whole, at [Writer.Close].
type Writer struct {
	path, temp            string
	encoder               *encoder
	width, height, frames int
	bgr                   []uint8
}

// Create starts a file of so many frames a second, or 25 if fps is 0. An odd width or
// height loses its last pixel.
func Create(path string, width, height int, fps float64) (*Writer, error) {
	w := &Writer{path: path, width: width, height: height}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		w.temp = filepath.Join(dir, ".hdet-"+rand.Text()[:10]+".mp4")
		err = os.WriteFile(w.temp, nil, 0o666) // OpenCV would not say what is wrong
	}
	if err == nil {
		if w.encoder, err = openEncoder(w.temp, width, height, cmp.Or(fps, 25)); err != nil {
			_ = os.Remove(w.temp)
		}
	}
	if err != nil {
		return nil, w.failed(err)
	}
	w.bgr = make([]uint8, 3*width*height)
	return w, nil
}

func (w *Writer) failed(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot write %s: %w", w.path, err)
}

// Write adds a frame, which is resized if it differs from the file's size.
func (w *Writer) Write(m *imaging.Image) error {
	if m.Width != w.width || m.Height != w.height {
		m = imaging.Resize(m, w.width, w.height)
	}
	red, green, blue := m.Plane(0), m.Plane(1%m.Channels), m.Plane(2%m.Channels)
	for i := range red {
		p := w.bgr[3*i : 3*i+3]
		p[0], p[1], p[2] = blue[i], green[i], red[i]
	}
	w.frames++
	return w.encoder.write(w.width, w.height, w.bgr)
}

// Close finishes the file. OpenCV reports no failure to write, so the file must open and
// hold every frame before it replaces an earlier one.
func (w *Writer) Close() error {
	defer os.Remove(w.temp)
	if err := w.encoder.close(); err != nil {
		return w.failed(err)
	}
	r, err := Open(w.temp)
	if err == nil {
		err = r.Close()
	}
	if err != nil || r.Frames != w.frames {
		return w.failed(errors.New("frames are missing from it; the disk may be full"))
	}
	return atomicfile.Adopt(w.temp, w.path)
}

// Discard is [Writer.Close] for a file that is not wanted after all.
func (w *Writer) Discard() error { return errors.Join(w.encoder.close(), os.Remove(w.temp)) }
