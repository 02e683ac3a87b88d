package train

import (
	"context"
	"errors"
	"fmt"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/add"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/hog/extend"
	"github.com/hierdet/hdet/detector/internal/network"
	networkextend "github.com/hierdet/hdet/detector/internal/network/extend"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/inside"
)

// AddOptions are the settings of [Add]. The zero value works.
type AddOptions struct {
	// Classes, if set, names the classes to learn. By default all that have boxes are.
	Classes []string
	// Tree, if set, lists groups of class names. A new class joins the group of the
	// first class beside it that the model has, or stays alone if there is none. The
	// group of a class that it does not name is inferred.
	Tree [][]string
	// OnlyNew leaves the classes that the data set does not teach out of the new model's
	// results. They still help to tell the others from their like.
	OnlyNew bool
	// Unlabelled lists photos that have no labels. The classes learn the background from
	// them, and take their surest matches there for uncertain examples.
	Unlabelled []string
	Seed       uint64
	// Jobs is the number of goroutines, by default one for each core.
	Jobs int
	// Progress, if set, is called as the work advances, never concurrently.
	Progress func(Progress)
}

// Added tells what became of one class.
type Added struct {
	Class string `json:"class"`
	Boxes int    `json:"boxes"`
	// New is false for a class that the model had.
	New bool `json:"new"`
	// Siblings names the others in its group.
	Siblings []string `json:"siblings"`
	// Matches counts those in unlabelled photos that it learned from.
	Matches int `json:"matches,omitempty"`
}

// AddResult is a model that has learned more.
type AddResult struct {
	Model *detector.Model
	Added []Added
	// Unreadable has an error for each photo that was left out.
	Unreadable []error
}

// Add teaches a trained model new classes, or more boxes of its own, from the
// statistics that it carries. One box is enough. The given model is not changed.
func Add(ctx context.Context, model *detector.Model, data *dataset.Dataset, options AddOptions) (*AddResult, error) {
	content, run := model.Content(inside.Pass{}), newRun(options.Jobs, options.Seed, defaultMemory, options.Progress)
	var extender func() add.Extender
	switch p := content.Proposer.(type) {
	case *hog.Model:
		extender = func() add.Extender { return extend.New(p, run.Jobs, run.Seed) }
	case *network.Model:
		extender = func() add.Extender { return networkextend.New(p) }
	case add.Extensible:
		extender = p.Extend
	}
	if extender == nil || content.Summaries == nil {
		return nil, errors.New("classes cannot be added to a compact or an imported model: it does not carry the statistics")
	}
	added, err := add.Classes(ctx, run, content, extender, data, add.Options{
		Classes: options.Classes, Tree: options.Tree, Infer: content.Prior == string(Tree), OnlyNew: options.OnlyNew, Unlabelled: options.Unlabelled,
	})
	if err != nil {
		return nil, err
	}
	result := &AddResult{Added: wire.Each(added.Added, func(a add.Added) Added { return Added(a) }), Unreadable: added.Unreadable}
	if result.Model, err = detector.New(added.Model); err != nil {
		return nil, fmt.Errorf("adding gave an unusable model: %w", err)
	}
	return result, nil
}
