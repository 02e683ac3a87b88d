package train

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/hierdet/hdet/detector/internal/roots"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/hierprior"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/parallel"
)

// negative is a window of background that a template scored high.
type negative struct {
	source
	window []uint8
	score  float32
}

type source struct {
	photo int
	roots.Position
}

// round is one turn of placing, mining and fitting.
type round struct {
	photos int     // mined at most
	share  float64 // of the run's time
}

var rounds = []round{{24, 0.04}, {72, 0.08}, {200, 0.16}}

// fitTemplates trains the scan.
func (t *trainer) fitTemplates(ctx context.Context) error {
	positives, err := t.placePositives(ctx, 0)
	if err != nil {
		return err
	}
	if err := t.startTemplates(ctx, positives); err != nil {
		return err
	}
	taught, next := t.photosWhere(isTaught), 0
	negatives := make([][]negative, len(t.model.Views))
	for r, round := range rounds {
		if positives, err = t.placePositives(ctx, r+1); err != nil {
			return err
		}
		// Small photos hold few negatives, so more of them are mined.
		const referenceDiagonal = 1000
		more := clamp(referenceDiagonal/t.model.Diagonal, 1, 4)
		list := make([]int, min(int(float64(round.photos)*more), len(taught)))
		for i := range list {
			list[i], next = taught[next], (next+1)%len(taught)
		}
		t.meter.begin(fmt.Sprintf("mining hard negatives, round %d of %d", r+1, len(rounds)), len(list), round.share)
		if err := t.mine(ctx, list, negatives, r == 0); err != nil {
			return err
		}
		t.meter.begin("fitting templates", len(t.model.Shapes), 0.01)
		err = parallel.For(ctx, t.Jobs, len(t.model.Shapes), func(_, shape int) error {
			defer t.meter.advance(1)
			return t.refitTemplates(ctx, shape, positives, negatives)
		})
		if err != nil {
			return err
		}
	}
	if err := t.fitPlacement(ctx, positives); err != nil {
		return err
	}
	return t.chooseThresholds(ctx, taught[next:], taught[:next])
}

// placePositives returns each view's windows on its instances: the centred ones in
// round 0, and later the ones that its template prefers.
func (t *trainer) placePositives(ctx context.Context, round int) ([][]positive, error) {
	placers := make([]placer, t.Jobs)
	for w := range placers {
		placers[w] = placer{model: t.model, extractor: features.NewExtractor(t.model.Coarse)}
	}
	const wanted = 600 // windows a view; small views repeat their boxes, large ones skip some
	list := t.photosWhere(func(p *photo) bool { return isTaught(p) && p.first < p.end })
	byPhoto := make([][]positive, len(t.photos))
	t.meter.begin("placing positives", len(list), 0.01)
	err := t.visit(ctx, list, func(w, i int, picture *imaging.Mipmap) error {
		rng := t.random(streamPlacement+stream(round), i)
		for k := t.photos[i].first; k < t.photos[i].end; k++ {
			in := &t.instances[k]
			for side, v := range in.views {
				if v == noView {
					continue
				}
				copies := min(wanted/float64(t.viewBoxes[v]), 12)
				if in.views[0] == in.views[1] {
					copies /= 2
				}
				if round == 0 {
					copies = min(copies, 1)
				}
				for range int(copies + rng.Float64()) {
					if round == 0 {
						byPhoto[i] = append(byPhoto[i], placers[w].centred(picture, in, side))
					} else {
						byPhoto[i] = placers[w].place(byPhoto[i], picture, in, side, rng)
					}
				}
			}
		}
		return nil
	})
	byView := make([][]positive, len(t.model.Views))
	for _, some := range byPhoto {
		for _, p := range some {
			byView[p.view] = append(byView[p.view], p)
		}
	}
	return byView, err
}

// startTemplates sets each template to the whitened mean of its positives.
func (t *trainer) startTemplates(ctx context.Context, positives [][]positive) error {
	usual := t.background.Mean()
	return parallel.For(ctx, t.Jobs, len(t.model.Shapes), func(_, s int) error {
		views := t.viewsOfShape(s)
		if len(views) == 0 {
			return nil
		}
		whitener, err := t.background.Whitener(t.model.Shapes[s].Cols, t.model.Shapes[s].Rows, whiteningRidge)
		if err != nil {
			return fmt.Errorf("whitening the templates: %w", err)
		}
		for _, v := range views {
			mean, x := make([]float32, t.model.WindowLen(s)), make([]float32, t.model.WindowLen(s))
			for _, p := range positives[v] {
				fillIn(x, p.window, usual)
				kernel.Axpy(mean, 1/float32(len(positives[v])), x)
			}
			t.model.Views[v].Template = linear.Map{Weights: whitener.Template(mean), Bias: []float32{0}}
		}
		return nil
	})
}

func (t *trainer) viewsOfShape(shape int) []int {
	var views []int
	for v := range t.model.Views {
		if t.model.Views[v].Shape == shape {
			views = append(views, v)
		}
	}
	return views
}

// negativeRoom is the number of negatives that a view may keep between rounds. A
// round may bring as many again.
func (t *trainer) negativeRoom(v int) int {
	affordable := t.share(negativeShare) / 2 / len(t.model.Views) / t.model.WindowLen(t.model.Views[v].Shape)
	return clamp(affordable, 50, 6000)
}

// scanBackground scans photos for all views at once, and returns by photo and
// view the peaks that overlap each object of their group by less than maxIoU.
func (t *trainer) scanBackground(ctx context.Context, list []int, maxIoU float64, windows bool) ([][][]roots.Peak, error) {
	plan, scanners := roots.NewPlan(t.model), make([]*roots.Scanner, t.Jobs)
	for w := range scanners {
		scanners[w] = plan.NewScanner(1)
	}
	found := make([][][]roots.Peak, len(t.photos))
	err := t.visit(ctx, list, func(w, i int, picture *imaging.Mipmap) error {
		peaks, err := scanners[w].Scan(ctx, picture, roots.Query{Windows: windows, Accept: func(p roots.Peak) bool {
			_, iou := t.closest(&t.photos[i], t.model.Views[p.View].Group, p.Box)
			return iou < maxIoU && !isIgnored(&t.photos[i], p.Box)
		}})
		for _, ofView := range peaks {
			found[i] = append(found[i], slices.Clone(ofView))
		}
		return err
	})
	return found, err
}

// mine adds the hard negatives of some photos to each view's pool.
func (t *trainer) mine(ctx context.Context, list []int, pools [][]negative, first bool) error {
	for v := range t.model.Views {
		view := &t.model.Views[v]
		view.Limit, view.Threshold = clamp(t.negativeRoom(v)/len(list), 1, 500), -1.05
		if first { // a whitened mean has no margin
			view.Threshold = -math.MaxFloat32
		}
	}
	found, err := t.scanBackground(ctx, list, negativeIoU, true)
	if err != nil {
		return err
	}
	for v := range pools {
		known := map[source]bool{}
		for _, n := range pools[v] {
			known[n.source] = true
		}
		for _, i := range list {
			for _, p := range found[i][v] {
				if from := (source{i, p.Position}); !known[from] {
					pools[v] = append(pools[v], negative{source: from, window: p.Window})
				}
			}
		}
	}
	return nil
}

// globalVariance is the prior variance of the term that all classes share.
func (t *trainer) globalVariance() float64 {
	if t.Prior == None || len(t.model.Views) == 1 {
		return 0
	}
	return 0.2
}

// refitTemplates fits the views of one shape together, each as global + view, and
// then keeps only the hardest negatives.
func (t *trainer) refitTemplates(ctx context.Context, shape int, positives [][]positive, pools [][]negative) error {
	views := t.viewsOfShape(shape)
	if len(views) == 0 {
		return nil
	}
	const cost = 0.01
	problem := hierprior.Problem{Variances: []float64{t.globalVariance()}}
	for i, v := range views {
		problem.Variances = append(problem.Variances, 1)
		path := []int{0, i + 1}
		// A view weighs the same however often its boxes were repeated, and a small
		// one as much as a view of some dozens of boxes.
		chosen := slices.DeleteFunc(slices.Clone(positives[v]), func(p positive) bool { return p.runnerUp })
		total := 0.0
		for _, p := range chosen {
			total += t.balance(p.class)
		}
		for _, p := range chosen {
			weight := 2 * float64(clamp(t.viewBoxes[v], 40, 600)) * t.balance(p.class) / total
			problem.Examples = append(problem.Examples, hierprior.Example{Features: p.window, Path: path, Positive: true, Cost: float32(cost * weight)})
		}
		for _, n := range pools[v] {
			problem.Examples = append(problem.Examples, hierprior.Example{Features: n.window, Path: path, Cost: float32(cost)})
		}
	}
	solution, err := problem.Solve(ctx, t.Seed)
	if err != nil {
		return err
	}
	for i, v := range views {
		if len(pools[v]) == 0 || len(positives[v]) == 0 {
			continue // nothing to tell apart: the template stays as it was
		}
		template := asMap(solution.Sum(0, i+1))
		t.model.Views[v].Template = template
		for k := range pools[v] {
			pools[v][k].score = template.At(0, pools[v][k].window)
		}
		slices.SortStableFunc(pools[v], func(a, b negative) int { return cmp.Compare(b.score, a.score) })
		pools[v] = slices.Delete(pools[v], min(len(pools[v]), t.negativeRoom(v)), len(pools[v]))
	}
	return nil
}

// balance weighs a box of a class, so that frequent siblings do not drown rare ones.
func (t *trainer) balance(class int) float64 {
	return 1 / math.Sqrt(float64(t.classes[class].taught))
}

func asMap(term hierprior.Term) linear.Map {
	return linear.Map{Weights: term.Weights, Bias: []float32{term.Bias}}
}

// maxRegression is the most examples that a box regression is fitted to.
const maxRegression = 1201

// fitPlacement fits each view's first box regression.
func (t *trainer) fitPlacement(ctx context.Context, positives [][]positive) error {
	return parallel.For(ctx, t.Jobs, len(positives), func(_, v int) error {
		var windows [][]uint8
		var corrections [][]float32
		for _, p := range atMost(positives[v], maxRegression) {
			windows, corrections = append(windows, p.window), append(corrections, p.correction)
		}
		if len(windows) == 0 {
			return nil
		}
		var err error
		t.model.Views[v].Place, err = linear.Ridge(windows, corrections, 10)
		return err
	})
}

// chooseThresholds sets each view's threshold so that it passes its share of the
// false alarms that the judge has time for. Photos that were never mined come first.
func (t *trainer) chooseThresholds(ctx context.Context, fresh, mined []int) error {
	const photos = 40
	list := slices.Concat(fresh, mined)
	list = list[:min(len(list), photos)]
	quotas := t.quotas()
	for v := range t.model.Views {
		t.model.Views[v].Limit, t.model.Views[v].Threshold = int(6*quotas[v])+20, -math.MaxFloat32
	}
	t.meter.begin("setting thresholds", len(list), 0.03)
	found, err := t.scanBackground(ctx, list, 0.5, false)
	if err != nil {
		return err
	}
	crowd := make([]int, len(t.model.Groups)) // the most objects in one photo
	for _, p := range t.photos {
		here := make([]int, len(crowd))
		for _, o := range p.objects {
			g := t.classes[o.class].group
			here[g]++
			crowd[g] = max(crowd[g], here[g])
		}
	}
	for v := range t.model.Views {
		view := &t.model.Views[v]
		var scores []float64
		for _, i := range list {
			for _, p := range roots.Distinct(found[i][v]) {
				scores = append(scores, float64(p.Score))
			}
		}
		view.Limit += 8*crowd[view.Group] + 80
		view.Threshold = -1
		if len(scores) > 0 {
			view.Threshold = float32(min(quantile(scores, max(0, 1-quotas[v]*float64(len(list))/float64(len(scores)))), 0))
		}
	}
	return nil
}

// quotas divides the false alarms of a photo among the views, giving more to
// those with more boxes.
func (t *trainer) quotas() []float64 {
	quotas, sum := make([]float64, len(t.viewBoxes)), 0.0
	for v, n := range t.viewBoxes {
		quotas[v] = math.Sqrt(float64(n + 10))
		sum += quotas[v]
	}
	total := clamp(8*float64(len(quotas)), 100, 400)
	for v := range quotas {
		quotas[v] *= total / sum
	}
	return quotas
}
