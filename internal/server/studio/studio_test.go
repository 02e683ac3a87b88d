package studio

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
	"github.com/hierdet/hdet/internal/server"
	"github.com/hierdet/hdet/internal/server/service"
	"github.com/hierdet/hdet/internal/toy"
)

const (
	stored   = "../../../testdata/"
	twoTags  = `<View><Image name="i" value="$url"/><View><Rectangle name="r" toName="i"/><Labels name="l" toName="i"><Label value="Car" alias="c"/><Label value="pet" predicted_values="cat, dog"/></Labels></View></View>`
	oneTag   = `<View><Image name="i" value="$image"/><RectangleLabels name="l" toName="i"><Label value="&lt;b&gt;=1"/></RectangleLabels></View>`
	newClass = `{"type": "rectanglelabels", "to_name": "i", "value": {"x": 68, "y": 28, "width": 14, "height": 47, "rectanglelabels": ["<b>=1"]}}`
)

func TestNamesComeFromTheConfig(t *testing.T) {
	c := toy.Must(parseConfig(twoTags))
	found := detectjson.Picture{Width: 200, Height: 50}
	for _, class := range []string{"car", "bus", "dog"} {
		found.Detections = append(found.Detections, detectjson.Detection{Class: class, Box: [4]float64{20, 10, 50, 25}})
	}
	var got []string
	for _, r := range c.prediction(found, "v").Result {
		got = append(got, fmt.Sprint(r.ID, " ", r.From, " ", r.Value))
	}
	if want := "v-0 r {10 20 25 50 0 [] []}|v-0 l {10 20 25 50 0 [] [c]}|v-2 r {10 20 25 50 0 [] []}|v-2 l {10 20 25 50 0 [] [pet]}"; strings.Join(got, "|") != want {
		t.Errorf("got %q", got)
	}
	if got := fmt.Sprint(c.classes([]string{"dog", "car"})); got != "map[c:car pet:pet]" {
		t.Errorf("the labels teach %s", got)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(twoTags)
	f.Add(oneTag)
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := parseConfig(text); err == nil && c.field == "" {
			t.Error("a config without a picture is accepted")
		}
	})
}

func TestPicturesComeOnlyFromLabelStudio(t *testing.T) {
	var strayed atomic.Int32
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer other.Close()
	studio := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.URL.Path, "/ls/") || strings.Contains(r.URL.Path, ".."):
			strayed.Add(1)
		case r.URL.Path == "/ls/api/token/refresh/":
			fmt.Fprint(w, `{"access": "fresh"}`)
		case r.URL.Path == "/ls/away":
			http.Redirect(w, r, other.URL, http.StatusFound)
		default:
			fmt.Fprint(w, r.RequestURI, " ", r.Header.Get("Authorization"))
		}
	}))
	defer studio.Close()
	c := toy.Must(newClient(studio.URL+"/ls", "a.b.c"))
	for _, address := range []string{"/data/a b.jpg?d=x", "/ls/data/a%20b.jpg?d=x", studio.URL + "/ls/data/a%20b.jpg?d=x"} {
		if got, err := c.get(t.Context(), address); string(got) != "/ls/data/a%20b.jpg?d=x Bearer fresh" {
			t.Errorf("%s: %s, %v", address, got, err)
		}
	}
	host := strings.TrimPrefix(other.URL, "http://")
	for _, address := range []string{other.URL + "/ls/a", "//" + host + "/ls/a", studio.URL + "@" + host, "/away", "/../a", "/ls/%2e%2e/a", studio.URL + "/lsx", "file:" + t.TempDir()} {
		if _, err := c.get(t.Context(), address); err == nil || !strings.Contains(err.Error(), "lies outside") || strayed.Load() > 0 {
			t.Errorf("%s: %v, and %d requests strayed", address, err, strayed.Load())
		}
	}
}

func TestAnnotationsAreLearnedKeptAndUnlearned(t *testing.T) {
	studio := httptest.NewServer(http.FileServer(http.Dir(stored)))
	defer studio.Close()
	discs := dataset.Item{Name: "scene", Path: stored + "toy-scene.png", Objects: []dataset.Object{{Box: imaging.Centred(40, 50, 44, 44)}, {Box: imaging.Centred(100, 36, 34, 34)}}}
	trained, folder := toy.Must(train.Train(t.Context(), &dataset.Dataset{Classes: []string{"disc"}, Items: []dataset.Item{discs}}, train.Options{})), t.TempDir()
	s := &service.Service{
		Model: toy.Must(service.Watch("", func() (*detector.Model, error) { return trained.Model, nil }, nil)),
		Queue: service.NewQueue(1, 1, time.Minute), Threshold: new(0.01),
	}
	say := func(text string) { t.Log(text) }
	open := func() *Backend {
		return toy.Must(New(t.Context(), s, Options{Address: studio.URL, Folder: folder, Note: say, Warn: say}))
	}
	b := open()
	defer func() { b.Close() }()
	config := string(toy.Must(json.Marshal(oneTag)))
	send := func(route, body string) string {
		routes, w := server.Routes{}, httptest.NewRecorder()
		b.Routes(routes)
		routes.Handler().ServeHTTP(w, httptest.NewRequest(http.MethodPost, route, strings.NewReader(body)))
		return w.Body.String()
	}
	const task = `{"id": 7, "data": {"image": "/toy-scene.png"}}`
	expect := func(when string, learned bool) {
		t.Helper()
		answer := send("/predict", `{"project": "1.5", "label_config": `+config+`, "tasks": [`+task+`, {"id": 8, "data": {}}]}`)
		if !strings.HasSuffix(answer, "},[]]}\n") || strings.Contains(answer, `=1"]`) != learned {
			t.Errorf("%s: %s", when, answer)
		}
	}
	project := `"project": {"id": 1, "label_config": ` + config + `}`
	expect("at first", false)
	send("/webhook", `{"action": "ANNOTATION_CREATED", `+project+`, "task": `+task+`, "annotation": {"id": 3, "result": [`+newClass+`]}}`)
	expect("after the annotation", true)
	b.Close()
	b = open()
	if answer := send("/setup", `{"project": "1.6", "schema": `+config+`}`); !strings.Contains(answer, "another project") {
		t.Errorf("a project of the same number: %s", answer)
	}
	expect("after a restart", true)
	send("/webhook", `{"action": "ANNOTATIONS_DELETED", `+project+`, "annotations": [{"id": 3}]}`)
	expect("after its removal", false)
}
