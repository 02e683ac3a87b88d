// Package download fetches archives over connections that may break, and unpacks them
// so that nothing lands outside its folder.
package download

import (
	"context"
	"errors"
	"fmt"
	"io"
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
}

// attempts is the number of tries in a row that may add nothing.
const attempts = 4

// refusal is a failure that another attempt would repeat.
type refusal struct{ error }

// Fetch brings url to path, going on from what path already holds.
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
	have, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return refusal{err}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return refusal{err}
	}
	// Otherwise a .gz file could arrive inflated, and fail its checksum.
	request.Header.Set("Accept-Encoding", "identity")
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return errors.Unwrap(err) // without the URL
	}
	defer response.Body.Close()
	switch code, span := response.StatusCode, response.Header.Get("Content-Range"); {
	case code == http.StatusPartialContent && strings.HasPrefix(span, fmt.Sprintf("bytes %d-", have)):
	case code == http.StatusRequestedRangeNotSatisfiable && span == fmt.Sprintf("bytes */%d", have):
		return nil
	case code == http.StatusOK || code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable:
		if err := file.Truncate(0); err != nil {
			return refusal{err}
		}
		if have = 0; code != http.StatusOK {
			return errors.New("the server did not resume where it was asked to")
		}
	case code >= 500 || code == http.StatusTooManyRequests:
		return fmt.Errorf("the server answers %s", response.Status)
	default:
		return refusal{fmt.Errorf("the server answers %s", response.Status)}
	}
	total := int64(0)
	if response.ContentLength >= 0 {
		total = have + response.ContentLength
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
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("the connection was cut")
		case err != nil:
			return err
		}
	}
}
