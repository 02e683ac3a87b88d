package report

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
)

// listedDetections bounds the page: it lists a run's false alarms down to the score of so many detections.
const listedDetections = 40_000

// sameIoU is the overlap from which two boxes mean the same object.
const sameIoU = 0.5

// A mistake is one at some thresholds. Matching goes by score, so no threshold changes its kind:
// a false alarm is made at those up to its score, and a box is missed at those above its hit's.
type mistake struct {
	Kind  eval.ErrorKind `json:"kind"`
	Photo int            `json:"photo"`
	Class string         `json:"class"`
	// Box is the false alarm's or the missed object's, and Hit is that of the detection that finds the latter.
	Box [4]float64  `json:"box"`
	Hit *[4]float64 `json:"hit,omitempty"`
	// Label is the class of the object that explains a false alarm.
	Label string `json:"label,omitempty"`
	// Scores has, for each run, that of the same false alarm or of the object's hit, or nil.
	Scores []*float64 `json:"scores"`
	// Suspicion runs from 0 to 1, and ranks the mistakes that may be the labels' own.
	Suspicion float64 `json:"suspicion"`

	box    imaging.Box
	object *dataset.Object
}

func (m *mistake) madeAt(run int, threshold float64) bool {
	reached := m.Scores[run] != nil && *m.Scores[run] >= threshold
	return reached != (m.Kind == eval.Miss)
}

// runMistakes holds a run's mistakes at every threshold from Least up, likely label errors first.
type runMistakes struct {
	Name      string    `json:"name"`
	Threshold float64   `json:"threshold"`
	Least     float64   `json:"least"`
	Most      float64   `json:"most"`
	Mistakes  []mistake `json:"mistakes"`

	hits []float64 // their scores, rising
}

// mistakes lists those of each run. It needs their analyses.
func (e *Evaluation) mistakes() ([]runMistakes, error) {
	runs := make([]runMistakes, len(e.runs))
	for i := range runs {
		var err error
		if runs[i], err = e.mistakesOf(i); err != nil {
			return nil, err
		}
	}
	for i := range runs {
		for other := range runs {
			if other != i {
				pair(runs[i].Mistakes, runs[other].Mistakes, other)
			}
		}
	}
	for _, run := range runs {
		for i := range run.Mistakes {
			run.Mistakes[i].Suspicion = math.Round(1000*suspicion(&run.Mistakes[i], runs)) / 1000
		}
		slices.SortStableFunc(run.Mistakes, func(a, b mistake) int { return cmp.Compare(b.Suspicion, a.Suspicion) })
	}
	return runs, nil
}

func (e *Evaluation) mistakesOf(run int) (runMistakes, error) {
	found := e.runs[run].Found
	r := runMistakes{Name: e.runs[run].Name, Threshold: e.Metrics[run].Analysis.Used.Threshold, Mistakes: []mistake{}}
	r.Least, r.Most = scoreRange(found, r.Threshold)
	// The least threshold gives every false alarm, and one beyond all scores every box with its hit.
	for _, threshold := range []float64{r.Least, math.Inf(1)} {
		a, err := eval.Analyse(e.set, found, eval.AnalysisOptions{Threshold: &threshold, Groups: e.siblings(), Classes: e.opts.Classes})
		if err != nil {
			return r, err
		}
		for _, m := range a.Mistakes {
			if (m.Kind == eval.Miss) == math.IsInf(threshold, 1) {
				r.Mistakes = append(r.Mistakes, e.listed(m, run))
			}
		}
	}
	for _, m := range r.Mistakes {
		if m.Hit != nil {
			r.hits = append(r.hits, *m.Scores[run])
		}
	}
	slices.Sort(r.hits)
	return r, nil
}

// scoreRange returns the ends of the slider: 0 and 1, unless the scores lie beyond them or are too many.
func scoreRange(found [][]eval.Detection, threshold float64) (least, most float64) {
	scores := []float64{0, 1}
	for _, list := range found {
		for _, d := range list {
			scores = append(scores, finite(d.Score))
		}
	}
	slices.Sort(scores)
	return min(scores[max(len(scores)-listedDetections, 0)], threshold), max(scores[len(scores)-1], threshold)
}

// finite returns the nearest number that JSON can hold.
func finite(v float64) float64 { return min(max(v, -math.MaxFloat32), math.MaxFloat32) }

func tenths(b imaging.Box) (rounded [4]float64) {
	for i, v := range []float64{b.X, b.Y, b.W, b.H} {
		rounded[i] = math.Round(10*finite(v)) / 10
	}
	return rounded
}

func (e *Evaluation) listed(m eval.Mistake, run int) mistake {
	out := mistake{Kind: m.Kind, Photo: m.Item, Scores: make([]*float64, len(e.runs)), object: m.Object}
	if m.Object != nil {
		out.Label = e.set.Classes[m.Object.Class]
	}
	if m.Detection != nil {
		out.Class, out.box, out.Scores[run] = m.Detection.Class, m.Detection.Box, new(finite(m.Detection.Score))
	}
	if m.Kind == eval.Miss {
		if m.Detection != nil {
			out.Hit = new(tenths(out.box))
		}
		out.Class, out.Label, out.box = out.Label, "", m.Object.Box
	}
	out.Box = tenths(out.box)
	return out
}

// pair gives each mistake the score that it has in another run.
func pair(own, others []mistake, other int) {
	type place struct {
		photo int
		class string
	}
	hits, alarms := map[*dataset.Object]*float64{}, map[place][]*mistake{}
	for i := range others {
		if m := &others[i]; m.Kind == eval.Miss {
			hits[m.object] = m.Scores[other]
		} else {
			alarms[place{m.Photo, m.Class}] = append(alarms[place{m.Photo, m.Class}], m) // best first
		}
	}
	for _, m := range own {
		if m.Kind == eval.Miss {
			m.Scores[other] = hits[m.object]
			continue
		}
		near := alarms[place{m.Photo, m.Class}]
		if i := slices.IndexFunc(near, func(o *mistake) bool { return o.box.IoU(m.box) >= sameIoU }); i >= 0 {
			m.Scores[other] = near[i].Scores[other]
		}
	}
}

// suspicion is high for a false alarm that outscores most right detections, in every run, unless
// the detector's own faults explain its kind well. A box that no run finds at any score comes next.
func suspicion(m *mistake, runs []runMistakes) float64 {
	const unfound = 0.2
	if m.Kind == eval.Miss {
		if slices.ContainsFunc(m.Scores, func(score *float64) bool { return score != nil }) {
			return 0
		}
		return unfound
	}
	outscored := 0.0
	for run, score := range m.Scores {
		if score != nil {
			below, _ := slices.BinarySearch(runs[run].hits, *score)
			outscored += float64(below+1) / float64(len(runs[run].hits)+1) / float64(len(runs))
		}
	}
	switch m.Kind {
	case eval.Duplicate:
		return 0.3 * outscored
	case eval.WrongPlace:
		return 0.5 * outscored
	default:
		return outscored
	}
}
