package service

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
	"github.com/hierdet/hdet/internal/server"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/similarity"
)

const stored = "../../../testdata/"

var scene = toy.Must(os.ReadFile(stored + "toy-scene.png"))

// start serves a copy of a stored model, and returns the address and the copy's path.
func start(t *testing.T, s *Service, notify func(error)) (address, model string) {
	t.Helper()
	model = filepath.Join(t.TempDir(), "model.hdet")
	toy.Check(os.WriteFile(model, toy.Must(os.ReadFile(stored+"detector-v1.hdet")), 0o666))
	s.Model = toy.Must(Watch(model, func() (*detector.Model, error) { return detector.Load(model) }, notify))
	socket, routes := toy.Must(server.Listen(server.Options{Address: "127.0.0.1:0", MaxBody: MaxBody})), server.Routes{}
	s.Routes(routes)
	var serving sync.WaitGroup
	serving.Go(func() { toy.Check(socket.Serve(t.Context(), routes.Handler())) })
	t.Cleanup(serving.Wait)
	return socket.Origin(), model
}

func post(url string, body []byte) (*http.Response, []byte) {
	response := toy.Must(http.Post(url, "application/octet-stream", bytes.NewReader(body)))
	defer response.Body.Close()
	return response, toy.Must(io.ReadAll(response.Body))
}

func expected(t *testing.T, path string, threshold float64) []detectjson.Detection {
	t.Helper()
	model := toy.Must(detector.Load(path))
	w := worker{jobs: 1}
	found := toy.Must(w.scannerFor(model, detector.Options{Threshold: threshold, NoCache: true, Jobs: w.jobs}).Detect(t.Context(), toy.Must(imaging.Decode(scene))))
	return detectjson.Detections(found, w.numbers)
}

func detected(url string) []detectjson.Detection {
	var answer detectjson.Picture
	_, text := post(url, scene)
	toy.Check(json.Unmarshal(text, &answer))
	return answer.Detections
}

func TestAChangedModelIsTakenUpUnlessItIsDamaged(t *testing.T) {
	reloads := make(chan error, 9)
	address, path := start(t, &Service{Queue: NewQueue(1, 4, time.Minute)}, func(err error) { reloads <- err })
	url, first := address+"/v1/detect?threshold=0", expected(t, path, detector.WeakThreshold)
	if got := detected(address + "/v1/detect"); len(got) == 0 || len(got) >= len(first) || !reflect.DeepEqual(got, expected(t, path, 0)) {
		t.Errorf("at the model's threshold: %v", got)
	}
	other := toy.Must(os.ReadFile(stored + "detector-v1-compact-parts.hdet"))
	toy.Check(os.WriteFile(path, other[:len(other)/2], 0o666))
	if got := detected(url); !reflect.DeepEqual(got, first) || <-reloads == nil {
		t.Errorf("while the file is half written: %v", got)
	}
	toy.Check(os.WriteFile(path, other, 0o666))
	if got := detected(url); reflect.DeepEqual(got, first) || !reflect.DeepEqual(got, expected(t, path, detector.WeakThreshold)) || <-reloads != nil {
		t.Errorf("after the change: %v", got)
	}
}

func TestBadRequestsAreRefusedInJSON(t *testing.T) {
	address, _ := start(t, &Service{Queue: NewQueue(1, 4, time.Minute)}, nil)
	for _, c := range []struct {
		path, body string
		status     int
		text       string
	}{
		{"/v1/detect", "words", 422, "not a JPEG"},
		{"/v1/detect", "", 422, "empty"},
		{"/v1/detect?threshold=NaN", string(scene), 400, "from 0 to 1"},
		{"/v1/detect?treshold=1", string(scene), 400, "treshold"},
		{"/v1/retrieve?box=1,2,3", string(scene), 400, "four numbers"},
		{"/v1/retrieve", string(scene), 404, "--index"},
		{"/healthz", "", 405, "GET"},
		{"/v2/detect", "", 404, "no route"},
	} {
		var answer struct{ Error string }
		response, text := post(address+c.path, []byte(c.body))
		if json.Unmarshal(text, &answer) != nil || response.StatusCode != c.status || !strings.Contains(answer.Error, c.text) {
			t.Errorf("%s: %d %s", c.path, response.StatusCode, text)
		}
	}
}

func TestAStalledOrOversizedBodyHoldsNobodyUp(t *testing.T) {
	was := stallTime
	t.Cleanup(func() { stallTime = was })
	stallTime = time.Second
	s := &Service{Queue: NewQueue(1, 0, time.Minute)}
	address, _ := start(t, s, nil)
	for length, want := range map[int]int{1000: http.StatusRequestTimeout, MaxBody + 1: http.StatusRequestEntityTooLarge} {
		conn := toy.Must(net.Dial("tcp", strings.TrimPrefix(address, "http://")))
		fmt.Fprintf(conn, "POST /v1/detect HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\nthe start", length)
		if len(detected(address+"/v1/detect")) == 0 {
			t.Error("another request had no answer")
		}
		if got := toy.Must(http.ReadResponse(bufio.NewReader(conn), nil)).StatusCode; got != want {
			t.Errorf("a body of %d bytes: %d", length, got)
		}
		conn.Close()
	}
	if s.bodies.held.Add(mostHeld) != mostHeld {
		t.Error("bodies are still counted")
	}
	if response, _ := post(address+"/v1/detect", scene); response.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("with the budget spent: %s", response.Status)
	}
}

func TestAFullQueueAndALongWaitGive503(t *testing.T) {
	for waiting, want := range []string{"busy", "no answer within 50ms"} {
		s := &Service{Queue: NewQueue(1, waiting, 50*time.Millisecond)}
		address, _ := start(t, s, nil)
		toy.Check(s.Queue.run(t.Context(), func(context.Context, *worker) error {
			response, text := post(address+"/v1/detect", scene)
			if response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "" || !bytes.Contains(text, []byte(want)) {
				t.Errorf("%d may wait: %s %s", waiting, response.Status, text)
			}
			return nil
		}))
	}
}

func TestRetrieve(t *testing.T) {
	path := stored + "index-v1-pictures.hdet"
	s := &Service{Queue: NewQueue(1, 4, time.Minute), Index: toy.Must(Watch(path, func() (*similarity.Index, error) { return similarity.Load(path) }, nil))}
	address, _ := start(t, s, nil)
	var answer struct{ Results []struct{ Path string } }
	if _, text := post(address+"/v1/retrieve?top=3", scene); json.Unmarshal(text, &answer) != nil || len(answer.Results) != 3 || answer.Results[0].Path == "" {
		t.Errorf("got %s", text)
	}
	if response, text := post(address+"/v1/retrieve?box=1,1,9,9", scene); response.StatusCode != http.StatusConflict || !bytes.Contains(text, []byte("dinov2")) {
		t.Errorf("with a box: %s %s", response.Status, text)
	}
}
