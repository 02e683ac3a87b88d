package extend

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/boxgrid"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// falseAlarms scans some of a class's photos with its new views, sets their threshold so that they
// pass their share of the background, and returns the crops of what passes.
func (s *study) falseAlarms(ctx context.Context, views []hog.Template) (crops [][]uint8, _ error) {
	quota := tuning.alarmsPerPhoto / len(views)
	for v := range views {
		views[v].Threshold, views[v].Limit = -math.MaxFloat32, 2*quota
	}
	m := *s.model
	m.Templates = slices.Clone(views)
	scan, cropper := hog.NewPlan(&m).NewScan(s.jobs), hog.NewCropper(m.Crop)
	var weakest []float32
	var readable []*dataset.Item
	for i, item := range s.items {
		if s.byItem[i] != nil && item.Checked(s.class) || item.Unlabelled {
			readable = append(readable, item)
		}
	}
	for _, item := range stats.AtMost(readable, tuning.alarmPhotos) {
		image, err := item.Load()
		if err != nil {
			return nil, err
		}
		picture := imaging.NewMipmap(image)
		peaks, err := scan.Peaks(ctx, picture, hog.Query{Accept: func(p hog.Peak) bool {
			return !slices.ContainsFunc(item.Objects, func(o dataset.Object) bool { return o.Class == s.class && o.Box.IoU(p.Box) >= photos.NegativeIoU })
		}})
		if err != nil {
			return nil, err
		}
		for v := range views {
			distinct := hog.Distinct(peaks[v], new(boxgrid.Grid))
			for _, p := range distinct[:min(len(distinct), quota)] {
				crop := cropper.New(picture, p.Box)
				if views[v].Reflected {
					crop = m.Crop.Mirror(crop)
				}
				crops, weakest = append(crops, crop), append(weakest, p.Score)
			}
		}
	}
	for v := range views {
		if views[v].Limit = quota; len(weakest) > 0 {
			views[v].Threshold = slices.Min(weakest)
		}
	}
	return crops, nil
}

// standardise turns a score into log-odds, by giving false alarms what trained weights give them.
func standardise(score linear.Map, alarms [][]uint8) {
	scores := make([]float64, len(alarms))
	for i, x := range alarms {
		scores[i] = float64(score.At(0, x))
	}
	mean, spread := 0.0, math.Sqrt(linear.SquaredLength(score.Weights))*255*tuning.guessedSpread
	if len(scores) >= tuning.leastAlarms {
		mean, spread = stat.MeanStdDev(scores, nil)
	}
	scale := tuning.usualSpread / max(spread, 1e-9)
	for i := range score.Weights {
		score.Weights[i] *= float32(scale)
	}
	score.Bias[0] = float32(tuning.usualLogOdds - scale*mean)
}

// weighSizes adds to a score the log-odds of a window's size. The class's sizes are taken to be
// log-normal, while windows grow fewer with their area. The false alarms keep their mean score.
func weighSizes(score linear.Map, crop hog.Crop, sizes []float64, alarms [][]uint8) {
	if len(alarms) == 0 {
		return
	}
	logs, n := make([]float64, len(sizes)), float64(len(sizes))
	for i, size := range sizes {
		logs[i] = math.Log(size)
	}
	mean, variance := stat.PopMeanVariance(logs, nil)
	variance = (n*variance + tuning.sizeBoxes*tuning.sizeSpread*tuning.sizeSpread) / (n - 1 + tuning.sizeBoxes) * (1 + 1/n)
	prior := linear.Zero(1, crop.Len())
	crop.PreferSizes(prior.Weights, func(s float64) float64 { return 2*s - (s-mean)*(s-mean)/(2*variance) })
	kernel.Axpy(score.Weights, 1, prior.Weights)
	for _, x := range alarms {
		score.Bias[0] -= prior.At(0, x) / float32(len(alarms))
	}
}
