// Package add teaches a trained model new classes, or more boxes of its own, from the
// statistics that it carries. It finds each class's group and its place among its siblings.
// The proposer's part, views that find the class, is behind [Extender].
package add

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/classify"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/linear"
)

// Options say what to add. They are those of package train.
type Options struct {
	Classes []string
	Tree    [][]string
	// Infer is set if a class that Tree does not name may join a group.
	Infer bool
	// OnlyNew hides the classes that the data set does not teach.
	OnlyNew bool
	// Unlabelled lists photos to learn the background from, and the sure matches.
	Unlabelled []string
}

// Added tells what became of one class.
type Added struct {
	Class    string
	Boxes    int
	New      bool
	Siblings []string
	Matches  int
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

// Classes learns those of a data set. extend must return a new extender of the model's proposer.
// The given model is not changed.
func Classes(ctx context.Context, run *job.Run, model *stored.Detector, extend func() Extender, data *dataset.Dataset, o Options) (Result, error) {
	learn := func(share float64, guesses map[string][]guess) (Result, error) {
		run.Enter(share)
		return learnAll(ctx, run, model, extend(), data, o, guesses)
	}
	if len(o.Unlabelled) == 0 {
		return learn(1, nil)
	}
	return selfTrain(ctx, run, o.Unlabelled, len(model.Fingerprints), learn)
}

// learnAll learns each class from its boxes and from its guesses.
func learnAll(ctx context.Context, run *job.Run, model *stored.Detector, e Extender, data *dataset.Dataset, o Options, guesses map[string][]guess) (Result, error) {
	a := &adder{model.Clone(), o, e}
	a.Proposer, a.Tree = e.Proposer(), slices.Clone(model.PriorTree())
	classes, err := a.classesToAdd(data)
	if err != nil {
		return Result{}, err
	}
	for c := range a.Classes {
		a.Classes[c].Hidden = a.Classes[c].Hidden || o.OnlyNew
	}
	result := Result{Model: a.Detector}
	run.Begin("adding classes", len(classes), 1)
	for _, c := range classes {
		class, err := a.study(ctx, run, data, c, guesses[data.Classes[c]])
		if err != nil {
			return Result{}, err
		}
		for _, failure := range class.failures {
			if !slices.ContainsFunc(result.Unreadable, func(e error) bool { return e.Error() == failure.Error() }) {
				result.Unreadable = append(result.Unreadable, failure)
			}
		}
		result.Added = append(result.Added, Added{Class: class.name, Boxes: class.boxes, Matches: class.matches, New: a.Class(class.name) < 0})
		if err := a.learn(ctx, class); err != nil {
			return Result{}, fmt.Errorf("adding %q: %w", class.name, err)
		}
		run.Advance(1)
	}
	for i := range result.Added {
		added := &result.Added[i]
		group := wire.Each(a.Tree.Groups()[a.Tree[a.Class(added.Class)]], func(c int) string { return a.Classes[c].Name })
		added.Siblings = slices.DeleteFunc(group, func(name string) bool { return name == added.Class })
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
		if !slices.Contains(data.Classes, name) && a.Class(name) < 0 {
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

// viewsOf returns the group whose views find a class.
func (a *adder) viewsOf(class int) int {
	return slices.IndexFunc(a.Classifier.Groups, func(g classifier.Group) bool { return slices.Contains(g.Classes, class) })
}

func (a *adder) separate() bool { return a.Classifier.Stages[0].Layout.Separate }

func (a *adder) learn(ctx context.Context, class *class) error {
	if len(class.summary.Mean) != len(a.Summaries[0].Mean) {
		return errors.New("the model's statistics are not those of its features")
	}
	a.Fingerprints = append(a.Fingerprints, class.fingerprints...)
	m, c := a.Classifier, a.Class(class.name)
	var at placed
	if c < 0 {
		c, at = len(a.Classes), a.place(class)
		a.enrol(class, at.sibling)
	}
	g := a.viewsOf(c)
	a.Classes[c].Boxes, a.Classes[c].Hidden = a.Classes[c].Boxes+class.boxes, false
	if !a.separate() {
		mean := classifier.ClassMean{Mean: class.meanFeatures(m.Views, g, a.Classes[c].Mirrored), Photos: int(class.photos)}
		if err := classify.Observe(m, &a.Statistics, c, g, mean); err != nil {
			return err
		}
	}
	return a.addViews(ctx, class, Place{Class: c, Group: g, Mirrored: a.allMirrored(g), Lent: at.lent}, at.chances)
}

func (a *adder) allMirrored(group int) bool {
	return !slices.ContainsFunc(a.Classifier.Groups[group].Classes, func(c int) bool { return !a.Classes[c].Mirrored })
}

// enrol makes room for a new class beside a sibling, or alone.
func (a *adder) enrol(class *class, sibling int) {
	m, c, s := a.Classifier, len(a.Classes), class.summary
	// Few boxes cannot show whether a class is handed, so it then follows the model's others.
	mirrored := s.Count > 1 && !s.Handed ||
		s.Count <= tuning.fewBoxes && !slices.ContainsFunc(a.Classes, func(c stored.Class) bool { return !c.Mirrored })
	if sibling == alone {
		a.Tree = append(a.Tree, slices.Max(a.Tree)+1)
	} else {
		a.Tree = append(a.Tree, a.Tree[sibling])
	}
	if sibling == alone || a.separate() {
		m.Groups = append(m.Groups, suppress.Strictest())
		m.Groups[len(m.Groups)-1].Classes = []int{c}
		for k := range m.Stages {
			m.Stages[k].Groups = append(m.Stages[k].Groups, classifier.GroupWeights{})
		}
	}
	switch {
	case a.separate():
	case sibling == alone:
		spread := a.Statistics.Groups[slices.Index(class.byGroup, slices.Max(class.byGroup))] // its siblings to come may vary as these do
		spread.Centre = class.meanFeatures(m.Views, len(m.Groups)-1, mirrored)
		a.Statistics.Groups, a.Statistics.Classes = append(a.Statistics.Groups, spread), append(a.Statistics.Classes, classifier.ClassMean{Mean: spread.Centre})
	default:
		mirrored = a.allMirrored(a.viewsOf(sibling))
		classify.AddSibling(m, &a.Statistics, a.viewsOf(sibling))
	}
	a.Classes, a.Summaries = append(a.Classes, stored.Class{Name: class.name, Mirrored: mirrored}), append(a.Summaries, s)
	if old := m.Context; len(old.Bias) > 0 {
		m.Context = linear.Zero(c+1, c+1)
		for k := range old.Bias {
			copy(m.Context.Row(k), old.Row(k))
			m.Context.Bias[k] = old.Bias[k]
		}
	}
}
