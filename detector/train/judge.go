package train

import (
	"context"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/internal/parallel"
)

// noFold stands for the fit that leaves nothing out.
const noFold = -1

// fit is the judge as learned without one fold.
type fit struct {
	without       int
	model         *roots.Model
	discriminants []*discriminant // by group; nil for a class that is alone
}

// fitJudge fits the second stage several times without a fold, for the sake of
// calibration and the held-out figure, and once to everything.
func (t *trainer) fitJudge(ctx context.Context) error {
	fits, err := t.crossFit(ctx, t.trialFolds())
	if err != nil {
		return err
	}
	final, trials := fits[0], fits[1:]
	t.model = final.model
	verdicts := t.judgeFolds(trials)
	t.calibrate(verdicts)
	return t.scoreHeldOut(verdicts)
}

// trialFolds returns the folds to leave out in turn: the held-out one, and others
// until they hold enough objects to calibrate on.
func (t *trainer) trialFolds() []int {
	const enough = 600
	var objects [folds]int
	total := 0
	for _, p := range t.photos {
		total += len(p.objects)
		if p.scanned {
			objects[p.fold] += len(p.objects)
		}
	}
	var chosen []int
	for fold, sum := 0, 0; fold < folds && sum < enough; fold++ {
		if objects[fold] > 0 && objects[fold] < total {
			chosen, sum = append(chosen, fold), sum+objects[fold]
		}
	}
	return chosen
}

// crossFit returns the fit to everything, and then one without each given fold.
func (t *trainer) crossFit(ctx context.Context, leftOut []int) ([]fit, error) {
	groups := len(t.model.Groups)
	var fits []fit
	for _, fold := range append([]int{noFold}, leftOut...) {
		m := *t.model
		m.Groups, m.Views = slices.Clone(m.Groups), slices.Clone(m.Views)
		fits = append(fits, fit{without: fold, model: &m, discriminants: make([]*discriminant, groups)})
	}
	positives := make([][]*sample, groups)
	for i := range t.samples {
		if s := &t.samples[i]; s.role == roleObject {
			g := t.classes[s.class].group
			positives[g] = append(positives[g], s)
		}
	}
	t.meter.begin("telling siblings apart", len(fits)*groups, 0.05)
	err := parallel.For(ctx, t.Jobs, len(fits)*groups, func(_, i int) error {
		defer t.meter.advance(1)
		return t.fitGroup(&fits[i/groups], i%groups, positives[i%groups])
	})
	if err != nil {
		return nil, err
	}
	for g := range groups {
		if fits[0].discriminants[g] == nil {
			continue
		}
		tempering := chooseTempering(t.siblingTrials(fits[1:], g, positives[g]))
		for _, f := range fits {
			f.model.Groups[g].Siblings = f.discriminants[g].temper(tempering)
		}
	}
	t.meter.begin("fitting the judge", len(fits), 0.05)
	err = parallel.For(ctx, t.Jobs, len(fits), func(_, i int) error {
		defer t.meter.advance(1)
		return t.fitPresence(ctx, fits[i].model, fits[i].without)
	})
	return fits, err
}

// fitGroup fits what a group learns from its positives alone.
func (t *trainer) fitGroup(f *fit, g int, positives []*sample) (err error) {
	group := &f.model.Groups[g]
	positives = slices.DeleteFunc(slices.Clone(positives), func(s *sample) bool { return t.photos[s.photo].fold == f.without })
	if group.Refine, err = fitRefinement(positives); err != nil || len(group.Classes) == 1 {
		return err
	}
	byClass := make([][]*sample, len(group.Classes))
	for _, s := range positives {
		if !s.found || isAligned(s) {
			c := slices.Index(group.Classes, s.class)
			byClass[c] = append(byClass[c], s)
		}
	}
	f.discriminants[g], err = fitDiscriminant(byClass, t.model.Crop.Len())
	return err
}

// siblingTrials tries each fit's discriminant on the objects that the scan found
// in the fold that it did not see.
func (t *trainer) siblingTrials(fits []fit, g int, positives []*sample) []trial {
	var trials []trial
	for _, f := range fits {
		d := f.discriminants[g]
		for _, s := range positives {
			c := slices.Index(t.model.Groups[g].Classes, s.class)
			if !s.found || t.photos[s.photo].fold != f.without || d.photos[c] == 0 {
				continue
			}
			tr := trial{fit: d, class: c, weight: t.balance(s.class)}
			for k := range d.length {
				tr.along = append(tr.along, float64(d.along.At(k, s.crop)))
			}
			if isAligned(s) {
				trials = append(trials, tr)
			}
		}
	}
	return trials
}

// judgeFolds returns, for each photo of a fold left out, the verdicts of the fit
// that did not see it. Other photos have nil.
func (t *trainer) judgeFolds(fits []fit) [][]roots.Verdict {
	verdicts := make([][]roots.Verdict, len(t.photos))
	for _, f := range fits {
		for i, p := range t.photos {
			if p.scanned && p.fold == f.without {
				verdicts[i] = []roots.Verdict{}
			}
		}
		for i := range t.samples {
			s := &t.samples[i]
			if p := &t.photos[s.photo]; s.found && p.fold == f.without {
				var v roots.Verdict
				f.model.Judge(&v, s.view, s.box, s.crop, p.bounds)
				verdicts[s.photo] = append(verdicts[s.photo], v)
			}
		}
	}
	return verdicts
}
