package service

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hierdet/hdet/internal/server"
)

// mostHeld is the most bytes that all requests' bodies may hold together.
const mostHeld = 4 * MaxBody

// stallTime is the longest pause within a body.
var stallTime = 10 * time.Second

// A budget counts the bytes of the bodies that are in memory.
type budget struct{ held atomic.Int64 }

// meteredBody charges what it reads to a budget, and gives up on a client that stalls.
type meteredBody struct {
	io.Reader
	control *http.ResponseController
	end     time.Time
	budget  *budget
	taken   int64
}

func (b *meteredBody) Read(p []byte) (int, error) {
	if err := b.control.SetReadDeadline(time.Now().Add(min(stallTime, time.Until(b.end)))); err != nil {
		return 0, err
	}
	n, err := b.Reader.Read(p)
	if b.taken += int64(n); b.budget.held.Add(int64(n)) > mostHeld {
		return n, errBusy
	}
	return n, err
}

// withPicture returns a handler that reads a request's body for a function, and answers with its value.
func withPicture[T any](s *Service, answer func(*http.Request, []byte) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		server.JSON(func(r *http.Request) (none T, _ error) {
			body := &meteredBody{Reader: r.Body, control: http.NewResponseController(w), end: time.Now().Add(time.Minute), budget: &s.bodies}
			defer func() { s.bodies.held.Add(-body.taken) }()
			content, err := readBody(r, body)
			if err != nil {
				return none, err
			}
			// The connection is still watched for the client's leaving, and a deadline would count as that.
			if err := body.control.SetReadDeadline(time.Time{}); err != nil {
				return none, err
			}
			return answer(r, content)
		})(w, r)
	}
}

func readBody(r *http.Request, body io.Reader) ([]byte, error) {
	const trusted = 1 << 20 // of a declared length
	tooLarge := server.Errorf(http.StatusRequestEntityTooLarge, "the picture is over the limit of %d MiB", MaxBody>>20)
	if r.ContentLength > MaxBody {
		return nil, tooLarge
	} else if strings.HasPrefix(r.Header.Get("Content-Type"), "multipart/") {
		return nil, server.Errorf(http.StatusUnsupportedMediaType, "send the picture's bytes as the body, as with curl --data-binary @photo.jpg, and not a form")
	}
	content := bytes.NewBuffer(make([]byte, 0, min(r.ContentLength, trusted)+1+bytes.MinRead))
	_, err := content.ReadFrom(body)
	switch _, large := errors.AsType[*http.MaxBytesError](err); {
	case large:
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, server.Errorf(http.StatusRequestTimeout, "the picture came too slowly")
	case err != nil && !errors.Is(err, errBusy):
		return nil, server.Errorf(http.StatusBadRequest, "the request's body: %w", err)
	}
	return content.Bytes(), err
}
