package train

import (
	"context"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
)

// chooseThresholds sets each view's threshold so that it passes its share of the
// false alarms that the judge has time for. Photos that were never mined come first.
func (t *trainer) chooseThresholds(ctx context.Context, fresh, mined []int) error {
	const photos = 40
	list := slices.Concat(fresh, mined)
	list = list[:min(len(list), photos)]
	quotas := t.quotas()
	for v := range t.Model.Views {
		t.Model.Views[v].Limit, t.Model.Views[v].Threshold = int(6*quotas[v])+20, -math.MaxFloat32
	}
	found, err := mining.run(ctx, t, order{Photos: list, MaxIoU: 0.5}, "setting thresholds", 0.08)
	if err != nil {
		return err
	}
	crowd := make([]int, len(t.Model.Groups)) // the most objects in one photo
	for _, p := range t.Photos {
		here := make([]int, len(crowd))
		for _, o := range p.Objects {
			g := t.Classes[o.Class].Group
			here[g]++
			crowd[g] = max(crowd[g], here[g])
		}
	}
	for v := range t.Model.Views {
		view := &t.Model.Views[v]
		var scores []float64
		for _, byView := range found {
			for _, p := range roots.Distinct(byView[v]) {
				scores = append(scores, float64(p.Score))
			}
		}
		view.Limit += 8*crowd[view.Group] + 80
		view.Threshold = -1
		if len(scores) > 0 {
			view.Threshold = float32(min(quantile(scores, max(0, 1-quotas[v]*float64(len(list))/float64(len(scores)))), 0.5))
		}
	}
	return nil
}

// quotas divides the false alarms of a photo among the views, giving more to
// those with more boxes.
func (t *trainer) quotas() []float64 {
	quotas, sum := make([]float64, len(t.ViewBoxes)), 0.0
	for v, n := range t.ViewBoxes {
		quotas[v] = math.Sqrt(float64(n + 10))
		sum += quotas[v]
	}
	total := clamp(8*float64(len(quotas)), 100, 600)
	for v := range quotas {
		quotas[v] *= total / sum
	}
	return quotas
}
