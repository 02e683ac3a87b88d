// Package comparing is the seam through which benchmarks train on many draws from one set, under each prior, and
// do once whatever those have in common. That needs the stages of detector/train, which hands it over here.
package comparing

import (
	"context"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
)

// Trainer returns a model for each of some priors, as training with default settings would, but without trying parts or
// crops. They have one proposer. From call to call, the set may differ in which boxes are ignored, and in nothing else.
type Trainer func(ctx context.Context, data *dataset.Dataset, seed uint64, priors []string) ([]*detector.Model, error)

// New returns a Trainer on HOG, or for a model on a network, one that takes that model's box head as it is.
var New func(head *detector.Model) Trainer
