package teach

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
	"github.com/hierdet/hdet/internal/topk"
)

// model is the [teaching.Model] of one lesson.
type model struct {
	*learner
	content  *stored.Detector
	proposer *network.Model
	matcher  *network.Matcher
	said     map[teaching.File]*teaching.Photo
	// taught has the lesson's classes by their numbers, and added lists those that the base model lacks.
	taught map[int]*class
	added  []int
}

func (m *model) Detector() (*detector.Model, error) {
	if len(m.taught) == 0 {
		return nil, nil
	}
	content := m.content.Clone()
	if len(m.added) == len(m.taught) {
		content.Threshold = min(content.Threshold, teaching.Sure)
	}
	return detector.New(content)
}

func (m *model) Kin(class string) (siblings []string, known bool) {
	number, groups := m.content.Class(class), m.content.PriorTree()
	for c, other := range m.content.Classes {
		if number >= 0 && c != number && groups[c] == groups[number] {
			siblings = append(siblings, other.Name)
		}
	}
	return siblings, m.base.Class(class) >= 0
}

func (m *model) Proposals(f teaching.File) []teaching.Match {
	p := m.photo(f)
	if p == nil {
		return nil
	}
	matches := append(m.detections(p, func(int) bool { return true }), m.match(p, m.added)...)
	teaching.BestFirst(matches)
	return matches
}

// detections returns the base model's of some taught classes, corrected.
func (m *model) detections(p *photo, wanted func(class int) bool) (matches []teaching.Match) {
	var descriptor []float32
	for k := range p.found.len() {
		if number := p.found.number(k); wanted(number) && m.taught[number] != nil {
			c, box, score := m.taught[number], p.found.box(k), float64(p.found.rating(k))
			if c.correction != nil {
				row, _ := p.nearest(box)
				descriptor = p.descriptor(slices.Grow(descriptor[:0], p.channels)[:p.channels], row)
				score = logistic(logit(score) + c.correction.At(descriptor))
			}
			matches = append(matches, teaching.Match{File: p.file, Class: c.name, Box: box, Score: score})
		}
	}
	return matches
}

// match scores a photo's boxes for some added classes.
func (m *model) match(p *photo, classes []int) []teaching.Match {
	if len(classes) == 0 {
		return nil
	}
	proposals, descriptors := p.unpack()
	return m.suppress(p, proposals, classes, m.matcher.LogOdds(classes, proposals, descriptors))
}

// suppress takes log-odds by class and box.
func (m *model) suppress(p *photo, proposals []boxhead.Proposal, classes []int, logOdds [][]float64) (matches []teaching.Match) {
	const least = -12 // too little even to sway a stronger box
	var scored []classifier.Scored
	for k, number := range classes {
		for i, z := range logOdds[k] {
			if z > least {
				scored = append(scored, classifier.Scored{View: number, Box: proposals[i].Box, Earlier: z})
			}
		}
	}
	for _, f := range new(suppress.Suppressor).Detect(nil, m.content.Classifier, scored, teaching.Weak/10) {
		matches = append(matches, teaching.Match{File: p.file, Class: m.taught[f.Class].name, Box: f.Box, Score: f.Score})
	}
	return matches
}

func (m *model) Matches(ctx context.Context, class string) ([]teaching.Match, error) {
	number := m.content.Class(class)
	if m.taught[number] == nil {
		return nil, nil
	}
	m.mu.RLock()
	photos := slices.Collect(maps.Values(m.photos))
	m.mu.RUnlock()
	photos = slices.DeleteFunc(photos, func(p *photo) bool { return m.said[p.file] != nil && slices.Contains(m.said[p.file].Checked, class) })
	slices.SortFunc(photos, func(a, b *photo) int { return cmp.Compare(a.file.Path, b.file.Path) })
	byPhoto := make([][]teaching.Match, len(photos))
	var err error
	if number < len(m.base.Classes) {
		err = parallel.For(ctx, m.jobs, len(photos), func(_, i int) error {
			byPhoto[i] = m.detections(photos[i], func(c int) bool { return c == number })
			return nil
		})
	} else {
		err = m.search(ctx, byPhoto, photos, number)
	}
	matches := slices.DeleteFunc(slices.Concat(byPhoto...), func(f teaching.Match) bool { return m.said[f.File] != nil && m.said[f.File].Settles(class, f.Box) })
	teaching.BestFirst(matches)
	return matches, err
}

// search screens every box for an added class, and has the matcher score the best.
func (m *model) search(ctx context.Context, byPhoto [][]teaching.Match, photos []*photo, number int) error {
	const batch = 64 // photos, whose boxes share a product
	rows, err := m.shortlist(ctx, photos, number)
	if err != nil {
		return err
	}
	listed := slices.Sorted(maps.Keys(rows))
	batches, classes := slices.Collect(slices.Chunk(listed, batch)), []int{number}
	room := make([][]float32, parallel.Jobs(m.jobs))
	return parallel.For(ctx, m.jobs, len(batches), func(worker, b int) error {
		var proposals []boxhead.Proposal
		x, channels := room[worker][:0], m.proposer.Channels
		for _, i := range batches[b] {
			for _, row := range rows[i] {
				proposals, x = append(proposals, photos[i].proposal(row)), slices.Grow(x, channels)[:len(x)+channels]
				photos[i].descriptor(x[len(x)-channels:], row)
			}
		}
		room[worker] = x
		logOdds := m.matcher.LogOdds(classes, proposals, kernel.Matrix{Rows: len(proposals), Cols: channels, Stride: channels, Data: x})[0]
		for _, i := range batches[b] {
			n := len(rows[i])
			byPhoto[i] = m.suppress(photos[i], proposals[:n], classes, [][]float64{logOdds[:n]})
			proposals, logOdds = proposals[n:], logOdds[n:]
		}
		return nil
	})
}

// shortlist returns the rows of the likeliest boxes, by photo.
func (m *model) shortlist(ctx context.Context, photos []*photo, number int) (map[int][]int, error) {
	screen, starts := m.matcher.Screen(number), make([]int, len(photos)+1)
	linear.Scale(screen.Weights, 1/network.ByteScale(m.proposer.Channels))
	answers := 0
	for i, p := range photos {
		if starts[i+1] = starts[i] + p.boxes.len(); m.said[p.file] != nil {
			answers += len(m.said[p.file].Marks)
		}
	}
	scores := make([]float32, starts[len(photos)])
	err := parallel.For(ctx, m.jobs, len(photos), func(_, i int) error {
		p := photos[i]
		for row := range p.boxes.len() {
			scores[starts[i]+row] = kernel.DotBytes(screen.Weights, p.bytes(row)) + screen.Rating(p.boxes.rating(row))
		}
		return nil
	})
	best, rows := topk.New(tuning.shortlist+len(photos)+tuning.perAnswer*answers), map[int][]int{}
	best.Offer(0, scores)
	for _, s := range best.Sorted() {
		next, _ := slices.BinarySearch(starts, s.Item+1)
		rows[next-1] = append(rows[next-1], s.Item-starts[next-1])
	}
	return rows, err
}
