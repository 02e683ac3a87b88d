package train

import (
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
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

// fitContext adds context to the model if it raises the AP on the photos left out.
func (t *trainer) fitContext() error {
	const leastPhotos, mustGain = 100, 0.005
	tried := t.photosWhere(wasTried)
	if len(t.Classes) < 2 || len(tried) < leastPhotos {
		return nil
	}
	company, best := t.company(), make([]float32, len(t.Classes))
	var cases []logisticCase
	for _, i := range tried {
		roots.BestScores(best, t.Found[i])
		for k, hit := range t.hits(i) {
			if f := t.Found[i][k]; f.Score > 0.003 && (hit || !isIgnored(&t.Photos[i], f.Box)) {
				cases = append(cases, logisticCase{hit: hit, offset: math.Log(f.Score / max(1-f.Score, 1e-9)), terms: []logisticTerm{
					{contextOthers, float64(kernel.Dot(company.Row(f.Class), best))}, {contextOwn, float64(best[f.Class])}, {contextBias, 1},
				}})
			}
		}
	}
	p := fitLogistic(cases, make([]float64, contextTerms), []float64{1, 1, 1})
	with := *t.Model
	with.Context = linear.Zero(len(best), len(best))
	for c := range best {
		kernel.Axpy(with.Context.Row(c), float32(p[contextOthers]), company.Row(c))
		with.Context.Row(c)[c], with.Context.Bias[c] = float32(p[contextOwn]), float32(p[contextBias])
	}
	rescored := make([][]roots.Found, len(t.Found))
	var decider roots.Decider
	for _, i := range tried {
		rescored[i] = slices.Clone(t.Found[i])
		decider.Rescore(&with, rescored[i])
	}
	before, err := t.score(tried, t.Found)
	if err != nil {
		return err
	}
	after, err := t.score(tried, rescored)
	if err == nil && after.MAP > before.MAP*(1+mustGain) {
		t.Model, t.Found = &with, rescored
		t.meter.note(fmt.Sprintf("rescoring by the other classes raises the AP on photos left out from %.3f to %.3f", before.MAP, after.MAP))
	}
	return err
}

// company returns the logarithm of how much likelier each class is in a photo that
// holds another, from the labels of the taught photos.
func (t *trainer) company() kernel.Matrix {
	n := len(t.Classes)
	together, photos := kernel.NewMatrix(n, n), float32(0)
	for _, p := range t.Photos {
		if !isTaught(&p) || p.Turn != 0 {
			continue
		}
		photos++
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
	const doubt = 3 // photos
	company := kernel.NewMatrix(n, n)
	for c := range n {
		for k := range n {
			if expected := together.Row(c)[c] * together.Row(k)[k] / photos; c != k {
				company.Row(c)[k] = float32(math.Log(float64((together.Row(c)[k] + doubt) / (expected + doubt))))
			}
		}
	}
	return company
}
