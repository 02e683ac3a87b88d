//go:build opencv

package video_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/imaging/video"
	"github.com/hierdet/hdet/internal/toy"
)

const frames = 12

// level is that of a channel of the left half of a frame. The right half is black.
func level(frame, channel int) int { return 200 - 70*channel + 4*frame }

func writeFilm(path string) {
	w := toy.Must(video.Create(path, 64, 48, 10))
	for f := range frames {
		scale := 1 + f%2 // every other frame must be resized
		m := imaging.New(64*scale, 48*scale, 3)
		for i := range m.Pix {
			if i%m.Width < m.Width/2 {
				m.Pix[i] = uint8(level(f, i/(m.Width*m.Height)))
			}
		}
		toy.Check(w.Write(m))
	}
	toy.Check(w.Close())
}

func TestFramesComeBackFromFilesAndStreams(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "12:30 a ! b %02d.mp4"
	writeFilm(name)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, name) }))
	defer server.Close()
	for _, source := range []string{name, server.URL + "/film"} {
		r := toy.Must(video.Open(source))
		if r.FPS != 10 || r.Frames != frames {
			t.Errorf("%s declares %d frames at %g a second", source, r.Frames, r.FPS)
		}
		for f := range frames {
			m := toy.Must(r.Read())
			for c := range 3 {
				row := m.Plane(c)[20*64:]
				if gap := int(row[10]) - level(f, c); m.Width != 64 || m.Height != 48 || max(gap, -gap) > 8 || row[54] > 8 {
					t.Errorf("%s: frame %d, channel %d has %d and %d", source, f, c, row[10], row[54])
				}
			}
		}
		if _, err := r.Read(); !errors.Is(err, io.EOF) {
			t.Errorf("%s ends with %v", source, err)
		}
		toy.Check(r.Close())
	}
}

// A phone stores its frames as the sensor lies, and says in the track's matrix how to turn them (ISO/IEC 14496-12).
func TestFramesAreTurnedAsTheFileSays(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFilm("flat.mp4")
	for _, c := range []struct {
		clockwise     int
		cos, sin      int32
		width, height int
		lit, dark     image.Point // where the stored left and right halves belong
	}{
		{90, 0, 1, 48, 64, image.Pt(24, 10), image.Pt(24, 54)},
		{180, -1, 0, 64, 48, image.Pt(54, 24), image.Pt(10, 24)},
		{270, 0, -1, 48, 64, image.Pt(24, 54), image.Pt(24, 10)},
	} {
		film := toy.Must(os.ReadFile("flat.mp4"))
		const one, matrixAt = 1 << 16, 44
		toy.Must(binary.Encode(film[bytes.LastIndex(film, []byte("tkhd"))+matrixAt:], binary.BigEndian, []int32{c.cos * one, c.sin * one, 0, -c.sin * one, c.cos * one}))
		toy.Check(os.WriteFile("turned.mp4", film, 0o666))
		r := toy.Must(video.Open("turned.mp4"))
		for range 2 {
			m := toy.Must(r.Read())
			at := func(p image.Point) uint8 { return m.Plane(0)[p.Y*m.Width+p.X] }
			if m.Width != c.width || m.Height != c.height || at(c.lit) < 190 || at(c.dark) > 8 {
				t.Errorf("turned by %d degrees, a frame of %d x %d is not upright", c.clockwise, m.Width, m.Height)
			}
		}
		toy.Check(r.Close())
	}
}

func TestFailuresNameTheSourceAndTheCause(t *testing.T) {
	t.Chdir(t.TempDir())
	toy.Check(os.WriteFile("text.mp4", []byte("no film"), 0o666))
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	for source, want := range map[string]string{
		"missing.mp4": "missing.mp4: no such file", "text.mp4": "text.mp4: the video is damaged", "camera:63": "camera:63: there is no such camera",
		strings.Replace(server.URL, "//", "//me:secret@", 1): server.URL + ": the stream does not answer",
	} {
		if _, err := video.Open(source); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := video.Create("missing/a.mp4", 64, 48, 0); err == nil || !strings.HasPrefix(err.Error(), "cannot write missing/a.mp4: no such") {
		t.Errorf("got %v", err)
	}
	toy.Check(toy.Must(video.Create("unwanted.mp4", 64, 48, 0)).Discard())
	if left := toy.Must(os.ReadDir(".")); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}
