package cli

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/toy"
)

// labelling is a running `hdet label`.
type labelling struct {
	labelSummary
	cmd *exec.Cmd
}

// startLabel runs the command after the words of a launcher, if any.
func startLabel(t *testing.T, launcher []string, args ...string) labelling {
	t.Helper()
	words := append(append(launcher, "hdet", "label", "--json", "--no-browser"), args...)
	l, log := labelling{cmd: exec.Command(words[0], words[1:]...)}, new(strings.Builder)
	l.cmd.Env, l.cmd.Stderr = append(os.Environ(), "HDET_CACHE="+t.TempDir()), log
	out := toy.Must(l.cmd.StdoutPipe())
	toy.Check(l.cmd.Start())
	t.Cleanup(l.kill)
	if line, _ := bufio.NewReader(out).ReadBytes('\n'); json.Unmarshal(line, &l.labelSummary) != nil {
		l.kill()
		t.Fatalf("hdet label did not start: %s", log)
	}
	return l
}

func (l labelling) kill() { _, _ = l.cmd.Process.Kill(), l.cmd.Wait() }

// add reports whether a box was acknowledged.
func (l labelling) add(photo string, mark labels.Mark) bool {
	body := toy.Must(json.Marshal(labels.Action{Changes: []labels.Edit{{Photo: photo, After: &mark}}}))
	response, err := http.Post(l.URL+"api/do", "application/json", bytes.NewReader(body))
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

func (l labelling) get(route string) (int, []byte) {
	response := toy.Must(http.Get(l.URL + route))
	defer response.Body.Close()
	return response.StatusCode, toy.Must(io.ReadAll(response.Body))
}

func shapePhotos(t *testing.T, n int) string {
	dir := filepath.Join(t.TempDir(), "photos")
	toy.Check(os.Mkdir(dir, 0o777))
	for i := range n {
		toy.Check(renderScene(i).Save(filepath.Join(dir, sceneName(i))))
	}
	return dir
}

func TestLabelLosesNothingThatItAcknowledgedToAKill(t *testing.T) {
	photos, rng := shapePhotos(t, 2), rand.New(rand.NewPCG(1, 1))
	var acknowledged [2][]labels.Mark
	for round := range 20 {
		l := startLabel(t, nil, photos, "--features", "hog")
		var tabs sync.WaitGroup
		started := make(chan bool, 2)
		for tab := range acknowledged {
			tabs.Go(func() {
				for i := 0; ; i++ {
					// Rejections leave nothing to train on, so that all the time goes to saving.
					mark := labels.Mark{Class: fmt.Sprint("round ", round), Box: labels.Box{float64(i % 100), float64(i / 100), 1, 1}, Rejected: true}
					saved := l.add(sceneName(tab), mark)
					if i == 0 {
						started <- saved
					}
					if !saved {
						return
					}
					acknowledged[tab] = append(acknowledged[tab], mark)
				}
			})
		}
		if first, second := <-started, <-started; !first || !second {
			t.Fatalf("round %d saved nothing", round)
		}
		time.Sleep(time.Duration(rng.Int64N(int64(20 * time.Millisecond))))
		l.kill()
		tabs.Wait()
		all := toy.Must(labels.Load(l.Labels, photos))
		for tab, marks := range acknowledged {
			kept := map[labels.Mark]bool{}
			for _, m := range all.Photo(sceneName(tab)).Marks {
				kept[m] = true
			}
			for _, m := range marks {
				if !kept[m] {
					t.Fatalf("kill %d lost %v", round, m)
				}
			}
		}
	}
}

func TestLabelCarriesOnFromOtherLabelsAndLeavesThemAlone(t *testing.T) {
	dir := t.TempDir()
	toy.Check(writeShapes(filepath.Join(dir, "shapes")))
	for format, out := range map[string]string{"voc": "voc", "yolo": "yolo", "coco": "coco.json"} {
		set, log := filepath.Join(dir, out), new(strings.Builder)
		if run(t.Context(), []string{"data", "convert", filepath.Join(dir, "shapes"), "--split", "test", "--to", format, "--out", set}, io.Discard, log) != 0 {
			t.Fatal(log)
		}
		args, photo, open := []string{set, "--features", "hog"}, sceneName(13), dataset.Options{}
		if format == "coco" {
			open.Images = filepath.Join(dir, "shapes", "test")
			args = []string{open.Images, "--features", "hog", "--labels", set}
		} else {
			photo = toy.Must(filepath.Rel(set, toy.Must(dataset.Open(t.Context(), set, open)).Items[0].Path))
		}
		for more := range 2 {
			l := startLabel(t, nil, args...)
			if !l.add(photo, labels.Mark{Class: "ring", Box: labels.Box{float64(20 * more), 0, 9, 9}}) {
				t.Fatalf("%s: the box was refused", format)
			}
			if log.Reset(); run(t.Context(), append([]string{"label"}, args...), io.Discard, log) != exitFailed || !strings.Contains(log.String(), "is being written by") {
				t.Errorf("a second writer: %s", log)
			}
			_, archive := l.get("api/export?format=yolo&pictures=1")
			toy.Must(zip.NewReader(bytes.NewReader(archive), int64(len(archive))))
			toy.Check(os.WriteFile(filepath.Join(dir, fmt.Sprint(format, more, ".zip")), archive, 0o666))
			l.kill()
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			boxes := func(path string, o dataset.Options) int {
				counts := toy.Must(dataset.Open(t.Context(), path, o)).Counts()
				return counts[0] + counts[1]
			}
			if old, own, exported := boxes(set, open), boxes(l.Labels, dataset.Options{}), boxes(filepath.Join(dir, fmt.Sprint(format, more, ".zip")), dataset.Options{}); old != 6 || own != 7+more || exported != own {
				t.Errorf("%s has %d boxes, %s %d, and the export %d", set, old, l.Labels, own, exported)
			}
		}
	}
}

func TestLabelServesOnlyItsOwnPhotos(t *testing.T) {
	photos := shapePhotos(t, 1)
	outside := filepath.Join(photos, "..", "outside.png")
	toy.Check(renderScene(1).Save(outside))
	l := startLabel(t, nil, photos, "--features", "hog")
	for route, want := range map[string]int{
		"api/picture?side=9&name=" + sceneName(0): 200, "api/picture?side=9&name=../outside.png": 404, "api/picture?side=9&name=" + outside: 404,
		"api/photo?name=../outside.png": 404, sceneName(0): 404, "api/picture?side=9&box=[0,0,1e99,1]&name=" + sceneName(0): 400,
		"api/export?format=model": 409, "api/export?format=pdf": 400,
	} {
		if status, text := l.get(route); status != want {
			t.Errorf("%s: %d %.80s", route, status, text)
		}
	}
	if l.add("../outside.png", labels.Mark{Class: "ring", Box: labels.Box{0, 0, 9, 9}}) || exists(l.Labels) {
		t.Error("a photo outside the folder was labelled")
	}
}
