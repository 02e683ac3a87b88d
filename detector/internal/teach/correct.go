package teach

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/network"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// answer is a box whose truth is known, with the log-odds that the model gives it without having seen it.
type answer struct {
	descriptor []float32
	logOdds    float64
	yes        bool
}

// correct learns from where the model and the user disagree on a class.
func (m *model) correct(number int, c *class) network.Correction {
	var answers []answer
	if number < len(m.base.Classes) {
		answers = m.answersOfKnown(number, c)
	} else {
		answers = m.answersOfAdded(number, c)
	}
	return fit(answers)
}

func (m *model) answersOfKnown(number int, c *class) (answers []answer) {
	for i, e := range slices.Concat(c.examples, c.others) {
		score := teaching.Weak
		for k := range e.found.len() {
			if e.found.number(k) == number && e.found.box(k).IoU(e.box) >= tuning.looseIoU {
				score = max(score, float64(e.found.rating(k)))
			}
		}
		answers = append(answers, answer{e.descriptor, logit(score), i < len(c.examples)})
	}
	for _, p := range c.checked {
		for k := range p.found.len() {
			if box := p.found.box(k); p.found.number(k) == number && !p.shows(c.name, box) {
				row, _ := p.nearest(box)
				answers = append(answers, answer{p.descriptor(make([]float32, p.channels), row), logit(float64(p.found.rating(k))), false})
			}
		}
	}
	return answers
}

// answersOfAdded scores each example by a template that was made without it.
func (m *model) answersOfAdded(number int, c *class) (answers []answer) {
	trial := m.proposer.Clone()
	score := func(matcher *network.Matcher, examples []example, yes bool) {
		examples = slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return e.iou < tuning.looseIoU })
		proposals := wire.Each(examples, func(e example) boxhead.Proposal { return e.proposal(e.row) })
		for i, logOdds := range matcher.LogOdds([]int{number}, proposals, descriptorsOf(examples, trial.Channels))[0] {
			answers = append(answers, answer{examples[i].descriptor, logOdds, yes})
		}
	}
	whole := trial.NewMatcher()
	score(whole, c.others, false)
	for _, p := range c.checked {
		proposals, descriptors := p.unpack()
		var background []answer
		for i, logOdds := range whole.LogOdds([]int{number}, proposals, descriptors)[0] {
			if !p.touches(c.name, proposals[i].Box) {
				background = append(background, answer{descriptors.Row(i), logOdds, false})
			}
		}
		slices.SortFunc(background, func(a, b answer) int { return cmp.Compare(b.logOdds, a.logOdds) })
		answers = append(answers, background[:min(len(background), tuning.checkedBoxes)]...)
	}
	folds := min(tuning.folds, len(c.examples))
	for fold := 0; folds > 1 && fold < folds; fold++ {
		var in, out []example
		for i, e := range c.examples {
			if i%folds == fold {
				out = append(out, e)
			} else {
				in = append(in, e)
			}
		}
		trial.Templates[number].Mean, trial.Templates[number].Boxes = linear.MeanRow(descriptorsOf(in, trial.Channels)), float64(len(in))
		score(trial.NewMatcher(), out, true)
	}
	return answers
}

// fit is a logistic regression on top of the model's own log-odds f. With y = ±1, it minimises
//
//	sum log(1 + exp(-y (f + w.x + b))) + |w|² / 2 weightVariance + b² / 2 biasVariance.
//
// So an answer that the model expected changes nothing, and a confident mistake lowers all that looks like it.
func fit(answers []answer) network.Correction {
	if len(answers) == 0 {
		return nil
	}
	n := len(answers[0].descriptor)
	rows := wire.Each(answers, func(a answer) []float64 { // scaled so that the prior is standard
		row := wire.Each(a.descriptor, func(x float32) float64 { return float64(x) * math.Sqrt(tuning.weightVariance) })
		return append(row, math.Sqrt(tuning.biasVariance))
	})
	margin := func(i int, w []float64) (value, sign float64) {
		if sign = -1; answers[i].yes {
			sign = 1
		}
		return sign * (answers[i].logOdds + floats.Dot(rows[i], w)), sign
	}
	problem := optimize.Problem{
		Func: func(w []float64) float64 {
			loss := floats.Dot(w, w) / 2
			for i := range rows {
				z, _ := margin(i, w)
				loss += max(-z, 0) + math.Log1p(math.Exp(-math.Abs(z)))
			}
			return loss
		},
		Grad: func(gradient, w []float64) {
			copy(gradient, w)
			for i, row := range rows {
				z, sign := margin(i, w)
				floats.AddScaled(gradient, -sign*logistic(-z), row)
			}
		},
	}
	// The problem is convex, so a search that stalls has all but arrived.
	result, _ := optimize.Minimize(problem, make([]float64, n+1), &optimize.Settings{GradientThreshold: 1e-3, MajorIterations: 60}, &optimize.LBFGS{})
	if result == nil {
		return nil
	}
	floats.Scale(math.Sqrt(tuning.weightVariance), result.X[:n])
	result.X[n] *= math.Sqrt(tuning.biasVariance)
	return wire.Each(result.X, func(x float64) float32 { return float32(x) })
}

// setCorrection adds one to a class's template. A trained class's weights take the template's log-odds only in part.
func (m *model) setCorrection(number int, correction network.Correction) {
	const leastTrust = 0.1
	if correction == nil {
		return
	}
	t, classifier, trust := &m.proposer.Templates[number], m.content.Classifier, 1.0
	if t.Added == nil {
		trust = max(classifier.Stages[classifier.Last()].Trust, leastTrust)
	}
	sum := make(network.Correction, len(correction))
	copy(sum, t.Correction)
	kernel.Axpy(sum, float32(1/trust), correction)
	t.Correction = sum
}

func logistic(z float64) float64 { return 1 / (1 + math.Exp(-z)) }

func logit(p float64) float64 { return math.Log(p / max(1-p, 1e-7)) }
