package importer

import (
	"cmp"
	"math"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/detector/internal/stored"
)

const (
	usualCaution = 1.5
	// The cascade aims to keep a class's best detections: so many for each photo, or
	// for each labelled box if that is more. Weaker ones add next to nothing to an AP.
	// It also aims to keep all that reach the suggested threshold.
	keptPerPhoto, keptPerBox = 0.5, 4
)

// learn gives each class its curve and its cascade.
func learn(content *stored.Detector, photos []photo, o Options) {
	found := make([][][]dpm.Found, len(content.Classes)) // by class and photo
	for class := range found {
		found[class] = make([][]dpm.Found, len(photos))
	}
	for i, p := range photos {
		content.Fingerprints = append(content.Fingerprints, p.fingerprint)
		for _, f := range p.found {
			found[f.Class][i] = append(found[f.Class][i], f)
		}
	}
	caution, next := cmp.Or(o.Caution, usualCaution), 0
	for class := range found {
		m, label := &content.DPM.Mixtures[class], slices.Index(o.Dataset.Classes, content.Classes[class].Name)
		var (
			scores []float64
			trials []trial
			boxes  int
		)
		for i, p := range photos {
			for _, f := range found[class][i] {
				scores = append(scores, f.Score)
			}
			if label >= 0 && !p.item.Unlabelled {
				objects := slices.DeleteFunc(slices.Clone(p.item.Objects), func(o dataset.Object) bool { return o.Class != label })
				trials, boxes = appendTrials(trials, found[class][i], objects), boxes+len(objects)
			}
		}
		if boxes > 0 {
			m.Slope, m.Intercept = fitCurve(trials)
		}
		target := m.Floor
		if kept := max(int(keptPerPhoto*float64(len(photos))), keptPerBox*boxes); kept < len(scores) {
			slices.Sort(scores)
			target = min(scores[len(scores)-kept], float64(m.Least(suggestedThreshold)))
		}
		for c := range m.Components {
			var samples []dpm.Sample
			for _, p := range photos {
				if s := p.samples[next]; len(s.Sums) > 0 {
					samples = append(samples, s)
				}
			}
			// A component that fits too few of the photos stays open.
			if len(samples) >= leastPhotos/2 {
				m.Components[c].Cascade = dpm.LearnCascade(samples, target, caution)
			}
			next++
		}
	}
}

// trial is a detection's score, and 1 if it was right.
type trial struct{ score, right float64 }

// appendTrials matches a class's detections in a photo, best first, as package eval does.
func appendTrials(trials []trial, found []dpm.Found, objects []dataset.Object) []trial {
	taken := make([]bool, len(objects))
	for _, f := range found {
		best, overlap := -1, 0.5
		for i, o := range objects {
			if iou := o.Box.IoU(f.Box); iou >= overlap {
				best, overlap = i, iou
			}
		}
		switch {
		case best < 0 || taken[best]:
			trials = append(trials, trial{f.Score, 0})
		case !objects[best].Ignore:
			trials, taken[best] = append(trials, trial{f.Score, 1}), true
		}
	}
	return trials
}

// fitCurve is logistic regression under a unit Gaussian prior around the usual curve,
// by Newton's method with short steps.
func fitCurve(trials []trial) (slope, intercept float64) {
	const steps, leastSlope = 50, 0.5
	slope, intercept = usualSlope, usualIntercept
	for range steps {
		gs, gi, hss, hsi, hii := slope-usualSlope, intercept-usualIntercept, 1.0, 0.0, 1.0
		for _, t := range trials {
			p := 1 / (1 + math.Exp(-slope*t.score-intercept))
			miss, weight := p-t.right, p*(1-p)
			gs, gi = gs+miss*t.score, gi+miss
			hss, hsi, hii = hss+weight*t.score*t.score, hsi+weight*t.score, hii+weight
		}
		det := hss*hii - hsi*hsi
		ds, di := (hii*gs-hsi*gi)/det, (hss*gi-hsi*gs)/det
		length := max(1, 2*math.Hypot(ds, di))
		slope, intercept = max(slope-ds/length, leastSlope), intercept-di/length
	}
	return slope, intercept
}
