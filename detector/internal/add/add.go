// Package add teaches a trained model new classes, or more boxes of its own, from the
// statistics that it carries. It finds each class's group and its place among its siblings.
// The proposer's part, views that find the class, is behind [Extender].
package add

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/classify"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/detector/internal/tree"
	"github.com/hierdet/hdet/internal/linear"
)

// Options say what to add. They are those of package train.
type Options struct {
	Classes []string
	Tree    [][]string
	// Infer is set if a class that Tree does not name may join a group.
	Infer bool
}

// Added tells what became of one class.
type Added struct {
	Class    string
	Boxes    int
	New      bool
	Siblings []string
}

// Result is a model that has learned more, and an error for each photo that was left out.
type Result struct {
	Model      *stored.Detector
	Added      []Added
	Unreadable []error
}

// adder extends a copy of a model.
type adder struct {
	*stored.Detector
	options  Options
	extender Extender
}

// Classes learns those of a data set. The extender must be that of the model's proposer.
// The given model is not changed.
func Classes(ctx context.Context, run *job.Run, model *stored.Detector, e Extender, data *dataset.Dataset, o Options) (Result, error) {
	a := &adder{model.Clone(), o, e}
	a.Proposer = e.Proposer()
	classes, err := a.classesToAdd(data)
	if err != nil {
		return Result{}, err
	}
	result := Result{Model: a.Detector}
	run.Enter(1)
	run.Begin("adding classes", len(classes), 1)
	for _, c := range classes {
		class, err := a.study(ctx, run, data, c)
		if err != nil {
			return Result{}, err
		}
		for _, failure := range class.failures {
			if !slices.ContainsFunc(result.Unreadable, func(e error) bool { return e.Error() == failure.Error() }) {
				result.Unreadable = append(result.Unreadable, failure)
			}
		}
		result.Added = append(result.Added, Added{Class: class.name, Boxes: len(class.examples), New: a.groupOf(class.name) < 0})
		if err := a.learn(ctx, class); err != nil {
			return Result{}, fmt.Errorf("adding %q: %w", class.name, err)
		}
		run.Advance(1)
	}
	groups := a.Groups()
	for i := range result.Added {
		added := &result.Added[i]
		added.Siblings = slices.DeleteFunc(slices.Clone(groups[a.groupOf(added.Class)]), func(name string) bool { return name == added.Class })
	}
	return result, nil
}

func (a *adder) classesToAdd(data *dataset.Dataset) (classes []int, _ error) {
	counts, only := data.Counts(), a.options.Classes
	for _, name := range only {
		if c := slices.Index(data.Classes, name); c < 0 || counts[c] == 0 {
			return nil, fmt.Errorf("%s has no box of the class %q", data.Name, name)
		}
	}
	for _, name := range slices.Concat(a.options.Tree...) {
		if !slices.Contains(data.Classes, name) && a.groupOf(name) < 0 {
			return nil, fmt.Errorf("the tree names the class %q, which neither the model nor %s has", name, data.Name)
		}
	}
	for c, name := range data.Classes {
		if counts[c] > 0 && (len(only) == 0 || slices.Contains(only, name)) {
			classes = append(classes, c)
		}
	}
	if len(classes) == 0 {
		return nil, fmt.Errorf("%s has no labelled box to learn from", data.Name)
	}
	return classes, nil
}

// groupOf returns the group of a class, or -1 if the model lacks it.
func (a *adder) groupOf(name string) int {
	c := slices.Index(a.Names(), name)
	return slices.IndexFunc(a.Classifier.Groups, func(g classifier.Group) bool { return slices.Contains(g.Classes, c) })
}

func (a *adder) learn(ctx context.Context, class *class) error {
	if len(class.summary.Mean) != len(a.Summaries[0].Mean) {
		return errors.New("the model's statistics are not those of its features")
	}
	a.Fingerprints = append(a.Fingerprints, class.fingerprints...)
	m, c, g := a.Classifier, slices.Index(a.Names(), class.name), a.groupOf(class.name)
	if c < 0 {
		c, g = len(a.Classes), a.enrol(class, a.chooseGroup(class))
	}
	a.Classes[c].Boxes += len(class.examples)
	mean := classifier.ClassMean{Mean: class.meanFeatures(m.Views, g, a.Classes[c].Mirrored), Photos: len(class.fingerprints)}
	if err := classify.Observe(m, &a.Statistics, c, g, mean); err != nil {
		return err
	}
	return a.addViews(ctx, class, Place{Class: c, Group: g, Mirrored: a.allMirrored(g)})
}

// alone stands for the group that does not exist yet.
const alone = -1

// chooseGroup weighs what the descriptors say for each group with how readily its
// weights take the boxes for their own, allowing for how common the group is.
func (a *adder) chooseGroup(class *class) int {
	for _, names := range a.options.Tree {
		if slices.Contains(names, class.name) {
			for _, name := range names {
				if g := a.groupOf(name); g >= 0 {
					return g
				}
			}
			return alone
		}
	}
	if !a.options.Infer {
		return alone
	}
	d, groups := tree.Directions(append(slices.Clone(a.Summaries), class.summary)), a.Classifier.Groups
	boxes := make([]float64, len(groups))
	for g, group := range groups {
		for _, c := range group.Classes {
			boxes[g] += float64(max(a.Classes[c].Boxes, 1))
		}
	}
	best, most, usual := alone, 0.0, stat.Mean(boxes, nil)
	for g, group := range groups {
		gain := d.Evidence(append(slices.Clone(group.Classes), len(a.Summaries))) - d.Evidence(group.Classes)
		score := tuning.evidenceWeight*gain + math.Log(float64(len(group.Classes))) + class.byGroup[g] - math.Log(boxes[g]/usual)/2 - tuning.strangerLogOdds
		if score > most {
			best, most = g, score
		}
	}
	return best
}

func (a *adder) allMirrored(group int) bool {
	return !slices.ContainsFunc(a.Classifier.Groups[group].Classes, func(c int) bool { return !a.Classes[c].Mirrored })
}

// enrol makes room for a new class in a group, and returns that group.
func (a *adder) enrol(class *class, g int) int {
	m, c, s := a.Classifier, len(a.Classes), class.summary
	// Few boxes cannot show whether a class is handed, so it then follows the model's others.
	mirrored := s.Count > 1 && !s.Handed ||
		s.Count <= tuning.fewBoxes && !slices.ContainsFunc(a.Classes, func(c stored.Class) bool { return !c.Mirrored })
	if g == alone {
		g = len(m.Groups)
		m.Groups = append(m.Groups, suppress.Strictest())
		m.Groups[g].Classes = []int{c}
		spread := a.Statistics.Groups[slices.Index(class.byGroup, slices.Max(class.byGroup))] // its siblings to come may vary as these do
		spread.Centre = class.meanFeatures(m.Views, g, mirrored)
		a.Statistics.Groups, a.Statistics.Classes = append(a.Statistics.Groups, spread), append(a.Statistics.Classes, classifier.ClassMean{Mean: spread.Centre})
		for k := range m.Stages {
			m.Stages[k].Groups = append(m.Stages[k].Groups, classifier.GroupWeights{})
		}
	} else {
		mirrored = a.allMirrored(g)
		classify.AddSibling(m, &a.Statistics, g)
	}
	a.Classes, a.Summaries = append(a.Classes, stored.Class{Name: class.name, Mirrored: mirrored}), append(a.Summaries, s)
	if old := m.Context; len(old.Bias) > 0 {
		m.Context = linear.Zero(c+1, c+1)
		for k := range old.Bias {
			copy(m.Context.Row(k), old.Row(k))
			m.Context.Bias[k] = old.Bias[k]
		}
	}
	return g
}
