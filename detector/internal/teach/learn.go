package teach

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"math/bits"
	"slices"

	"github.com/hierdet/hdet/detector/internal/add"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// class is what was learned of one. It serves again as long as the answers that concern it are the same.
type class struct {
	name    string
	answers uint64 // their hash
	// examples are its boxes, and others the boxes that are not of it.
	examples, others []example
	checked          []answered
	template         network.Template
	summary          tree.Summary
	position         add.Position
	placedFrom       uint64 // the hash of the boxes that gave the position
	corrected        bool
	correction       network.Correction
}

// answered is a prepared photo with what the user has said of it.
type answered struct {
	*photo
	said *teaching.Photo
}

type example struct {
	answered
	box imaging.Box
	// row is that of the nearest kept box, and iou its overlap.
	row        int
	iou        float64
	descriptor []float32
}

var seed = maphash.MakeSeed()

func hashOf(names []string, lists ...[]example) uint64 {
	var h maphash.Hash
	h.SetSeed(seed)
	fmt.Fprintf(&h, "%q", names)
	for _, list := range lists {
		maphash.WriteComparable(&h, len(list))
		for _, e := range list {
			maphash.WriteComparable(&h, drawnBox{e.file, e.box})
		}
	}
	return h.Sum64()
}

// gather sorts a lesson's answers by class. A box of one class is no example of any other.
func (l *learner) gather(lesson teaching.Lesson) (classes []*class) {
	byName := map[string]*class{}
	for _, name := range lesson.Classes {
		byName[name] = &class{name: name}
		classes = append(classes, byName[name])
	}
	var objects []example
	var names []string
	for i := range lesson.Photos {
		p := answered{l.photo(lesson.Photos[i].File), &lesson.Photos[i]}
		if p.photo == nil {
			continue
		}
		for _, name := range p.said.Checked {
			if c := byName[name]; c != nil {
				c.checked = append(c.checked, p)
			}
		}
		for _, m := range p.said.Marks {
			switch c, e := byName[m.Class], (example{answered: p, box: m.Box}); {
			case c == nil || m.Ignore:
			case m.Rejected:
				c.others = append(c.others, e)
			default:
				c.examples, objects, names = append(c.examples, e), append(objects, e), append(names, m.Class)
			}
		}
	}
	for _, c := range classes {
		c.examples, c.others = stats.AtMost(c.examples, tuning.mostExamples), stats.AtMost(c.others, tuning.mostExamples)
		c.checked = stats.AtMost(c.checked, tuning.mostExamples/tuning.checkedBoxes)
		var rivals []example
		for i := 0; i < len(objects) && len(rivals) < tuning.mostExamples; i++ {
			if names[i] != c.name && !objects[i].touches(c.name, objects[i].box) {
				rivals = append(rivals, objects[i])
			}
		}
		c.others = slices.Concat(c.others, lastDoubling(rivals))
		c.answers = hashOf(lesson.Classes, c.examples, c.others, wire.Each(c.checked, func(p answered) example { return example{answered: p} }))
	}
	return classes
}

// lastDoubling returns a list as it was when its length was last a power of two, so that what depends on it is seldom redone.
func lastDoubling(list []example) []example { return list[:1<<bits.Len(uint(len(list)))/2] }

// touches reports whether a box has much in common with one of a class's objects.
func (p answered) touches(class string, box imaging.Box) bool {
	return slices.ContainsFunc(p.said.Marks, func(m teaching.Mark) bool {
		return m.Class == class && !m.Rejected && m.Box.Intersect(box).Area() > 0.3*min(box.Area(), m.Box.Area())
	})
}

// shows reports whether a box would count as a find of one of a class's objects.
func (p answered) shows(class string, box imaging.Box) bool {
	return slices.ContainsFunc(p.said.Marks, func(m teaching.Mark) bool {
		return m.Class == class && !m.Rejected && m.Box.IoU(box) >= tuning.looseIoU
	})
}

func (l *learner) Learn(ctx context.Context, lesson teaching.Lesson) (teaching.Model, error) {
	m := &model{learner: l, content: l.base.Clone(), proposer: l.network.Clone(), said: map[teaching.File]*teaching.Photo{}, taught: map[int]*class{}}
	m.content.Proposer = m.proposer
	for i := range lesson.Photos {
		m.said[lesson.Photos[i].File] = &lesson.Photos[i]
	}
	for c := range m.content.Classes {
		m.content.Classes[c].Hidden = true
	}
	learned := map[string]*class{}
	for _, c := range l.gather(lesson) {
		if old := l.classes[c.name]; old != nil && old.answers == c.answers {
			c = old
		} else if err := l.study(ctx, m, c, old); err != nil {
			return nil, err
		}
		learned[c.name] = c
		if number := l.base.Class(c.name); number >= 0 {
			m.content.Classes[number].Hidden, m.taught[number] = false, c
		} else if len(c.examples) > 0 {
			m.taught[len(m.proposer.Templates)], m.added = c, append(m.added, len(m.proposer.Templates))
			m.proposer.Templates = append(m.proposer.Templates, c.template)
			add.Enrol(m.content, c.name, c.summary, c.position)
		}
	}
	numbers := slices.Collect(maps.Keys(m.taught))
	if err := parallel.For(ctx, l.jobs, len(numbers), func(_, i int) error {
		if c := m.taught[numbers[i]]; !c.corrected {
			c.corrected, c.correction = true, m.correct(numbers[i], c)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	for number, c := range m.taught {
		m.setCorrection(number, c.correction)
	}
	l.classes, m.matcher = learned, m.proposer.NewMatcher()
	return m, nil
}

// study describes a class's boxes and, if the class is new, makes its template and places it among the model's so far.
func (l *learner) study(ctx context.Context, m *model, c, old *class) error {
	heat, drawn := make([]float32, network.HeatSide*network.HeatSide), 0
	recalled := 0
	for i := range c.examples {
		if c.examples[i].recall(); c.examples[i].descriptor != nil {
			recalled++
		}
	}
	for i := range c.examples {
		if e := &c.examples[i]; i == 0 || e.iou < tuning.sameIoU && drawn < tuning.mostDrawn && recalled < tuning.enough {
			// A photo that has gone since it was prepared leaves the kept box to stand in.
			if t, err := l.describe(ctx, drawnBox{e.file, e.box}); err == nil {
				e.descriptor, drawn = t.Mean, drawn+1
				kernel.Axpy(heat, 1, t.Heat)
			}
		}
	}
	for i := range c.others {
		c.others[i].recall()
	}
	undescribed := func(e example) bool { return e.descriptor == nil }
	c.examples, c.others = slices.DeleteFunc(c.examples, undescribed), slices.DeleteFunc(c.others, undescribed)
	if len(c.examples) == 0 || l.base.Class(c.name) >= 0 {
		return ctx.Err()
	}
	first := lastDoubling(c.examples[:min(len(c.examples), tuning.mostPlaced)])
	if c.placedFrom = hashOf(wire.Each(m.added, func(c int) string { return m.taught[c].name }), first); old != nil && old.placedFrom == c.placedFrom {
		c.position = old.position
	} else {
		_, summary := l.summarise(first)
		c.position = add.Locate(m.content, summary, l.infer)
	}
	lent := make([]float32, l.network.Channels)
	kernel.Axpy(lent[:len(c.position.Lent)], float32(len(first))/float32(len(c.examples)), c.position.Lent)
	linear.Scale(heat, 1/float32(max(drawn, 1)))
	c.template.Mean, c.summary = l.summarise(c.examples)
	c.template.Boxes, c.template.Aspect, c.template.Heat = float64(len(c.examples)), c.summary.Aspect, heat
	surroundings, shortfall := c.surroundings()
	c.template.Added = network.NewAdded(lent, surroundings, shortfall)
	return ctx.Err()
}

// recall takes the descriptor of the nearest kept box, if that is near enough.
func (e *example) recall() {
	if e.row, e.iou = e.nearest(e.box); e.iou >= tuning.looseIoU {
		e.descriptor = e.photo.descriptor(make([]float32, e.channels), e.row)
	}
}

func descriptorsOf(examples []example, channels int) kernel.Matrix {
	return linear.FromList(wire.Each(examples, func(e example) []float32 { return e.descriptor }), channels)
}

func (l *learner) summarise(examples []example) (mean []float32, _ tree.Summary) {
	return l.network.Summarise(descriptorsOf(examples, l.network.Channels), wire.Each(examples, func(e example) imaging.Box { return e.box }))
}

// surroundings returns the arguments of [network.NewAdded].
func (c *class) surroundings() (mean []float32, shortfall float64) {
	var rows [][]float32
	var shortfalls []float64
	for _, e := range stats.AtMost(c.examples, tuning.surroundingPhotos) {
		var objects []imaging.Box
		for _, m := range e.said.Marks {
			if m.Class == c.name && !m.Rejected {
				objects = append(objects, m.Box)
			}
		}
		proposals, descriptors := e.unpack()
		rows, shortfalls = append(rows, network.Surroundings(proposals, descriptors, objects)), append(shortfalls, network.Shortfall(proposals, e.box))
	}
	return linear.MeanRow(linear.FromList(rows, len(rows[0]))), stats.Quantile(shortfalls, 0.49)
}
