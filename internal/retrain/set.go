package retrain

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labels"
)

const (
	// A model learns from the last mostPhotos of each class, and the last mostRejected boxes, so that it comes in seconds.
	mostPhotos, mostRejected = 60, 60
	// Shuffled photos make up the checked ones to leastBackground.
	leastBackground = 6
	// A rejected box is cut out with margin of its size on each side.
	margin = 0.25
)

func isObject(m teaching.Mark) bool { return !m.Rejected && !m.Ignore }

// set is a data set in the making, whose own pictures go into a folder.
type set struct {
	labels.Labels
	dir string
}

// trainingSet returns a lesson as a data set. HOG needs background, which a photo that is not done must
// not give. So there are also the rejected boxes, and photos whose tiles are shuffled until no object is left.
func trainingSet(ctx context.Context, dir string, lesson teaching.Lesson) (*dataset.Dataset, error) {
	s := &set{dir: dir}
	for i, name := range lesson.Classes {
		s.Classes = append(s.Classes, labels.Class{ID: i + 1, Name: name})
	}
	var boxed []teaching.Photo
	taken, rejected, checked := map[string]int{}, 0, 0
	for _, p := range slices.Backward(lesson.Photos) {
		own, wanted := &labels.Photo{Name: p.Path, Checked: p.Checked}, len(p.Checked) > 0 && checked < mostPhotos
		for _, m := range p.Marks {
			if !m.Rejected {
				own.Marks = append(own.Marks, labels.Mark{Class: m.Class, Box: labels.BoxOf(m.Box), Ignore: m.Ignore})
			}
			if isObject(m) {
				wanted = wanted || taken[m.Class] < mostPhotos
				taken[m.Class]++
			}
		}
		if wanted {
			if s.Put(own); len(p.Checked) == len(lesson.Classes) {
				checked++
			}
			if slices.ContainsFunc(p.Marks, isObject) {
				boxed = append(boxed, p)
			}
		}
		if rejected < mostRejected {
			added, err := s.addRejected(p)
			if rejected += added; err != nil {
				return nil, err
			}
		}
	}
	for i := range leastBackground - checked {
		if err := s.addShuffled(boxed[i%len(boxed)], uint64(i)); err != nil {
			return nil, err
		}
	}
	path := filepath.Join(dir, "labels.json")
	if err := s.Save(path, dir); err != nil {
		return nil, err
	}
	return dataset.Open(ctx, path, dataset.Options{})
}

func (s *set) addBackground(m *imaging.Image, classes []string) error {
	p := &labels.Photo{Name: fmt.Sprintf("background-%d.jpg", len(s.Photos)), Checked: classes}
	s.Put(p)
	return m.Save(p.Path(s.dir))
}

func (s *set) addRejected(p teaching.Photo) (added int, err error) {
	var picture *imaging.Image
	for _, m := range p.Marks {
		x, y := m.Box.Centre()
		region := imaging.Centred(x, y, (1+2*margin)*m.Box.W, (1+2*margin)*m.Box.H)
		holds := func(o teaching.Mark) bool {
			return !o.Rejected && o.Class == m.Class && o.Box.Intersect(region).Area() > o.Box.Area()/2
		}
		if !m.Rejected || slices.Contains(p.Checked, m.Class) || slices.ContainsFunc(p.Marks, holds) {
			continue
		}
		if picture == nil {
			if picture, err = imaging.Load(p.Path); err != nil {
				return added, err
			}
		}
		if err := s.addBackground(picture.Crop(region, int(max(region.W, region.H, 1))), []string{m.Class}); err != nil {
			return added, err
		}
		added++
	}
	return added, nil
}

// addShuffled fills a picture some objects wide with tiles from all over a photo, each of a third of its smallest object's side.
func (s *set) addShuffled(p teaching.Photo, seed uint64) error {
	const tilesPerObject, tilesPerSide = 3, 24
	from, err := imaging.Load(p.Path)
	if err != nil {
		return err
	}
	size := math.Inf(1)
	for _, m := range p.Marks {
		if isObject(m) {
			size = min(size, math.Sqrt(m.Box.Area()))
		}
	}
	tile, rng := min(max(int(size)/tilesPerObject, 4), from.Width, from.Height), rand.New(rand.NewPCG(seed, 0))
	across := min(tilesPerSide, max(from.Width, from.Height)/tile+1)
	to := imaging.New(across*tile, across*tile, from.Channels)
	for i := range across * across {
		x, y := rng.IntN(from.Width-tile+1), rng.IntN(from.Height-tile+1)
		for c := range from.Channels {
			for row := range tile {
				copy(to.Plane(c)[(i/across*tile+row)*to.Width+i%across*tile:][:tile], from.Plane(c)[(y+row)*from.Width+x:])
			}
		}
	}
	return s.addBackground(to, s.Names())
}
