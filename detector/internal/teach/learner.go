// Package teach is the [teaching.Learner] on a network. It keeps each photo's class-blind boxes and
// their descriptors, in 8 bits, so that a whole folder is ranked without opening a photo.
//
// A new class is a template, as in package add: the mean descriptor of its boxes. A class that the
// model knows keeps its weights, and its detections are kept with each photo. The user's answers
// then give either kind a [network.Correction]; see correct.go.
package teach

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/hierdet/hdet/detector/internal/candidate"
	"github.com/hierdet/hdet/detector/internal/cascade"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/modelfile"
	"github.com/hierdet/hdet/internal/reduced"
)

type learner struct {
	base      *stored.Detector
	network   *network.Model
	infer     bool
	jobs      int
	cache     *cellcache.Cache
	identity  [sha256.Size]byte // of the base model
	detectors sync.Pool

	mu     sync.RWMutex
	photos map[teaching.File]*photo

	// What Learn keeps from one lesson for the next.
	drawn   map[drawnBox]network.Template
	classes map[string]*class
}

type drawnBox struct {
	file teaching.File
	box  imaging.Box
}

// New returns a learner that extends a model. infer is as in [add.Options].
func New(base *stored.Detector, infer bool, cache *cellcache.Cache, jobs int) (teaching.Learner, error) {
	proposer, ok := base.Proposer.(*network.Model)
	if !ok || base.Summaries == nil {
		return nil, errors.New("classes cannot be added to a compact model: it does not carry the statistics")
	}
	file, err := base.File()
	if err != nil {
		return nil, err
	}
	content, err := modelfile.Encode(file)
	if err != nil {
		return nil, err
	}
	l := &learner{
		base: base, network: proposer, infer: infer, jobs: jobs, cache: cache, identity: sha256.Sum256(content),
		photos: map[teaching.File]*photo{}, drawn: map[drawnBox]network.Template{},
	}
	plan := cascade.NewPlan(base.Model)
	l.detectors.New = func() any { return plan.NewDetector(1) }
	return l, nil
}

func (*learner) Rescans() bool { return false }

func (l *learner) Known() []string {
	return wire.Each(l.base.Classes, func(c stored.Class) string { return c.Name })
}

func (l *learner) key(f teaching.File) cellcache.Key {
	if target, err := filepath.EvalSymlinks(f.Path); err == nil {
		f.Path = target
	}
	return cellcache.KeyOf(fmt.Sprintf("boxes 1 %x %q %d %d", l.identity, f.Path, f.Size, f.Modified))
}

func (l *learner) photo(f teaching.File) *photo {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.photos[f]
}

func (l *learner) keep(f teaching.File, p *photo) {
	l.mu.Lock()
	defer l.mu.Unlock()
	p.file, l.photos[f] = f, p
}

func (l *learner) Forget(f teaching.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.photos, f)
}

func (l *learner) Recall(f teaching.File) bool {
	p := decode(l.cache.Read(l.key(f)), l.network.Channels, len(l.base.Classes))
	if p != nil {
		l.keep(f, p)
	}
	return p != nil
}

func (l *learner) Prepare(ctx context.Context, f teaching.File) error {
	if l.Recall(f) {
		return nil
	}
	picture, whole, err := l.load(f)
	if err != nil {
		return err
	}
	d := l.detectors.Get().(*cascade.Detector)
	defer l.detectors.Put(d)
	found, err := d.Detect(ctx, picture, teaching.Weak, candidate.Mode{})
	if err != nil {
		return err
	}
	scanner := d.Scanner().(*network.Scanner)
	content := encode(scanner.Proposals(), scanner.Descriptors(), found, whole.W/float64(picture.Width), whole.H/float64(picture.Height))
	_ = l.cache.Put(l.key(f), content) // without it, the next start prepares the photo again
	l.keep(f, decode(content, l.network.Channels, len(l.base.Classes)))
	return nil
}

// load leaves several times the pixels that the network sees.
func (l *learner) load(f teaching.File) (_ *imaging.Image, whole imaging.Box, _ error) {
	return reduced.Load(f.Path, float64(8*l.network.Cells*backbone.Patch*backbone.Patch))
}

// describe opens a photo for the template of one box.
func (l *learner) describe(ctx context.Context, b drawnBox) (network.Template, error) {
	if t, known := l.drawn[b]; known {
		return t, nil
	}
	picture, whole, err := l.load(b.file)
	if err != nil {
		return network.Template{}, err
	}
	d := l.detectors.Get().(*cascade.Detector)
	defer l.detectors.Put(d)
	scanner := d.Scanner().(*network.Scanner)
	if err := scanner.Open(ctx, imaging.NewMipmap(picture), candidate.Mode{}); err != nil {
		return network.Template{}, err
	}
	l.drawn[b] = scanner.Template(b.box.Scale(float64(picture.Width)/whole.W, float64(picture.Height)/whole.H))
	return l.drawn[b], nil
}
