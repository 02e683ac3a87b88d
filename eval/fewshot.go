package eval

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
)

// FewShotSet is a pool of labelled items, which the protocol knows only by number.
type FewShotSet struct {
	Classes []string
	// Labels holds each item's class, and Test whether it is a test item.
	Labels []int
	Test   []bool
}

// Fold is one round of the few-shot protocol. It lists items by number.
type Fold struct {
	// Number counts the folds from 0.
	Number int
	// Known are the only items whose labels a method may learn from.
	Known []int
	// Probes are the items to rank.
	Probes []int
}

// Ranker is a method that has learned from a fold's known classes.
type Ranker interface {
	// Scores returns, for each list of examples, how likely each probe is to be of their class.
	Scores(ctx context.Context, examples [][]int) ([][]float32, error)
	// Familiarity returns how well the known classes explain each probe. A normalised
	// score is the raw one less this.
	Familiarity(ctx context.Context) ([]float32, error)
}

// FewShotMethod is a named way to learn.
type FewShotMethod struct {
	Name  string
	Learn func(ctx context.Context, fold Fold) (Ranker, error)
}

// FewShotOptions are the settings of [FewShot]. The zero value works.
type FewShotOptions struct {
	// Shots lists the numbers of examples, by default 1, 3 and 5.
	Shots []int
	// Draws is the number of random choices of examples for each class, by default 10.
	Draws int
	// Folds is the number of parts in which the classes are held out. By default up to
	// 20 classes are held out one by one, and more in 5 parts.
	Folds int
	Seed  uint64
	// Progress, if set, is called after each method has finished a fold.
	Progress func(done, total int)
}

// round is a fold with the classes that it holds out.
type round struct {
	Fold
	heldOut  []int
	examples [][]int // by class, the items to draw from
	// against lists the kinds of distractor that this round measures.
	against []Distractors
}

// FewShot holds classes out of all supervised training, gives each method a few examples
// of one, and ranks that class's test items against those of all other classes. Every
// method gets the same examples.
//
// If the test items have classes of their own, those are held out all at once, and the first
// half of each gives the examples. If classes are held out one by one, no distractor
// is of an unknown class, so three more folds measure that case.
func FewShot(ctx context.Context, set FewShotSet, methods []FewShotMethod, opts FewShotOptions) (*FewShotResult, error) {
	if len(opts.Shots) == 0 {
		opts.Shots = []int{1, 3, 5}
	}
	if opts.Draws == 0 {
		opts.Draws = 10
	}
	if slices.Min(opts.Shots) < 1 || opts.Draws < 0 || opts.Folds < 0 || opts.Folds == 1 {
		return nil, errors.New("shots and draws must be 1 or more, and folds 2 or more")
	}
	rounds, err := set.rounds(opts.Folds, rand.New(rand.NewPCG(opts.Seed, 0xf01d)))
	if err != nil {
		return nil, err
	}
	t := newFewShotTally(set, methods, opts.Shots)
	for i, r := range rounds {
		for m, method := range methods {
			ranker, err := method.Learn(ctx, r.Fold)
			if err == nil {
				err = t.measure(ctx, m, r, ranker, opts)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", method.Name, err)
			}
			if opts.Progress != nil {
				opts.Progress(i*len(methods)+m+1, len(rounds)*len(methods))
			}
		}
	}
	return t.result(opts)
}

func (s FewShotSet) rounds(folds int, rng *rand.Rand) ([]round, error) {
	train, test := make([][]int, len(s.Classes)), make([][]int, len(s.Classes))
	for i, c := range s.Labels {
		if s.Test[i] {
			test[c] = append(test[c], i)
		} else {
			train[c] = append(train[c], i)
		}
	}
	var shared, testOnly []int
	taught := 0
	for c := range s.Classes {
		taught += min(len(train[c]), 1)
		if len(train[c]) > 0 && len(test[c]) > 0 {
			shared = append(shared, c)
		} else if len(test[c]) > 1 {
			testOnly = append(testOnly, c)
		}
	}
	if len(testOnly) > len(shared) && taught >= 2 {
		r := round{Fold: Fold{Known: slices.Concat(train...)}, heldOut: testOnly, examples: make([][]int, len(test)), against: []Distractors{AllClasses, UnknownClasses}}
		for _, c := range testOnly {
			r.examples[c] = test[c][:len(test[c])/2]
			r.Probes = append(r.Probes, test[c][len(test[c])/2:]...)
		}
		return []round{r}, nil
	}
	if len(shared) < 3 {
		return nil, fmt.Errorf("the few-shot protocol needs 3 classes with both training and test items, and has %d", len(shared))
	}
	rng.Shuffle(len(shared), func(i, j int) { shared[i], shared[j] = shared[j], shared[i] })
	var rounds []round
	probes := slices.Concat(test...)
	divide := func(folds int, against ...Distractors) {
		for f := range folds {
			r := round{Fold: Fold{Number: len(rounds), Probes: probes}, examples: train, against: against}
			r.heldOut = shared[f*len(shared)/folds : (f+1)*len(shared)/folds]
			for c, items := range train {
				if !slices.Contains(r.heldOut, c) {
					r.Known = append(r.Known, items...)
				}
			}
			rounds = append(rounds, r)
		}
	}
	if folds == 0 {
		if folds = len(shared); folds > 20 {
			folds = 5
		}
	}
	if folds < len(shared) {
		divide(folds, AllClasses, KnownClasses, UnknownClasses)
		return rounds, nil
	}
	if divide(len(shared), AllClasses, KnownClasses); len(shared) >= 6 {
		divide(3, UnknownClasses)
	}
	return rounds, nil
}

// drawExamples returns the examples of each draw, or none if the class has too few.
func drawExamples(pool []int, class, shots int, opts FewShotOptions) (draws [][]int) {
	if len(pool) < shots {
		return nil
	}
	rng := rand.New(rand.NewPCG(opts.Seed, uint64(class)))
	for range opts.Draws {
		examples := rng.Perm(len(pool))[:shots]
		for i, at := range examples {
			examples[i] = pool[at]
		}
		draws = append(draws, examples)
	}
	return draws
}
