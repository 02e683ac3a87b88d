package oneshot

import (
	"context"
	"fmt"
	"math/rand/v2"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/embedding"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/linear"
	"github.com/hierdet/hdet/internal/transductive"
)

// Verdict is a label, with how far to trust that any class fits.
type Verdict struct {
	Label
	// Known is the chance that the item is of one of the classes at all, if about half the items are.
	Known float64 `json:"known"`
}

// Rejected reports whether the item is more likely of none of the classes.
func (v Verdict) Rejected() bool { return transductive.Verdict{Known: v.Known}.Stranger() }

// Classify is [Model.Classify] for pictures with no trained model, by the descriptor "dinov2" and
// its built-in prior. The pictures inform each other, so it is best given all at once.
func Classify(ctx context.Context, examples *dataset.Examples, list []dataset.Example, options Options) ([]Verdict, error) {
	prior, err := embedding.BuiltIn()
	if err != nil {
		return nil, err
	}
	encoder := items.NewNetworkEncoder()
	seen, err := encoder.EncodeAll(ctx, examples.Items, options.forItems(""))
	if err != nil {
		return nil, err
	}
	rows, labels, classes := items.Labelled(examples.Items, seen.Starts)
	if len(classes) == 0 {
		return nil, fmt.Errorf("%s: no example can be read", examples.Path)
	}
	probes, err := encoder.EncodeAll(ctx, list, options.forItems(""))
	found := []Verdict{}
	if err != nil || probes.Rows == 0 {
		return found, err
	}
	rng := rand.New(rand.NewPCG(options.Seed, 0x0e5))
	verdicts, err := transductive.Classify(ctx, prior.Photos, linear.Pick(seen.Matrix, rows), labels, probes.Matrix, options.Jobs, rng)
	if err != nil {
		return nil, err
	}
	for i := range list {
		if probes.Of(i).Rows > 0 {
			v := verdicts[probes.Starts[i]]
			found = append(found, Verdict{Label{list[i].Where(), examples.Classes[classes[v.Class]], v.Chance}, v.Known})
		}
	}
	return found, nil
}
