package dataset

import (
	"crypto/md5"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hierdet/hdet/internal/download"
)

var digits = files{"train-images-idx3-ubyte.gz": gzipped(idxImages), "train-labels-idx1-ubyte.gz": gzipped(idxLabels)}

// cutter breaks the connection after some bytes.
type cutter struct {
	http.ResponseWriter
	left int
	sent *atomic.Int64
}

func (c *cutter) Write(p []byte) (int, error) {
	n, err := c.ResponseWriter.Write(p[:min(len(p), c.left)])
	c.sent.Add(int64(n))
	if c.left -= n; n < len(p) {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

// mirror serves digits on loopback, at most 10 bytes a request, after asking allow.
func mirror(t *testing.T, allow func(http.ResponseWriter, *http.Request) bool) (archives []archive, sent *atomic.Int64) {
	sent = new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allow(w, r) {
			w.Header().Set("ETag", `"1"`)
			http.ServeContent(&cutter{w, 10, sent}, r, "", time.Time{}, strings.NewReader(digits[path.Base(r.URL.Path)]))
		}
	}))
	t.Cleanup(server.Close)
	for _, name := range []string{"train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"} {
		archives = append(archives, archive{name, fmt.Sprintf("%x", md5.Sum([]byte(digits[name]))), server.URL + "/m/" + name})
	}
	return archives, sent
}

func always(http.ResponseWriter, *http.Request) bool { return true }

// wantGet expects an error with the text want and no set, or else the set and nothing beside it.
func wantGet(t *testing.T, opts GetOptions, archives []archive, want string) {
	t.Helper()
	g := getter{opts, download.Fetcher{Patience: time.Minute}}
	dir, err := g.get(t.Context(), "digits", archives)
	if want != "" {
		if err == nil || !strings.Contains(err.Error(), want) || isDir(filepath.Join(opts.Root, "digits")) {
			t.Fatalf("got %v, want %q and no set", err, want)
		}
		return
	}
	if err != nil {
		t.Fatal(err)
	}
	if entries, _ := os.ReadDir(opts.Root); len(entries) != 1 || len(mustOpenExamples(t, dir, Options{}).Items) != 2 {
		t.Errorf("the root holds %v", entries)
	}
}

func TestCutDownloadsResumeWithinARunAndInTheNext(t *testing.T) {
	var requests atomic.Int64
	archives, sent := mirror(t, func(w http.ResponseWriter, _ *http.Request) bool {
		n := requests.Add(1)
		down := n >= 3 && n <= 5
		if down {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return !down
	})
	opts := GetOptions{Root: t.TempDir()}
	wantGet(t, opts, archives, "503 Service Unavailable; run again to resume")
	wantGet(t, opts, archives, "")
	if want := len(digits[archives[0].name]) + len(digits[archives[1].name]); sent.Load() != int64(want) {
		t.Errorf("%d bytes were sent for files of %d", sent.Load(), want)
	}
}

func TestAServerThatCannotResumeStartsAgain(t *testing.T) {
	archives, _ := mirror(t, func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Range") != "" {
			fmt.Fprint(w, digits[path.Base(r.URL.Path)])
		}
		return r.Header.Get("Range") == ""
	})
	wantGet(t, GetOptions{Root: t.TempDir()}, archives, "")
}

func TestAWrongSumLeavesNothingBehind(t *testing.T) {
	archives, _ := mirror(t, always)
	archives[0].md5 = strings.Repeat("0", 32)
	opts := GetOptions{Root: t.TempDir()}
	wantGet(t, opts, archives, "wrong checksum")
	if entries, _ := os.ReadDir(opts.Root); len(entries) > 0 {
		t.Errorf("%v was left", entries)
	}
	opts.NoVerify = true
	wantGet(t, opts, archives, "")
}

func TestAMirrorOrAFileReplacesThePublisher(t *testing.T) {
	gone, _ := mirror(t, func(w http.ResponseWriter, r *http.Request) bool { http.NotFound(w, r); return false })
	wantGet(t, GetOptions{Root: t.TempDir()}, gone, "404 Not Found")
	other, _ := mirror(t, always)
	local := digits.with(files{"renamed (1).gz": digits[gone[0].name]}).write(t)
	for _, from := range []string{other[1].from, strings.TrimSuffix(other[0].from, other[0].name), local, filepath.Join(local, "renamed (1).gz")} {
		wantGet(t, GetOptions{Root: t.TempDir(), URL: from}, gone, "")
	}
	if entries, _ := os.ReadDir(local); len(entries) != 3 {
		t.Errorf("the user's folder now holds %v", entries)
	}
}

func TestAFolderInTheWayIsNeverLost(t *testing.T) {
	archives, _ := mirror(t, always)
	root := files{"Digits/mine.txt": "mine"}.write(t)
	for _, replace := range []bool{false, true} {
		g := getter{GetOptions{Root: root, Replace: replace}, download.Fetcher{Patience: time.Minute}}
		if _, err := g.get(t.Context(), "digits", archives); (err == nil) != replace {
			t.Errorf("with Replace %t: %v", replace, err)
		}
	}
	if kept, err := os.ReadFile(filepath.Join(root, "Digits.old", "mine.txt")); string(kept) != "mine" {
		t.Error(err)
	}
}
