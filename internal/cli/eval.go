package cli

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).evalCommand) }

type evalFlags struct {
	data             dataFlags
	model            string
	protocol         oneOf
	exact, knownOnly bool
}

func (a *app) evalCommand() *cobra.Command {
	f := evalFlags{protocol: newOneOf(string(eval.VOC12), string(eval.VOC07))}
	cmd := &cobra.Command{
		Use:     "eval --model M --dataset D",
		Short:   "Measure a model's average precision on a data set",
		Long:    "Measure a model's average precision at IoU 0.5, by class and on average.\nEven weak detections are kept, as the measure requires.",
		Example: "  hdet eval --model run --dataset photos",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.eval(cmd.Context(), &f) },
	}
	flags := cmd.Flags()
	f.data.register(flags, "test")
	flags.StringVar(&f.model, "model", "", "the model `M`: its file, or its run folder")
	flags.Var(&f.protocol, "protocol", "the area under the whole curve, or its mean at 11 points")
	flags.BoolVar(&f.exact, "exact", false, exactUsage)
	flags.BoolVar(&f.knownOnly, "known-only", false, "leave out classes that the model lacks, which otherwise score 0")
	return cmd
}

// evalSummary is the JSON of `hdet eval`.
type evalSummary struct {
	*eval.Result
	// RareMAP is null if no class is rare.
	RareMAP     *float64 `json:"rare_map"`
	RareClasses []string `json:"rare_classes"`
}

func summarise(r *eval.Result, model *detector.Model) evalSummary {
	s := evalSummary{Result: r, RareClasses: r.Rare(model.Classes(), model.Counts())}
	if len(s.RareClasses) > 0 {
		s.RareMAP = new(r.Mean(s.RareClasses))
	}
	return s
}

func (a *app) eval(ctx context.Context, f *evalFlags) error {
	if f.data.name == "" {
		return usagef("name a data set with --dataset")
	}
	model, err := loadModel(f.model)
	if err != nil {
		return err
	}
	d, err := a.openData(ctx, &f.data)
	if err != nil {
		return err
	}
	a.describeData(d)
	if err := a.checkClasses(d, model, f.knownOnly); err != nil {
		return err
	}
	found, err := a.detectWeakly(ctx, d, model, f.exact)
	if err != nil {
		return err
	}
	opts := eval.Options{Protocol: eval.Protocol(f.protocol.value)}
	if f.knownOnly {
		opts.Classes = model.Classes()
	}
	result, err := eval.Score(d, found, opts)
	if err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, summarise(result, model))
	}
	return result.WriteTable(a.stdout, model.Classes(), model.Counts())
}

// checkClasses fails if there is nothing that the model could find in d.
func (a *app) checkClasses(d *dataset.Dataset, model *detector.Model, knownOnly bool) error {
	var present []string
	for c, n := range d.Counts() {
		if n > 0 {
			present = append(present, d.Classes[c])
		}
	}
	unknown := missingFrom(model.Classes(), present)
	switch {
	case len(present) == 0:
		return fmt.Errorf("%s has no boxes to score", d.Path)
	case len(unknown) == len(present):
		return fmt.Errorf("the model and the set share no class: the model has %s; the set has %s", someOf(model.Classes()), someOf(present))
	case len(unknown) > 0 && knownOnly:
		a.report.note("leaving out " + textfile.Count(len(unknown), "class") + " that the model lacks: " + someOf(unknown))
	case len(unknown) > 0:
		a.report.warn("the model lacks " + textfile.Count(len(unknown), "class") + " of the set, scored 0 unless --known-only is given: " + someOf(unknown))
	}
	return nil
}

// detectWeakly returns even the weak detections in each item of d. It removes from
// d the items that cannot be scored: unlabelled ones, and those that cannot be read.
func (a *app) detectWeakly(ctx context.Context, d *dataset.Dataset, model *detector.Model, exact bool) ([][]eval.Detection, error) {
	var (
		items   []dataset.Item
		found   [][]eval.Detection
		trained atomic.Int64
	)
	labelled := slices.DeleteFunc(d.Items, func(it dataset.Item) bool { return it.Unlabelled })
	err := a.runBatch(ctx, batch{
		model: model, items: labelled, scan: detector.Options{Threshold: detector.WeakThreshold, Exact: exact},
		inspect: func(_ int, m *imaging.Image, _ []detector.Detection) error {
			if model.TrainedOn(m) {
				trained.Add(1)
			}
			return nil
		},
		emit: func(i int, s scanned) error {
			list := make([]eval.Detection, len(s.found))
			for k, det := range s.found {
				list[k] = eval.Detection{Class: det.Class, Score: det.Score, Box: det.Box}
			}
			items, found = append(items, labelled[i]), append(found, list)
			return nil
		},
	})
	d.Items = items
	if n := trained.Load(); n > 0 && err == nil {
		a.report.warn(fmt.Sprintf("the model was trained on %d of the %s, so these figures flatter it; "+
			"train with --split train and evaluate with --split test", n, textfile.Count(len(items), "image")))
	}
	return found, err
}
