package oneshot

import (
	"context"
	"errors"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/kernel"
	"github.com/hierdet/hdet/internal/linear"
)

// Evaluate compares methods under the protocol of [eval.FewShot]. If test is nil, every
// other item of each class is a test item; but clips are split in time, the first 60% of each
// for training and the last 35% for testing. What needs no labels, such as a descriptor's
// patches or a Boltzmann machine, is learned once from all training items.
func Evaluate(ctx context.Context, train, test *dataset.Examples, methods []string, protocol eval.FewShotOptions, options Options) (*eval.FewShotResult, error) {
	if len(methods) == 0 {
		return nil, errors.New("name at least one method")
	}
	list, training, classes := joinSplits(train, test, &options)
	pools := map[string]*pool{}
	descriptors, names := make([]string, len(methods)), make([]string, len(methods))
	for i, text := range methods {
		var err error
		if names[i], descriptors[i], err = parseMethod(text, &options); err != nil {
			return nil, err
		}
	}
	set := eval.FewShotSet{Classes: classes}
	for _, descriptor := range descriptors {
		if pools[descriptor] != nil {
			continue
		}
		p, err := newPool(ctx, list, training, descriptor, &options)
		if err != nil {
			return nil, err
		}
		if first := pools[descriptors[0]]; first != nil && !slices.Equal(first.rows.Starts, p.rows.Starts) {
			return nil, errors.New("the items changed while they were being read")
		}
		pools[descriptor] = p
	}
	starts := pools[descriptors[0]].rows.Starts
	for i, item := range list {
		for range starts[i+1] - starts[i] {
			set.Labels, set.Test = append(set.Labels, item.Class), append(set.Test, i >= training)
		}
	}
	for _, p := range pools {
		for row, test := range set.Test {
			if !test {
				p.training = append(p.training, row)
			}
		}
	}
	options.Deep.Checkpoint = ""
	lessons := map[*pool]*foldLesson{}
	plugged := make([]eval.FewShotMethod, len(methods))
	for i, text := range methods {
		p := pools[descriptors[i]]
		if lessons[p] == nil {
			lessons[p] = &foldLesson{labels: set.Labels}
		}
		plugged[i] = eval.FewShotMethod{Name: text, Learn: func(ctx context.Context, fold eval.Fold) (eval.Ranker, error) {
			return lessons[p].rank(ctx, p, recipes[names[i]], fold)
		}}
	}
	if protocol.Progress == nil && options.Progress != nil {
		protocol.Progress = func(done, total int) { options.Progress("holding classes out", done, total) }
	}
	return eval.FewShot(ctx, set, plugged, protocol)
}

// joinSplits lists the training items and then the test items, with classes joined by name.
func joinSplits(train, test *dataset.Examples, options *Options) (list []dataset.Example, training int, classes []string) {
	var tests []dataset.Example
	classes, list = slices.Clone(train.Classes), train.Items
	switch {
	case test == nil && len(list) > 0 && list[0].IsClip():
		// Windows overlap, so a gap keeps the test frames out of every training window.
		list = nil
		for _, item := range train.Items {
			list, tests = append(list, items.Part(item, 0, 60)), append(tests, items.Part(item, 65, 100))
		}
	case test == nil:
		list = nil
		for _, members := range train.ByClass() {
			for k, i := range members {
				if k%2 == 0 {
					list = append(list, train.Items[i])
				} else {
					tests = append(tests, train.Items[i])
				}
			}
		}
	default:
		joined := make([]int, len(test.Classes))
		for c, name := range test.Classes {
			if joined[c] = slices.Index(classes, name); joined[c] < 0 {
				joined[c], classes = len(classes), append(classes, name)
			}
		}
		for _, item := range test.Items {
			item.Class = joined[item.Class]
			tests = append(tests, item)
		}
	}
	list = options.limit(list)
	return append(list, tests...), len(list), classes
}

// foldLesson keeps a fold's lesson for the methods that share a descriptor.
type foldLesson struct {
	labels []int // of all rows
	fold   int
	lesson *lesson
}

func (f *foldLesson) rank(ctx context.Context, p *pool, r recipe, fold eval.Fold) (_ eval.Ranker, err error) {
	if f.lesson == nil || f.fold != fold.Number {
		labels := make([]int, len(fold.Known))
		for i, row := range fold.Known {
			labels[i] = f.labels[row]
		}
		items.Renumber(labels)
		f.fold, f.lesson = fold.Number, nil
		if f.lesson, err = p.lesson(fold.Known, labels); err != nil {
			return nil, err
		}
	}
	m, err := r.learn(ctx, f.lesson)
	if err != nil {
		return nil, err
	}
	probes, err := m.see(ctx, linear.Pick(p.rows.Matrix, fold.Probes))
	return ranker{m, p.rows.Matrix, probes}, err
}

type ranker struct {
	method      method
	all, probes kernel.Matrix
}

func (r ranker) Scores(ctx context.Context, examples [][]int) ([][]float32, error) {
	seen, err := r.method.see(ctx, linear.Pick(r.all, slices.Concat(examples...)))
	if err != nil {
		return nil, err
	}
	classes, at := make([]kernel.Matrix, len(examples)), 0
	for i, rows := range examples {
		classes[i], at = seen.Slice(at, at+len(rows), 0, seen.Cols), at+len(rows)
	}
	scores, rows := r.method.score(classes, r.probes), make([][]float32, len(examples))
	for i := range rows {
		rows[i] = scores.Row(i)
	}
	return rows, ctx.Err()
}

func (r ranker) Familiarity(ctx context.Context) ([]float32, error) {
	scores := make([]float32, r.probes.Rows)
	for i, f := range r.method.familiarities(r.probes) {
		scores[i] = f.Score
	}
	return scores, ctx.Err()
}
