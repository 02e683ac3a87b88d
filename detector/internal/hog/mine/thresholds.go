package mine

import (
	"context"
	"math"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/internal/boxgrid"
)

// chooseThresholds sets each view's threshold so that it passes its quota of false
// alarms, on the first photos of a list.
func (t *templates) chooseThresholds(ctx context.Context, run *job.Run, list []int) error {
	list, quotas := list[:min(len(list), tuning.thresholdPhotos)], Quotas(t.ViewBoxes)
	for v := range t.model.Templates {
		t.model.Templates[v].Limit, t.model.Templates[v].Threshold = int(tuning.peaksPerAlarm*quotas[v])+tuning.sparePeaks, -math.MaxFloat32
	}
	found, err := mining.Run(ctx, run, job.Order{Set: t.Set, Photos: list, Label: "setting thresholds", Share: 0.08},
		mineInput{Model: stored.Cascade{Proposer: t.model}, MaxIoU: tuning.falseIoU})
	if err != nil {
		return err
	}
	crowd := make([]int, len(t.Set.Groups())) // the most objects in one photo
	for _, p := range t.Set.Photos {
		here := make([]int, len(crowd))
		for _, o := range p.Objects {
			g := t.Set.Classes[o.Class].Group
			here[g]++
			crowd[g] = max(crowd[g], here[g])
		}
	}
	for v := range t.model.Templates {
		view := &t.model.Templates[v]
		var scores []float64
		for _, byView := range found {
			for _, p := range hog.Distinct(wire.Each(byView[v], peak.peak), new(boxgrid.Grid)) {
				scores = append(scores, float64(p.Score))
			}
		}
		view.Limit += tuning.peaksPerObject*crowd[view.Group] + tuning.spareInUse
		view.Threshold = -1
		if len(scores) > 0 {
			passed := quotas[v] * float64(len(list)) / float64(len(scores))
			view.Threshold = float32(min(stats.Quantile(scores, max(0, 1-passed)), tuning.highestThreshold))
		}
	}
	return nil
}

// Quotas divides the false alarms of a photo among views, giving more to those with more boxes.
func Quotas(viewBoxes []int) []float64 {
	quotas, sum := make([]float64, len(viewBoxes)), 0.0
	for v, n := range viewBoxes {
		quotas[v] = math.Sqrt(float64(n + tuning.quotaBoxes))
		sum += quotas[v]
	}
	total := stats.Clamp(tuning.alarmsPerView*float64(len(quotas)), tuning.leastAlarms, tuning.mostAlarms)
	for v := range quotas {
		quotas[v] *= total / sum
	}
	return quotas
}
