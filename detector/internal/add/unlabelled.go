package add

import (
	"cmp"
	"context"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/search"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
)

// guess is an unlabelled photo with a class's best match in it. With a score of 0, it is background.
type guess struct {
	path  string
	box   imaging.Box
	score float64
}

func (g guess) item(class int) *dataset.Item {
	item := &dataset.Item{Name: g.path, Path: g.path, Unlabelled: true}
	if g.score > 0 {
		item.Objects = []dataset.Object{{Class: class, Box: g.box}}
	}
	return item
}

// weight is the part of a labelled box that the match is worth.
func (g guess) weight() float64 { return tuning.matchWorth * g.score }

// selfTrain learns the classes anew in each of some rounds, with more of the surest matches that the
// model of the round before finds. Only the first round searches all photos. That includes the earlier
// photos that the model was trained on, in which nobody labelled the new classes.
func selfTrain(ctx context.Context, run *job.Run, paths []string, earlier int, learn func(share float64, guesses map[string][]guess) (Result, error)) (Result, error) {
	const firstSearch = 0.8 // of the time
	step := (1 - firstSearch) / float64(2*tuning.rounds+1)
	result, err := learn(step, nil)
	if err != nil {
		return Result{}, err
	}
	var background []guess
	var unreadable []error
	for round := range tuning.rounds {
		m, share := result.Model, step
		if round == 0 {
			share += firstSearch
		}
		run.Enter(share)
		q := search.Query{Model: stored.Cascade(m.Model), Classes: wire.Each(result.Added, func(a Added) int { return m.Class(a.Class) }), Threshold: tuning.weakMatch, Labelled: m.Fingerprints[earlier:]}
		matches, failures, err := search.Photos(ctx, run, q, paths, 1)
		if err != nil {
			return Result{}, err
		}
		if round == 0 {
			background, unreadable = withoutSureMatch(paths, matches), failures
		}
		guesses, shortlist := map[string][]guess{}, []string{}
		for _, c := range q.Classes {
			ranked := rank(paths, matches, c)
			shortlist = append(shortlist, wire.Each(ranked[:min(len(ranked), tuning.shortlisted)], func(g guess) string { return g.path })...)
			ranked = slices.DeleteFunc(ranked, func(g guess) bool { return g.score < tuning.sureMatch })
			guesses[m.Classes[c].Name] = slices.Concat(ranked[:min(len(ranked), tuning.mostMatches*(round+1)/tuning.rounds)], background)
		}
		if result, err = learn(step, guesses); err != nil {
			return Result{}, err
		}
		slices.Sort(shortlist)
		paths = slices.Compact(shortlist)
	}
	result.Unreadable = append(result.Unreadable, unreadable...)
	return result, nil
}

// rank returns a class's best match in each photo that has one, surest first.
func rank(paths []string, matches []search.Matches, class int) (ranked []guess) {
	for i, m := range matches {
		if k := slices.IndexFunc(m.Found, func(f wire.Found) bool { return f.Class == class }); k >= 0 {
			ranked = append(ranked, guess{paths[i], imaging.Box(m.Found[k].Box), m.Found[k].Score})
		}
	}
	slices.SortStableFunc(ranked, func(a, b guess) int { return cmp.Compare(b.score, a.score) })
	return ranked
}

// withoutSureMatch returns a sample of the photos that can serve as background.
func withoutSureMatch(paths []string, matches []search.Matches) (background []guess) {
	for i, m := range matches {
		if m.Width > 0 && (len(m.Found) == 0 || m.Found[0].Score < tuning.sureMatch) {
			background = append(background, guess{path: paths[i]})
		}
	}
	return stats.AtMost(background, tuning.backgroundPhotos)
}
