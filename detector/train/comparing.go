package train

import (
	"context"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/detector/internal/checkpoint"
	"github.com/hierdet/hdet/detector/internal/network"
	networklearner "github.com/hierdet/hdet/detector/internal/network/learner"
	"github.com/hierdet/hdet/detector/internal/photos"
	"github.com/hierdet/hdet/detector/internal/propose"
	"github.com/hierdet/hdet/internal/inside"
	"github.com/hierdet/hdet/internal/inside/comparing"
)

func init() { comparing.New = newComparison }

func newComparison(head *detector.Model) comparing.Trainer {
	const room = 3 << 30
	var given *network.Model
	features, pictures := hogFeatures, map[int]*photos.Cache{} // by their shrink
	if head != nil {
		given = head.Content(inside.Pass{}).Proposer.(*network.Model).Clone()
		features, given.Memo = given.Name, boxhead.NewMemo(room)
	}
	return func(ctx context.Context, data *dataset.Dataset, seed uint64, priors []string) ([]*detector.Model, error) {
		r, err := newRecipe(data, Options{Features: features, Seed: seed})
		if err == nil {
			err = r.chooseLearner(ctx)
		}
		if err != nil {
			return nil, err
		}
		if learner, ok := r.learner.(networklearner.Learner); ok {
			learner.Given = given
			r.learner = learner
		}
		if pictures[r.shrink] == nil {
			pictures[r.shrink] = &photos.Cache{Room: room}
		}
		r.run.Cache = pictures[r.shrink]
		return r.underEach(ctx, priors)
	}
}

// underEach runs once the stages in which the prior has no say, and takes the samples once.
func (r *recipe) underEach(ctx context.Context, priors []string) (models []*detector.Model, _ error) {
	r.refiner, r.samples = nil, new([]propose.Sample)
	var s checkpoint.State
	stages := r.stages(ctx, &s)
	for _, stage := range stages[:len(stages)-1] {
		if err := stage(); err != nil {
			return nil, err
		}
	}
	for _, prior := range priors {
		r.Prior, r.learned = Prior(prior), nil
		if err := stages[len(stages)-1](); err != nil {
			return nil, err
		}
		result, err := r.conclude(ctx, s)
		if err != nil {
			return nil, err
		}
		models = append(models, result.Model)
	}
	return models, nil
}
