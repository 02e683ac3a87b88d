package calibrate

import (
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/classifier"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/suppress"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Context shifts the log-odds of a detection of class c by
//
//	a sum_k company[c][k] best_k + b best_c + bias,
//
// where best_k is the best score of class k in the picture. company comes from the
// labels of all photos, so that only three numbers are fitted to detections.
const (
	contextOthers = iota
	contextOwn
	contextBias
	contextTerms
)

// Context returns the model with context, and its detections, if that raises their AP. Otherwise
// it returns what it was given.
func Context(run *job.Run, t Truth, m *classifier.Model, d Detections) (*classifier.Model, Detections, error) {
	if len(t.Set.Classes) < 2 || len(d.Photos) < tuning.contextPhotos {
		return m, d, nil
	}
	with, rescored := m.Clone(), Detections{Photos: d.Photos}
	with.Context = fitContext(t.Set, d)
	var suppressor suppress.Suppressor
	for k, found := range d.Found {
		rescored.Found = append(rescored.Found, slices.Clone(found))
		suppressor.Rescore(with, rescored.Found[k])
	}
	before, err := t.Score(d)
	if err != nil {
		return m, d, err
	}
	after, err := t.Score(rescored)
	if err != nil || after.MAP <= before.MAP*(1+tuning.contextGain) {
		return m, d, err
	}
	run.Note(fmt.Sprintf("rescoring by the other classes raises the AP on photos left out from %.3f to %.3f", before.MAP, after.MAP))
	return with, rescored, nil
}

func fitContext(set *photos.Set, d Detections) linear.Map {
	together, best := company(set), make([]float32, len(set.Classes))
	var cases []logisticCase
	for k, i := range d.Photos {
		p := &set.Photos[i]
		suppress.BestScores(best, d.Found[k])
		for n, hit := range hits(p, d.Found[k]) {
			if f := d.Found[k][n]; f.Score > tuning.contextScore && (hit || !p.Ignores(f.Box) && p.IsChecked(f.Class)) {
				cases = append(cases, logisticCase{hit: hit, offset: math.Log(f.Score / max(1-f.Score, 1e-9)), terms: []logisticTerm{
					{contextOthers, float64(kernel.Dot(together.Row(f.Class), best))}, {contextOwn, float64(best[f.Class])}, {contextBias, 1},
				}})
			}
		}
	}
	p := fitLogistic(cases, make([]float64, contextTerms), slices.Repeat([]float64{tuning.sharedPrecision}, contextTerms))
	shifts := linear.Zero(len(best), len(best))
	for c := range best {
		kernel.Axpy(shifts.Row(c), float32(p[contextOthers]), together.Row(c))
		shifts.Row(c)[c], shifts.Bias[c] = float32(p[contextOwn]), float32(p[contextBias])
	}
	return shifts
}

// company returns the logarithm of how much likelier each class is in a photo that
// holds another, from the labels of the training photos.
func company(set *photos.Set) kernel.Matrix {
	n := len(set.Classes)
	together, total := kernel.NewMatrix(n, n), float32(0)
	for _, p := range set.Photos {
		if !p.IsTraining() || p.Turn != 0 {
			continue
		}
		total++
		var present []int
		for _, o := range p.Objects {
			if !slices.Contains(present, o.Class) {
				present = append(present, o.Class)
			}
		}
		for _, c := range present {
			for _, k := range present {
				together.Row(c)[k]++
			}
		}
	}
	logRatios, doubt := kernel.NewMatrix(n, n), tuning.companyDoubt
	for c := range n {
		for k := range n {
			if expected := together.Row(c)[c] * together.Row(k)[k] / total; c != k {
				logRatios.Row(c)[k] = float32(math.Log(float64((together.Row(c)[k] + doubt) / (expected + doubt))))
			}
		}
	}
	return logRatios
}
