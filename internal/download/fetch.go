// Package download fetches files over connections that may break, and unpacks archives
// so that nothing lands outside their folder.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"
)

// Fetcher downloads files.
type Fetcher struct {
	// Pause is the wait after a failed attempt, and Patience the longest silence within one.
	Pause, Patience time.Duration
	// Progress is told the bytes so far and in all, the latter 0 if the server does not say.
	Progress func(done, total int64)
	// Checked says that the caller will test a checksum. Only then are pieces joined
	// that have no validator (RFC 9110, 8.8) to show that they are of one file.
	Checked bool
	// Token, if set, is sent as a bearer token to the URL's own origin, and to no other.
	Token string
}

// attempts is the number of tries in a row that may add nothing.
const attempts = 4

// refusal is a failure that another attempt would repeat.
type refusal struct{ error }

var errMoreDue = errors.New("the server sent only a part")

// validatorPath names the file that holds the validator of the piece at path.
func validatorPath(path string) string { return path + ".validator" }

// Discard removes what [Fetcher.Fetch] has brought to path.
func Discard(path string) {
	_ = os.Remove(path) // what stays is fetched over, or fails its check again
	_ = os.Remove(validatorPath(path))
}

// Fetch brings url to path, going on from what path already holds if the server still
// has the same file. It keeps a small file beside path, which [Discard] removes.
func (f *Fetcher) Fetch(ctx context.Context, url, path string) (err error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	furthest := int64(-1)
	for failures := 0; ; failures++ {
		if err = f.attempt(ctx, url, file); err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		if size, _ := file.Seek(0, io.SeekEnd); size > furthest { // a failure gives 0, which is no progress
			furthest, failures = size, 0
		}
		if _, final := errors.AsType[refusal](err); final || failures == attempts-1 {
			return fmt.Errorf("cannot download %s: %w", url, err)
		}
		if errors.Is(err, errMoreDue) && failures == 0 {
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(f.Pause << failures):
		}
	}
}

func (f *Fetcher) attempt(ctx context.Context, url string, file *os.File) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(f.Patience, func() { cancel(errors.New("the server has stopped sending")) })
	defer watchdog.Stop()
	held, err := f.resumable(file)
	if err != nil {
		return refusal{err}
	}
	response, err := f.ask(ctx, url, held)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	have, total, err := place(response, file, held)
	if err != nil || response.StatusCode == http.StatusRequestedRangeNotSatisfiable {
		return err
	}
	for buffer := make([]byte, 1<<16); ; {
		n, err := response.Body.Read(buffer)
		watchdog.Reset(f.Patience)
		if _, err := file.WriteAt(buffer[:n], have); err != nil {
			return refusal{err}
		}
		have += int64(n)
		switch f.Progress(have, total); {
		case errors.Is(err, io.EOF):
			// Where a part comes without the whole length, only the answer 416 marks the end.
			if have < total || total == 0 && response.StatusCode == http.StatusPartialContent {
				return errMoreDue
			}
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("the connection was cut")
		case err != nil:
			return err
		}
	}
}

// A piece is the start of a file.
type piece struct {
	size      int64
	validator string
}

// resumable returns the piece in file that may be continued, which may be empty.
func (f *Fetcher) resumable(file *os.File) (piece, error) {
	validator, err := os.ReadFile(validatorPath(file.Name()))
	if readable := err == nil || errors.Is(err, fs.ErrNotExist); !readable || len(validator) == 0 && !f.Checked {
		return piece{}, nil // the download starts again
	}
	size, err := file.Seek(0, io.SeekEnd)
	return piece{size, string(validator)}, err
}

// ask requests what follows the piece.
func (f *Fetcher) ask(ctx context.Context, url string, held piece) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, refusal{err}
	}
	// Otherwise a .gz file could arrive inflated, and fail its checksum.
	request.Header.Set("Accept-Encoding", "identity")
	if f.Token != "" {
		request.Header.Set("Authorization", "Bearer "+f.Token)
	}
	if held.size > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", held.size))
		if held.validator != "" {
			request.Header.Set("If-Range", held.validator)
		}
	}
	client := *http.DefaultClient
	client.CheckRedirect = withinOrigin
	response, err := client.Do(request)
	return response, errors.Unwrap(err) // without the URL
}

// withinOrigin keeps the token from other origins. Left alone, net/http passes it to
// subdomains and to other ports.
func withinOrigin(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 {
		return refusal{errors.New("the server redirects without end")}
	}
	if first := earlier[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
		next.Header.Del("Authorization")
	}
	return nil
}

// place readies file for the response's body. It returns where that starts, and the
// whole length or 0.
func place(response *http.Response, file *os.File, held piece) (start, total int64, err error) {
	code, span, validator := response.StatusCode, response.Header.Get("Content-Range"), strongValidator(response.Header)
	same := held.validator == "" || validator == "" || validator == held.validator
	switch {
	case code == http.StatusPartialContent && same && strings.HasPrefix(span, fmt.Sprintf("bytes %d-", held.size)):
		_, whole, _ := strings.Cut(span, "/")
		_, _ = fmt.Sscan(whole, &total) // "*" leaves 0
		if held.size == 0 {
			err = restart(file, validator)
		}
		return held.size, total, err
	case code == http.StatusRequestedRangeNotSatisfiable && same && held.size > 0 && span == fmt.Sprintf("bytes */%d", held.size):
		return held.size, held.size, nil
	case code == http.StatusOK:
		return 0, max(response.ContentLength, 0), restart(file, validator)
	case code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable:
		return 0, 0, errors.Join(errors.New("the server did not resume where it was asked to"), restart(file, ""))
	case code >= 500 || code == http.StatusTooManyRequests:
		return 0, 0, fmt.Errorf("the server answers %s", response.Status)
	}
	return 0, 0, refusal{fmt.Errorf("the server answers %s", response.Status)}
}

// restart empties file for a download with the given validator.
func restart(file *os.File, validator string) error {
	err := file.Truncate(0)
	if err == nil {
		err = os.WriteFile(validatorPath(file.Name()), []byte(validator), 0o666)
	}
	if err != nil {
		return refusal{err}
	}
	return nil
}

// strongValidator returns what may be sent in If-Range, or "".
func strongValidator(h http.Header) string {
	if tag := h.Get("ETag"); tag != "" && !strings.HasPrefix(tag, "W/") {
		return tag
	}
	return h.Get("Last-Modified")
}
