// Package player plays the user of `hdet label` over the page's own routes, and answers from a data set's labels.
package player

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/labeller"
	"github.com/hierdet/hdet/internal/labels"
)

// Folder is one of links to a set's photos.
type Folder struct {
	Path  string
	set   *dataset.Dataset
	items map[string]*dataset.Item
}

// Name returns that of a photo's first link.
func Name(it *dataset.Item) string { return "0-" + filepath.Base(it.Path) }

// Link fills a new folder with so many links to each photo.
func Link(path string, set *dataset.Dataset, copies int) (Folder, error) {
	f, err := Folder{path, set, map[string]*dataset.Item{}}, os.Mkdir(path, 0o777)
	for i := 0; i < copies*len(set.Items) && err == nil; i++ {
		it := &set.Items[i%len(set.Items)]
		name := fmt.Sprint(i/len(set.Items), "-", filepath.Base(it.Path))
		f.items[name], err = it, os.Symlink(it.Path, filepath.Join(path, name))
	}
	return f, err
}

// Player is a user of a folder's page.
type Player struct {
	Folder
	URL string
}

// Get returns what a route answers.
func (p Player) Get(route string) ([]byte, error) { return read(http.Get(p.URL + route)) }

func read(response *http.Response, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s: %s", response.Request.URL, body)
	}
	return body, err
}

func ask[T labeller.State | labeller.Matches](p Player, route string) (reply T, _ error) {
	body, err := p.Get(route)
	if err == nil {
		err = json.Unmarshal(body, &reply)
	}
	return reply, err
}

// AwaitPrepared returns once all photos are.
func (p Player) AwaitPrepared() error {
	for ; ; time.Sleep(50 * time.Millisecond) {
		state, err := ask[labeller.State](p, "api/state")
		if state.Failure != "" {
			return fmt.Errorf("the page says: %s", state.Failure)
		} else if err != nil || state.Progress.Prepared == state.Progress.Photos {
			return err
		}
	}
}

// Matches returns the head of one of a class's lists, once it reflects all answers.
func (p Player) Matches(class, show string, count int) (labeller.Matches, error) {
	for {
		reply, err := ask[labeller.Matches](p, "api/matches?"+url.Values{"class": {class}, "show": {show}, "count": {strconv.Itoa(count)}}.Encode())
		if err != nil || !reply.Behind {
			return reply, err
		}
	}
}

func (p Player) do(action labels.Action) error {
	body, err := json.Marshal(action)
	if err == nil {
		_, err = read(http.Post(p.URL+"api/do", "application/json", bytes.NewReader(body)))
	}
	return err
}

// Draw draws and names a box.
func (p Player) Draw(it *dataset.Item, o dataset.Object) error {
	return p.do(labels.Action{Changes: []labels.Edit{{Photo: Name(it), After: &labels.Mark{Class: p.set.Classes[o.Class], Box: labels.BoxOf(o.Box)}}}})
}

// Answer says yes to a match that overlaps an object of its class by half, and else no.
func (p Player) Answer(m labeller.Match) (yes bool, _ error) {
	yes = slices.ContainsFunc(p.items[m.Photo].Objects, func(o dataset.Object) bool {
		return p.set.Classes[o.Class] == m.Mark.Class && o.Box.IoU(m.Mark.Box.Plain()) >= 0.5
	})
	m.Mark.Rejected = !yes
	return yes, p.do(labels.Action{Changes: []labels.Edit{{Photo: m.Photo, After: &m.Mark}}})
}

// Finish draws all of a class's boxes in a photo, marks it as done for the class, and returns their number.
func (p Player) Finish(it *dataset.Item, class string) (int, error) {
	action := labels.Action{Checks: []labels.Check{{Photo: Name(it), Classes: []string{class}, Done: true}}}
	for _, o := range it.Objects {
		if p.set.Classes[o.Class] == class {
			action.Changes = append(action.Changes, labels.Edit{Photo: Name(it), After: &labels.Mark{Class: class, Box: labels.BoxOf(o.Box), Ignore: o.Ignore}})
		}
	}
	return len(action.Changes), p.do(action)
}

// Export downloads the model into a file.
func (p Player) Export(path string) error {
	content, err := p.Get("api/export?format=model")
	if err != nil {
		return err
	}
	return atomicfile.WriteBytes(path, content)
}
