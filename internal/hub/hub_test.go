package hub

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	weights = bytes.Repeat([]byte("0123456789"), 30_000)
	model   = Model{Repository: "owner/net", Revision: "abc123", Licence: "MIT", Files: []File{
		{"config.json", 3, "0967ef424bce6791893e9a57bb952f80fd536e93"}, // git hash-object
		{"model.safetensors", int64(len(weights)), fmt.Sprintf("%x", sha256.Sum256(weights))},
	}}
)

func serve(w http.ResponseWriter, r *http.Request, content []byte) {
	w.Header().Set("ETag", `"v1"`)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}

func serveWeights(w http.ResponseWriter, r *http.Request) { serve(w, r, weights) }

// mock is a hub with one model, and an empty cache that the environment names.
type mock struct {
	*httptest.Server
	mu sync.Mutex
	// asked holds the headers of each request for the weights.
	asked []http.Header
}

func newMock(t *testing.T, answer http.HandlerFunc) *mock {
	m, mux := new(mock), http.NewServeMux()
	mux.HandleFunc("/owner/net/resolve/abc123/config.json", func(w http.ResponseWriter, r *http.Request) { serve(w, r, []byte("{}\n")) })
	mux.HandleFunc("/owner/net/resolve/abc123/model.safetensors", func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.asked = append(m.asked, r.Header)
		m.mu.Unlock()
		answer(w, r)
	})
	m.Server = httptest.NewServer(mux)
	t.Cleanup(m.Close)
	t.Setenv("HF_ENDPOINT", m.URL+"/")
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "")
	t.Setenv("HF_TOKEN", "")
	return m
}

func (m *mock) sent(header string) (values []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, h := range m.asked {
		values = append(values, h.Get(header))
	}
	return values
}

func client() *Client {
	c := FromEnvironment()
	c.Pause = time.Millisecond
	return c
}

func expectWeights(t *testing.T, c *Client) {
	t.Helper()
	paths, err := c.Get(t.Context(), model)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(paths[1]); err != nil || !bytes.Equal(got, weights) {
		t.Fatalf("the weights are wrong: %v", err)
	}
}

// files lists a cache, but for the locks.
func files(c *Client) (names []string) {
	_ = fs.WalkDir(os.DirFS(filepath.Join(c.Cache, "models--owner--net")), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			names = append(names, path)
		}
		return err
	})
	return names
}

func TestAFetchIsAnnouncedAndLaidOutAsByPython(t *testing.T) {
	hub, c := newMock(t, serveWeights), client()
	var lines []string
	var last [2]int64
	c.Notify, c.Progress = func(line string) { lines = append(lines, line) }, func(done, total int64) { last = [2]int64{done, total} }
	expectWeights(t, c)
	expectWeights(t, c)
	if len(hub.sent("Range")) != 1 || len(lines) != 1 || !strings.Contains(lines[0], "owner/net (0 MB, MIT)") || last != [2]int64{300_003, 300_003} {
		t.Errorf("said %q, and came to %v", lines, last)
	}
	want := []string{"blobs/" + model.Files[0].Checksum, "blobs/" + model.Files[1].Checksum, "snapshots/abc123/config.json", "snapshots/abc123/model.safetensors"}
	if slices.Sort(want); !slices.Equal(files(c), want) {
		t.Errorf("the cache holds %v", files(c))
	}
}

func TestACutDownloadResumesInTheSameRunAndInTheNext(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	hub := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Range") {
		case "":
			w.Header().Set("ETag", `"v1"`)
			w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
			_, _ = w.Write(weights[:100_000])
		case "bytes=100000-":
			if ctx.Err() == nil {
				interrupt()
				<-r.Context().Done()
			}
			serveWeights(w, r)
		}
	})
	if _, err := client().Get(ctx, model); err == nil {
		t.Fatal("the interrupted run succeeded")
	}
	expectWeights(t, client())
	if got := hub.sent("Range"); !slices.Equal(got, []string{"", "bytes=100000-", "bytes=100000-"}) {
		t.Errorf("asked for %q", got)
	}
}

func TestAWrongChecksumIsRefusedAndLeavesNothing(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"changed": func(w http.ResponseWriter, r *http.Request) {
			serve(w, r, bytes.Replace(weights, []byte("5"), []byte("6"), 1))
		},
		"short": func(w http.ResponseWriter, r *http.Request) { serve(w, r, []byte("<html>sign in")) },
		"endless": func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(weights)
			}
		},
	} {
		newMock(t, answer)
		c := client()
		if _, err := c.Get(t.Context(), model); err == nil || !strings.Contains(err.Error(), "wrong checksum") {
			t.Errorf("%s: got %v", name, err)
		}
		if left := files(c); len(left) != 2 { // the sound config.json and its blob
			t.Errorf("%s: the cache holds %v", name, left)
		}
	}
}

func TestTwoProcessesFetchOnce(t *testing.T) {
	const child = "HDET_TEST_FETCH"
	if os.Getenv(child) != "" {
		c := client()
		c.Notify = func(string) {
			if response, err := http.Get(c.Endpoint + "/started"); err == nil {
				response.Body.Close()
			}
		}
		expectWeights(t, c)
		return
	}
	// The weights are held back until both have found them missing.
	var missed sync.WaitGroup
	missed.Add(2)
	hub := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		missed.Wait()
		serveWeights(w, r)
	})
	hub.Config.Handler.(*http.ServeMux).HandleFunc("/started", func(http.ResponseWriter, *http.Request) { missed.Done() })
	t.Setenv(child, "1")
	var both sync.WaitGroup
	for range 2 {
		both.Go(func() {
			if output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, output)
			}
		})
	}
	both.Wait()
	if n := len(hub.sent("Range")); n != 1 || len(files(client())) != 4 {
		t.Errorf("%d downloads left %v", n, files(client()))
	}
}

func TestARedirectToAnotherHostCarriesNoToken(t *testing.T) {
	store := newMock(t, serveWeights)
	hub := newMock(t, func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, store.URL+r.URL.Path, http.StatusFound)
	})
	t.Setenv("HF_TOKEN", "made-up")
	expectWeights(t, client())
	if own, other := hub.sent("Authorization"), store.sent("Authorization"); !slices.Equal(own, []string{"Bearer made-up"}) || !slices.Equal(other, []string{""}) {
		t.Errorf("the hub got %q, and the other host %q", own, other)
	}
}

func TestWithoutAHubTheErrorSaysWhatToFetchAndWhereItGoes(t *testing.T) {
	hub := newMock(t, http.NotFound)
	expectAdvice := func(cause string) {
		c := client()
		_, err := c.Get(t.Context(), model)
		for _, want := range []string{cause, hub.URL + "/owner/net/resolve/abc123/model.safetensors", "config.json", c.snapshot(model)} {
			if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
	expectAdvice("404")
	t.Setenv("HF_HUB_OFFLINE", "yes")
	expectAdvice("HF_HUB_OFFLINE")
	if n := len(hub.sent("Range")); n != 1 {
		t.Errorf("%d requests", n)
	}
	if err := os.WriteFile(filepath.Join(client().snapshot(model), "model.safetensors"), weights, 0o666); err != nil {
		t.Fatal(err)
	}
	expectWeights(t, client())
}

func TestTheCacheIsWherePythonPutsIt(t *testing.T) {
	steps := [][3]string{{"XDG_CACHE_HOME", "x", "x/huggingface/hub"}, {"HF_HOME", "h", "h/hub"}, {"HUGGINGFACE_HUB_CACHE", "old", "old"}, {"HF_HUB_CACHE", "c", "c"}}
	for _, step := range steps {
		t.Setenv(step[0], "")
	}
	for _, step := range steps {
		t.Setenv(step[0], step[1])
		if got := filepath.ToSlash(FromEnvironment().Cache); got != step[2] {
			t.Errorf("with %s: got %s, want %s", step[0], got, step[2])
		}
	}
}
