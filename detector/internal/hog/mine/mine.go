// Package mine trains HOG's root templates, as a latent SVM with hard negative mining.
//
// Each template starts as the whitened mean of its positives. Then, in rounds, the positives
// are placed where the template likes them best, hard negatives are mined for all views in
// one pass, and the templates of each shape are refitted together, each as global + view.
package mine

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/hog"
	"github.com/hierdet/hdet/detector/internal/hog/layout"
	"github.com/hierdet/hdet/detector/internal/job"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/detector/internal/stats"
	"github.com/hierdet/hdet/detector/internal/stored"
	"github.com/hierdet/hdet/detector/internal/wire"
	"github.com/hierdet/hdet/imaging"
)

// Options say whether the tree may change.
type Options struct {
	// Regroup lets the first templates have their say on the tree. If that changes, the views
	// are laid out anew under Layout, and the templates start afresh.
	Regroup bool
	Layout  layout.Options
}

// templates is a layout whose proposer is being trained.
type templates struct {
	propose.Layout
	model     *hog.Model
	positives [][]positive // by view
	negatives [][]negative
}

// Fit is that of a [propose.Learner].
func Fit(ctx context.Context, run *job.Run, l propose.Layout, o Options) (propose.Layout, error) {
	queue := l.Set.Where((*photos.Photo).IsTraining)
	var t *templates
	var err error
	for r := 0; r < len(tuning.rounds); r++ {
		if r == 0 {
			if t, err = start(ctx, run, l); err != nil {
				return l, err
			}
		}
		// Small photos hold few negatives, so more of them are mined.
		more := stats.Clamp(tuning.usualDiagonal/t.model.Diagonal, 1, tuning.mostFactor)
		n := min(int(float64(tuning.rounds[r].photos)*more), len(queue))
		if err := t.round(ctx, run, r, queue[:n]); err != nil {
			return l, err
		}
		if queue = slices.Concat(queue[n:], queue[:n]); !o.Regroup {
			continue
		}
		groups, err := t.adoptLoneClasses(ctx, run)
		if o.Regroup = false; err == nil && groups != nil {
			l, err = layout.Regroup(ctx, run, l, groups, o.Layout)
			r--
		}
		if err != nil {
			return l, err
		}
	}
	if err := t.fitPlacement(ctx, run); err != nil {
		return l, err
	}
	return t.Layout, t.chooseThresholds(ctx, run, queue)
}

// round places, mines some photos, and refits.
func (t *templates) round(ctx context.Context, run *job.Run, r int, list []int) (err error) {
	if t.positives, err = t.placePositives(ctx, run, r+1); err != nil {
		return err
	}
	if err := t.mine(ctx, run, list, r); err != nil {
		return err
	}
	return t.refit(ctx, run)
}

// negative is a window of background that a template scored high.
type negative struct {
	source
	window []uint8
	score  float32
}

type source struct {
	photo int
	position
}

// position and peak are those of package hog. They are wire types.
type position struct {
	Level int `json:"level"`
	X     int `json:"x"`
	Y     int `json:"y"`
}

type peak struct {
	Position position `json:"position"`
	Score    float32  `json:"score"`
	Box      wire.Box `json:"box"`
	Window   []uint8  `json:"window"`
}

func (p peak) peak() hog.Peak { return hog.Peak{Score: p.Score, Box: imaging.Box(p.Box)} }

type mineInput struct {
	Model   stored.Cascade `json:"model"`
	MaxIoU  float64        `json:"max_iou"`
	Windows bool           `json:"windows"`
}

// mining scans photos for all views at once, and returns by view the peaks that
// overlap each object of their group by less than MaxIoU. Windows, which are to be negatives, come only from photos that give those.
var mining = job.NewPass("mine", func(set *photos.Set, in mineInput) func() job.Visitor[[][]peak] {
	m := in.Model.Proposer.(*hog.Model)
	plan := hog.NewPlan(m)
	return func() job.Visitor[[][]peak] {
		scan := plan.NewScan(1)
		return job.Seeing(func(ctx context.Context, p job.Photo) ([][]peak, error) {
			peaks, err := scan.Peaks(ctx, p.Picture, hog.Query{Windows: in.Windows, Accept: func(k hog.Peak) bool {
				group := m.Templates[k.View].Group
				_, iou := set.Closest(p.Photo, group, k.Box)
				return iou < in.MaxIoU && !p.Ignores(k.Box) && (!in.Windows || set.GivesNegatives(p.Photo, group))
			}})
			return wire.Each(peaks, func(ofView []hog.Peak) []peak {
				return wire.Each(ofView, func(k hog.Peak) peak { return peak{position(k.Position), k.Score, wire.Box(k.Box), k.Window} })
			}), err
		})
	}
})

// negativeRoom is the number of negatives that a view may keep between rounds. A
// round may bring as many again.
func (t *templates) negativeRoom(run *job.Run, v int) int {
	affordable := run.Budget(job.Negatives) / 2 / len(t.model.Templates) / t.model.WindowLen(t.model.Templates[v].Shape)
	return stats.Clamp(affordable, tuning.leastNegatives, tuning.mostNegatives)
}

// mine adds the hard negatives of some photos to each view's.
func (t *templates) mine(ctx context.Context, run *job.Run, list []int, round int) error {
	for v := range t.model.Templates {
		view := &t.model.Templates[v]
		view.Limit, view.Threshold = stats.Clamp(t.negativeRoom(run, v)/len(list), 1, tuning.mostPerPhoto), tuning.hardScore
		if round == 0 { // a whitened mean has no margin
			view.Threshold = -math.MaxFloat32
		}
	}
	label := fmt.Sprintf("mining hard negatives, round %d of %d", round+1, len(tuning.rounds))
	found, err := mining.Run(ctx, run, job.Order{Set: t.Set, Photos: list, Label: label, Share: tuning.rounds[round].share},
		mineInput{stored.Cascade{Proposer: t.model}, photos.NegativeIoU, true})
	if err != nil {
		return err
	}
	for v := range t.negatives {
		known := map[source]bool{}
		for _, n := range t.negatives[v] {
			known[n.source] = true
		}
		for k, i := range list {
			for _, p := range found[k][v] {
				if from := (source{i, p.Position}); !known[from] {
					t.negatives[v] = append(t.negatives[v], negative{source: from, window: p.Window})
				}
			}
		}
	}
	return nil
}
