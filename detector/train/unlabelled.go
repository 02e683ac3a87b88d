package train

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/search"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/textfile"
)

// A match is an example from sureScore on, and from doubtfulScore on it is no background.
const sureScore, doubtfulScore = 0.6, 0.05

// For each labelled photo, at most guessedPerLabelled others are learned from, or leastGuessed in all.
const guessedPerLabelled, leastGuessed = 5, 200

// learnUnlabelled replaces a result's model by one that has also learned from what it found in the unlabelled photos.
func (r *recipe) learnUnlabelled(ctx context.Context, result *Result) error {
	first, start := result.Model.Content(inside.Pass{}), float64(len(r.data.Items))/float64(len(r.data.Items)+len(r.Unlabelled))
	o := r.part(start, 1-start)
	run := newRun(o.Jobs, o.Seed, o.Memory, o.part(0, 0.5).Progress)
	run.Enter(1)
	q := search.Query{Model: stored.Cascade(first.Model), Classes: hierprior.Singletons(len(first.Classes)), Threshold: doubtfulScore, Labelled: first.Fingerprints}
	matches, unreadable, err := search.Photos(ctx, run, q, o.Unlabelled, 1)
	if err != nil {
		return err
	}
	result.Unreadable = append(result.Unreadable, unreadable...)
	guessed, boxes := guessLabels(r.data, first, o.Unlabelled, matches)
	if boxes == 0 {
		run.Note("the unlabelled photos hold no sure match, and are not learned from")
		return nil
	}
	run.Note(fmt.Sprintf("learning from %s too, with %s", textfile.Count(len(guessed), "unlabelled photo"), textfile.Count(boxes, "model-labelled box")))
	data := *r.data
	data.Items = slices.Concat(data.Items, guessed)
	o = o.part(0.5, 0.5).trial("with the unlabelled photos").within("unlabelled")
	if p, ok := first.Proposer.(*network.Model); ok {
		o.Cells = p.Cells
	}
	if o.Features == autoFeatures {
		o = o.on(result.Model.Features())
	}
	o.guessed = len(guessed)
	second, err := trainOn(ctx, &data, o)
	if err == nil {
		result.Model = second.Model
	}
	return err
}

// guessLabels returns the photos that are to be learned from, and counts their boxes. Each class has an
// equal number of places for its surest photos, and so has the background, for photos without any match.
func guessLabels(data *dataset.Dataset, model *stored.Detector, paths []string, matches []search.Matches) (items []dataset.Item, boxes int) {
	type choice struct {
		photo int
		score float64
	}
	queues := make([][]choice, len(model.Classes)+1)
	for i, m := range matches {
		switch {
		case len(m.Found) > 0 && m.Found[0].Score >= sureScore:
			queues[m.Found[0].Class] = append(queues[m.Found[0].Class], choice{i, m.Found[0].Score})
		case len(m.Found) == 0 && m.Width > 0:
			queues[len(model.Classes)] = append(queues[len(model.Classes)], choice{photo: i})
		}
	}
	for _, queue := range queues {
		slices.SortStableFunc(queue, func(a, b choice) int { return cmp.Compare(b.score, a.score) })
	}
	most := max(guessedPerLabelled*len(data.Items), leastGuessed) / len(queues)
	for _, queue := range queues {
		for _, c := range queue[:min(len(queue), max(most, 1))] {
			m := matches[c.photo]
			item := dataset.Item{Name: paths[c.photo], Path: paths[c.photo], Width: m.Width, Height: m.Height}
			for _, f := range m.Found {
				o := dataset.Object{Class: slices.Index(data.Classes, model.Classes[f.Class].Name), Box: imaging.Box(f.Box), Ignore: f.Score < sureScore}
				if item.Objects = append(item.Objects, o); !o.Ignore {
					boxes++
				}
			}
			items = append(items, item)
		}
	}
	return items, boxes
}
