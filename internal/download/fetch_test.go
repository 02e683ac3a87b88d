package download

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func fetched(t *testing.T, f Fetcher, path string, serve http.HandlerFunc) (string, error) {
	t.Helper()
	server := httptest.NewServer(serve)
	defer server.Close()
	f.Patience, f.Progress = time.Minute, func(int64, int64) {}
	err := f.Fetch(t.Context(), server.URL, path)
	content, _ := os.ReadFile(path)
	return string(content), err
}

func TestPiecesOfTwoFilesAreNeverJoined(t *testing.T) {
	const old, changed = "0123456789", "abcdefghij"
	for name, c := range map[string]struct {
		header, before, after string
		ignoresIfRange        bool
	}{
		"tag":             {"ETag", `"1"`, `"2"`, false},
		"careless server": {"ETag", `"1"`, `"2"`, true},
		"date":            {"Last-Modified", "Mon, 02 Jan 2006 15:04:05 GMT", "Tue, 03 Jan 2006 15:04:05 GMT", true},
		"weak tag":        {"ETag", `W/"1"`, `W/"1"`, false},
		"no validator":    {"X-Other", "1", "2", false},
	} {
		first := true
		got, err := fetched(t, Fetcher{}, filepath.Join(t.TempDir(), "f"), func(w http.ResponseWriter, r *http.Request) {
			if first {
				first = false
				w.Header().Set(c.header, c.before)
				w.Header().Set("Content-Length", "10")
				fmt.Fprint(w, old[:4])
				return
			}
			if c.ignoresIfRange {
				r.Header.Del("If-Range")
			}
			w.Header().Set(c.header, c.after)
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader(changed))
		})
		if got != changed || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestShortPartsAreAskedForUntilTheEnd(t *testing.T) {
	const content = "a file that comes three bytes at a time"
	for _, whole := range []string{fmt.Sprint(len(content)), "*"} {
		got, err := fetched(t, Fetcher{}, filepath.Join(t.TempDir(), "f"), func(w http.ResponseWriter, r *http.Request) {
			from := 0
			_, _ = fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from)
			w.Header().Set("ETag", `"1"`)
			if from > 0 && r.Header.Get("If-Range") != `"1"` {
				t.Errorf("resumed with If-Range %q", r.Header.Get("If-Range"))
			}
			if from == len(content) {
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
				return
			}
			to := min(from+3, len(content))
			w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%s", from, to-1, whole))
			w.WriteHeader(http.StatusPartialContent)
			fmt.Fprint(w, content[from:to])
		})
		if got != content || err != nil {
			t.Errorf("of length %s: got %q, %v", whole, got, err)
		}
	}
}
