package studio

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/internal/textfile"
)

// patience is how long a prediction waits for the learner, before it takes the earlier model.
const patience = 20 * time.Second

// wanted returns the served model, and the version of what it and the annotations will give. It needs the lock.
func (p *project) wanted() (base *detector.Model, version string) {
	base, version = p.service.Model.Get()
	return base, "hdet-" + digest(fmt.Append(nil, version, p.digest, *p.config))
}

// learn starts the learner unless it has nothing to do, and returns the version that it is heading for.
func (p *project) learn() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, version := p.wanted()
	if version != p.tried && p.learning == nil && p.background.Err() == nil {
		p.learning = make(chan struct{})
		p.learners.Go(p.catchUp)
	}
	return version
}

// catchUp always starts from the served model, so that an annotation which is changed or removed is unlearned.
func (p *project) catchUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for base, version := p.wanted(); version != p.tried && p.background.Err() == nil; base, version = p.wanted() {
		c, tasks := p.config, p.tasks
		p.mu.Unlock()
		model, err := p.add(p.background, base, c, tasks)
		p.mu.Lock()
		if p.tried = version; err == nil {
			p.model, p.learned = model, version
		} else if p.background.Err() == nil {
			p.Warn(fmt.Sprintf("project %d has not learned from its annotations: %v", p.id, err))
		}
	}
	close(p.learning)
	p.learning = nil
}

// current returns the model to predict with.
func (p *project) current(ctx context.Context) (_ *config, _ *detector.Model, version string) {
	p.learn()
	p.mu.Lock()
	defer p.mu.Unlock()
	if learning := p.learning; learning != nil {
		p.mu.Unlock()
		select {
		case <-learning:
		case <-time.After(patience):
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
	if p.model == nil {
		base, version := p.service.Model.Get()
		return p.config, base, "hdet-" + version
	}
	return p.config, p.model, p.learned
}

// add is `hdet add` on the project's folder.
func (p *project) add(ctx context.Context, base *detector.Model, c *config, tasks map[int]task) (*detector.Model, error) {
	if len(tasks) == 0 {
		return base, nil
	}
	for _, id := range slices.Sorted(maps.Keys(tasks)) {
		if err := p.fetch(ctx, tasks[id], c); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			p.Warn(fmt.Sprintf("task %d is left out of the learning: %v", id, err))
		}
	}
	d, err := dataset.Open(ctx, filepath.Join(p.dir, tasksName), dataset.Options{Jobs: p.Jobs})
	if err != nil {
		return nil, err
	}
	classes := c.classes(base.Classes())
	for i, name := range d.Classes {
		if class, known := classes[name]; known && !slices.Contains(d.Classes, class) {
			d.Classes[i] = class
		}
	}
	result, err := train.Add(ctx, base, d, train.AddOptions{Seed: p.Seed, Jobs: p.Jobs})
	if err != nil {
		return nil, err
	}
	var learned []string
	for _, a := range result.Added {
		learned = append(learned, fmt.Sprintf("%q from %s", a.Class, textfile.Count(a.Boxes, "box")))
	}
	p.Note(fmt.Sprintf("project %d has learned %s", p.id, strings.Join(learned, ", ")))
	return result.Model, result.Model.Save(filepath.Join(p.dir, modelName))
}

func (p *project) fetch(ctx context.Context, t task, c *config) error {
	name := pictureName(&t, c)
	if _, err := os.Stat(filepath.Join(p.dir, name)); err == nil {
		return nil
	}
	address, err := t.picture(c)
	if err != nil {
		return err
	}
	content, err := p.client.get(ctx, address)
	if err != nil {
		return err
	}
	return p.save(name, content)
}
