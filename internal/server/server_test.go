package server_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"testing"
	"time"

	"github.com/hierdet/hdet/internal/server"
)

type word struct {
	Text string `json:"text"`
}

var echo = server.JSON(func(r *http.Request) (word, error) {
	if r.Method == http.MethodGet {
		return word{"hello"}, nil
	}
	return server.Body[word](r)
})

// start returns the server's address, and a function that stops it.
func start(t *testing.T, token string, handler http.Handler) (string, func() error) {
	t.Helper()
	s, err := server.Listen(server.Options{Address: "127.0.0.1:0", Token: token, MaxBody: 64})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- s.Serve(ctx, handler) }()
	return s.URL(), func() error { cancel(); return <-stopped }
}

func send(t *testing.T, client *http.Client, url, body string, headers ...string) (int, string) {
	t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	r, _ := http.NewRequest(method, url, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := client.Do(r)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func TestRequestsAreChecked(t *testing.T) {
	url, _ := start(t, "", echo)
	for name, c := range map[string]struct {
		path, body string
		headers    []string
		status     int
		text       string
	}{
		"own page":         {"", `{"text":"<b>"}`, []string{"Origin", strings.TrimSuffix(url, "/")}, 200, `\u003cb\u003e`},
		"tunnel":           {"", "", []string{"Host", "localhost:9"}, 200, "hello"},
		"link to the page": {"", "", []string{"Sec-Fetch-Site", "cross-site"}, 200, "hello"},
		"foreign host":     {"", "", []string{"Host", "localhost.example"}, 403, "only to localhost"},
		"foreign origin":   {"", "{}", []string{"Origin", "http://site.example"}, 403, "other site"},
		"opaque origin":    {"", "{}", []string{"Origin", "null"}, 403, "other site"},
		"foreign picture":  {"photo", "", []string{"Sec-Fetch-Site", "same-site"}, 403, "other site"},
		"large body":       {"", `{"text":"` + strings.Repeat("a", 64) + `"}`, nil, 413, "64 bytes"},
		"unknown field":    {"", `{"txet":""}`, nil, 400, "txet"},
	} {
		if status, text := send(t, http.DefaultClient, url+c.path, c.body, c.headers...); status != c.status || !strings.Contains(text, c.text) {
			t.Errorf("%s: %d %s", name, status, text)
		}
	}
}

func TestToken(t *testing.T) {
	if _, err := server.Listen(server.Options{Address: ":0"}); !errors.Is(err, server.ErrNeedsToken) {
		t.Errorf("all addresses without a token: %v", err)
	}
	url, _ := start(t, "se cret", echo)
	bare, _, _ := strings.Cut(url, "?")
	jar, _ := cookiejar.New(nil)
	browser := &http.Client{Jar: jar}
	for i, c := range []struct {
		url, bearer string
		status      int
	}{{bare, "", 401}, {bare, "wrong", 401}, {bare + "?token=wrong", "", 401}, {bare, "se cret", 200}, {url, "", 200}, {bare, "", 200}} {
		if status, text := send(t, browser, c.url, "", "Authorization", "Bearer "+c.bearer); status != c.status {
			t.Errorf("request %d: %d %s", i, status, text)
		}
	}
}

func TestStopFinishesRequests(t *testing.T) {
	entered, stopping := make(chan struct{}), make(chan error)
	url, stop := start(t, "", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		close(entered)
		time.Sleep(100 * time.Millisecond)
		echo(w, r)
	}))
	go func() { <-entered; stopping <- stop() }()
	if status, _ := send(t, http.DefaultClient, url, ""); status != 200 {
		t.Errorf("status %d", status)
	}
	if err := <-stopping; err != nil {
		t.Error(err)
	}
}
