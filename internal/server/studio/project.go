package studio

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/server"
)

// The files of a project's folder.
const tasksName, pictureFolder, modelName = "tasks.json", "images", "model.hdet"

// A project mirrors the annotations of one of Label Studio's, and holds what has been learned from them.
type project struct {
	*Backend
	id  int
	dir string

	mu     sync.Mutex
	config *config
	made   string
	tasks  map[int]task
	// digest is that of the tasks, or empty if there are none.
	digest string
	// model is nil, or was learned for the version learned. tried is the last that was attempted.
	model          *detector.Model
	learned, tried string
	// learning is nil, or is closed when the learner has caught up.
	learning chan struct{}
}

// A storedTask is a task of Label Studio's export, so that `hdet train` reads the file too. Its picture is the local copy.
type storedTask struct {
	ID   int `json:"id"`
	Data struct {
		Image string `json:"image"`
	} `json:"data"`
	Annotations []annotation `json:"annotations"`
	Meta        struct {
		Made string                     `json:"project_made"`
		Data map[string]json.RawMessage `json:"data"`
	} `json:"meta"`
}

func openProject(b *Backend, id int) (*project, error) {
	p := &project{Backend: b, id: id, dir: filepath.Join(b.Folder, fmt.Sprintf("project-%d", id)), tasks: map[int]task{}}
	path := filepath.Join(p.dir, tasksName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return p, nil
	} else if err != nil {
		return nil, err
	}
	var stored []storedTask
	if err := json.Unmarshal(text, &stored); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); remove it, and choose Start Training in Label Studio", path, err)
	}
	for _, s := range stored {
		p.tasks[s.ID], p.made, p.digest = task{s.ID, s.Meta.Data, s.Annotations}, s.Meta.Made, digest(text)
	}
	return p, nil
}

func digest(text []byte) string { return fmt.Sprintf("%.4x", sha256.Sum256(text)) }

// configure refuses a project that has only its number in common with the stored one, as after Label Studio is installed anew.
func (p *project) configure(c *config, made string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if made != "" && p.made != "" && made != p.made && len(p.tasks) > 0 {
		return server.Errorf(http.StatusConflict, "%s holds the annotations of another project %d; choose another --label-studio-dir", p.dir, p.id)
	}
	if p.config = c; made != "" {
		p.made = made
	}
	return nil
}

// pictureName names the local copy of a task's picture. Whatever its format, it is recognised by its content.
func pictureName(t *task, c *config) string {
	address, _ := t.picture(c) // the fetching reports a task that has none
	return fmt.Sprintf("%s/%d-%s.jpg", pictureFolder, t.ID, digest([]byte(address)))
}

// change edits the tasks, and has saved them when it returns.
func (p *project) change(edit func(map[int]task)) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	tasks := maps.Clone(p.tasks)
	edit(tasks)
	maps.DeleteFunc(tasks, func(_ int, t task) bool { return len(t.Annotations) == 0 })
	stored := make([]storedTask, len(tasks))
	for i, id := range slices.Sorted(maps.Keys(tasks)) {
		s, t := &stored[i], tasks[id]
		s.ID, s.Data.Image, s.Annotations, s.Meta.Made, s.Meta.Data = id, pictureName(&t, p.config), t.Annotations, p.made, t.Data
	}
	text, err := json.Marshal(stored)
	if err == nil {
		err = p.save(tasksName, text)
	}
	if err != nil {
		return err
	}
	if p.tasks, p.digest = tasks, ""; len(tasks) > 0 {
		p.digest = digest(text)
	}
	return nil
}

func (p *project) save(name string, content []byte) error {
	path := filepath.Join(p.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return atomicfile.Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}
