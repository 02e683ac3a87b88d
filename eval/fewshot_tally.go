package eval

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Distractors says which test items a held-out class is ranked against.
type Distractors string

// The kinds of distractor. Normalising helps most against known classes.
const (
	AllClasses     Distractors = "all"
	KnownClasses   Distractors = "known"
	UnknownClasses Distractors = "unknown"
)

var distractorKinds = []Distractors{AllClasses, KnownClasses, UnknownClasses}

// FewShotFigure is the outcome for one method, number of examples, score and kind of distractor.
type FewShotFigure struct {
	Method      string      `json:"method"`
	Shots       int         `json:"shots"`
	Normalised  bool        `json:"normalised"`
	Distractors Distractors `json:"distractors"`
	// AUROC and AP are means over draws, and then over Classes classes. Margin is half the
	// width of the AUROC's 95% interval over classes.
	AUROC   float64 `json:"auroc"`
	Margin  float64 `json:"margin"`
	AP      float64 `json:"ap"`
	Classes int     `json:"classes"`
	// Lead is the first method's AUROC less this one's, and LeadMargin its paired margin.
	Lead       float64 `json:"lead"`
	LeadMargin float64 `json:"lead_margin"`
	// ROC holds the mean true positive rate at evenly spaced false positive rates from 0 to 1.
	ROC []float64 `json:"-"`
}

// FewShotResult holds the figures that the set allows, by method and then by shots.
type FewShotResult struct {
	Draws   int             `json:"draws"`
	Figures []FewShotFigure `json:"figures"`
}

// Figure finds one of the figures.
func (r *FewShotResult) Figure(method string, shots int, normalised bool, against Distractors) (FewShotFigure, bool) {
	for _, f := range r.Figures {
		if f.Method == method && f.Shots == shots && f.Normalised == normalised && f.Distractors == against {
			return f, true
		}
	}
	return FewShotFigure{}, false
}

const rocSteps = 200

type fewShotKey struct {
	method, shots int
	normalised    bool
	against       Distractors
}

// fewShotSums adds up the draws of one figure.
type fewShotSums struct {
	auroc, ap, draws []float64 // by class
	rises            [rocSteps + 1]float64
}

type fewShotTally struct {
	set     FewShotSet
	methods []FewShotMethod
	shots   []int
	sums    map[fewShotKey]*fewShotSums
}

func newFewShotTally(set FewShotSet, methods []FewShotMethod, shots []int) *fewShotTally {
	return &fewShotTally{set: set, methods: methods, shots: slices.Compact(slices.Sorted(slices.Values(shots))), sums: map[fewShotKey]*fewShotSums{}}
}

func (t *fewShotTally) measure(ctx context.Context, method int, r round, ranker Ranker, opts FewShotOptions) error {
	familiarity, err := ranker.Familiarity(ctx)
	if err != nil {
		return err
	}
	known := make([]bool, len(t.set.Classes))
	for _, i := range r.Known {
		known[t.set.Labels[i]] = true
	}
	for _, class := range r.heldOut {
		var draws [][]int
		for _, shots := range t.shots {
			draws = append(draws, drawExamples(r.examples[class], class, shots, opts)...)
		}
		if len(draws) == 0 {
			continue
		}
		scores, err := ranker.Scores(ctx, draws)
		if err != nil {
			return err
		}
		for d, row := range scores {
			t.add(fewShotKey{method: method, shots: len(draws[d])}, r, class, known, row)
			for i, f := range familiarity {
				row[i] -= f
			}
			t.add(fewShotKey{method: method, shots: len(draws[d]), normalised: true}, r, class, known, row)
		}
	}
	return nil
}

// add ranks one draw. Only the positives are sorted, since they are few.
func (t *fewShotTally) add(key fewShotKey, r round, class int, known []bool, scores []float32) {
	var positives []float32
	for p, i := range r.Probes {
		if t.set.Labels[i] == class {
			positives = append(positives, -scores[p])
		}
	}
	slices.Sort(positives)
	// ahead[kind][j] counts the distractors that come just before positive j. A tie counts half.
	ahead := [3][]float64{make([]float64, len(positives)+1), make([]float64, len(positives)+1), make([]float64, len(positives)+1)}
	for p, i := range r.Probes {
		if c := t.set.Labels[i]; c != class {
			kind := 2
			if known[c] {
				kind = 1
			}
			first, tied := slices.BinarySearch(positives, -scores[p])
			last := first
			if tied {
				last = sort.Search(len(positives), func(j int) bool { return positives[j] > -scores[p] })
			}
			ahead[kind][first] += 0.5
			ahead[kind][last] += 0.5
		}
	}
	for j := range ahead[0] {
		ahead[0][j] = ahead[1][j] + ahead[2][j]
	}
	for _, key.against = range r.against {
		if t.sums[key] == nil {
			n := len(t.set.Classes)
			t.sums[key] = &fewShotSums{auroc: make([]float64, n), ap: make([]float64, n), draws: make([]float64, n)}
		}
		t.sums[key].add(class, ahead[slices.Index(distractorKinds, key.against)])
	}
}

func (s *fewShotSums) add(class int, ahead []float64) {
	positives, negatives, passed := float64(len(ahead)-1), 0.0, 0.0
	for _, n := range ahead {
		negatives += n
	}
	if negatives == 0 {
		return
	}
	s.draws[class]++
	for j, n := range ahead[:len(ahead)-1] {
		passed += n
		s.auroc[class] += (1 - passed/negatives) / positives
		s.ap[class] += float64(j+1) / (float64(j+1) + passed) / positives
		s.rises[int(math.Ceil(rocSteps*passed/negatives))] += 1 / positives
	}
}

func (t *fewShotTally) result(opts FewShotOptions) (*FewShotResult, error) {
	result := &FewShotResult{Draws: opts.Draws}
	for m, method := range t.methods {
		for _, shots := range t.shots {
			before := len(result.Figures)
			for k := range 2 * len(distractorKinds) {
				key := fewShotKey{m, shots, k < len(distractorKinds), distractorKinds[k%len(distractorKinds)]}
				if s := t.sums[key]; s != nil && slices.Max(s.draws) > 0 {
					f := FewShotFigure{Method: method.Name, Shots: shots, Normalised: key.normalised, Distractors: key.against}
					key.method = 0
					s.fill(&f, t.sums[key])
					result.Figures = append(result.Figures, f)
				}
			}
			if len(result.Figures) == before {
				return nil, fmt.Errorf("no class has %d examples to draw from", shots)
			}
		}
	}
	return result, nil
}

func (s *fewShotSums) fill(f *FewShotFigure, first *fewShotSums) {
	var aurocs, aps, leads []float64
	draws := 0.0
	for c, n := range s.draws {
		if n > 0 {
			aurocs, aps, leads = append(aurocs, s.auroc[c]/n), append(aps, s.ap[c]/n), append(leads, (first.auroc[c]-s.auroc[c])/n)
			draws += n
		}
	}
	f.Classes, f.AP = len(aps), stat.Mean(aps, nil)
	f.AUROC, f.Margin = meanAndMargin(aurocs)
	f.Lead, f.LeadMargin = meanAndMargin(leads)
	height := 0.0
	for _, rise := range s.rises {
		height += rise / draws
		f.ROC = append(f.ROC, height)
	}
}

// meanAndMargin returns half the width of Student's 95% interval, or 0 for one value.
func meanAndMargin(x []float64) (mean, margin float64) {
	if len(x) == 1 {
		return x[0], 0
	}
	mean, deviation := stat.MeanStdDev(x, nil)
	n := float64(len(x))
	return mean, distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.975) * deviation / math.Sqrt(n)
}

// String is a table with a row for each method and number of examples.
func (r *FewShotResult) String() string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	rows := []string{"method\texamples\tAUROC\tvs known\tvs unknown\traw\traw vs known\traw vs unknown\tAP\tfirst leads by"}
	for _, f := range r.Figures {
		if !f.Normalised || f.Distractors != AllClasses {
			continue
		}
		row := fmt.Sprintf("%s\t%d\t%.3f ±%.3f", f.Method, f.Shots, f.AUROC, f.Margin)
		for k := 1; k < 2*len(distractorKinds); k++ {
			if other, ok := r.Figure(f.Method, f.Shots, k < len(distractorKinds), distractorKinds[k%len(distractorKinds)]); ok {
				row += fmt.Sprintf("\t%.3f", other.AUROC)
			} else {
				row += "\t-"
			}
		}
		if row += fmt.Sprintf("\t%.3f\t", f.AP); f.Method != r.Figures[0].Method {
			row += fmt.Sprintf("%+.3f ±%.3f", f.Lead, f.LeadMargin)
		}
		rows = append(rows, row)
	}
	// A strings.Builder never fails.
	_, _ = table.Write([]byte(strings.Join(rows, "\n") + "\n"))
	_ = table.Flush()
	return out.String()
}
