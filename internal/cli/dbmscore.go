package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/dbm"
	"github.com/hierdet/hdet/internal/npyfile"
	"github.com/hierdet/hdet/internal/textfile"
)

type dbmScoreFlags struct {
	data       exampleFlags
	model, out string
	options    dbm.LikelihoodOptions
	each       bool
}

func (a *app) dbmLoglikCommand() *cobra.Command {
	var f dbmScoreFlags
	cmd := &cobra.Command{
		Use:     "loglik --model M (ITEM|DIR... | --dataset D) [--each]",
		Short:   "Estimate the log-likelihood of a set",
		Long:    "Estimate the log-likelihood in nats an item, or for a deep machine its lower bound. A fine-tuned\nmachine's error on the labels is given too.",
		Example: "  hdet dbm loglik --model runs/digits --dataset mnist\n  hdet dbm loglik --model runs/table rows.npy --each",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.dbmLoglik(cmd.Context(), args, &f) },
	}
	modelFlag(cmd.Flags(), &f.model)
	f.data.register(cmd.Flags(), "test")
	cmd.Flags().BoolVar(&f.each, "each", false, "also list each item's, the least likely first")
	cmd.Flags().IntVar(&f.options.Runs, "runs", 100, "anneal `N` chains")
	cmd.Flags().IntVar(&f.options.Steps, "steps", 20000, "anneal over `N` steps")
	return cmd
}

// loglikSummary is the JSON of `hdet dbm loglik`.
type loglikSummary struct {
	dbm.Likelihood
	LabelError *float64     `json:"label_error,omitempty"`
	Each       []itemLoglik `json:"each,omitempty"`
}

type itemLoglik struct {
	Path   string  `json:"path"`
	Loglik float64 `json:"loglik"`
}

// leastLikelyFirst leaves out the items that could not be read.
func leastLikelyFirst(list []dataset.Example, each []float64) (ranked []itemLoglik) {
	for i, loglik := range each {
		if !math.IsNaN(loglik) {
			ranked = append(ranked, itemLoglik{list[i].Where(), loglik})
		}
	}
	slices.SortStableFunc(ranked, func(a, b itemLoglik) int { return cmp.Compare(a.Loglik, b.Loglik) })
	return ranked
}

func (a *app) dbmLoglik(ctx context.Context, paths []string, f *dbmScoreFlags) error {
	if f.options.Runs < 2 || f.options.Steps < 1 {
		return usagef("--runs must be 2 or more, and --steps 1 or more")
	}
	m, err := loadMachine(f.model)
	if err != nil {
		return err
	}
	set, err := a.itemsOrSet(ctx, paths, f.data)
	if err != nil {
		return err
	}
	meter := a.report.startMeter()
	defer meter.stop()
	f.options.Work = a.work(meter)
	var s loglikSummary
	var each []float64
	if s.Likelihood, each, err = m.LogLikelihoods(ctx, set.Items, f.options); err != nil {
		return err
	}
	what := map[bool]string{false: "log-likelihood", true: "lower bound on the log-likelihood"}[s.Bound]
	text := fmt.Sprintf("%s: %.2f ± %.2f nats over %s (log Z = %.2f)\n", what, s.Mean, s.Error, textfile.Count(s.Items, "item"), s.LogZ)
	if len(m.Classes()) > 0 && len(paths) == 0 {
		share, err := m.LabelError(ctx, set, f.options.Work)
		if err != nil {
			return err
		}
		s.LabelError, text = &share, text+fmt.Sprintf("error on the labels: %.2f%%\n", 100*share)
	}
	if meter.stop(); s.Error > 0.5 {
		a.report.warn("a few chains dominate the estimate, which may flatter the model; give more --steps")
	}
	if f.each {
		s.Each = leastLikelyFirst(set.Items, each)
	}
	if a.json {
		return writeJSON(a.stdout, s)
	} else if !f.each {
		return a.print(text)
	}
	a.report.note(strings.TrimSpace(text))
	var lines strings.Builder
	for _, item := range s.Each {
		fmt.Fprintf(&lines, "%.2f\t%s\n", item.Loglik, textfile.Printable(item.Path))
	}
	return a.print(lines.String())
}

func (a *app) dbmEncodeCommand() *cobra.Command {
	var f dbmScoreFlags
	cmd := &cobra.Command{
		Use:   "encode --model M (ITEM|DIR... | --dataset D) --out FILE.npy",
		Short: "Write the top layer's features, and fill in tags or classes",
		Long: "Write a row of features for each item that can be read, and list the items in that order, each\n" +
			"with its likeliest tags or class if the machine knows any.",
		Example: "  hdet dbm encode --model runs/digits --dataset mnist --split test --out features.npy",
		RunE:    func(cmd *cobra.Command, args []string) error { return a.dbmEncode(cmd.Context(), args, &f) },
	}
	modelFlag(cmd.Flags(), &f.model)
	f.data.register(cmd.Flags(), "test")
	cmd.Flags().StringVar(&f.out, "out", "features.npy", "the `FILE` of the features")
	return cmd
}

// encodedItem is an item in the JSON of `hdet dbm encode`.
type encodedItem struct {
	Path string `json:"path"`
	// Chances holds that of each tag, or of each class of a fine-tuned machine.
	Chances map[string]float32 `json:"chances,omitempty"`
}

// itemsOrSet returns the named items as a set without classes, or else the set that the flags name.
func (a *app) itemsOrSet(ctx context.Context, paths []string, f exampleFlags) (*dataset.Examples, error) {
	if len(paths) == 0 {
		return a.openExamples(ctx, f)
	}
	list, err := a.findItems(ctx, paths)
	return &dataset.Examples{Items: list}, err
}

func (a *app) dbmEncode(ctx context.Context, paths []string, f *dbmScoreFlags) error {
	m, err := loadMachine(f.model)
	if err != nil {
		return err
	}
	out, err := a.prepareFile(cmp.Or(f.out, "features.npy"), "features.npy", ".npy")
	if err != nil {
		return err
	}
	set, err := a.itemsOrSet(ctx, paths, f.data)
	if err != nil {
		return err
	}
	list, meter := set.Items, a.report.startMeter()
	defer meter.stop()
	features, err := m.Encode(ctx, list, a.work(meter))
	names, chances := slices.Concat(m.TagNames(), m.Classes()), make([][]float32, len(list))
	if err == nil && len(m.TagNames()) > 0 {
		chances, err = m.FillTags(ctx, list, a.work(meter))
	} else if err == nil && len(m.Classes()) > 0 {
		chances, err = m.Classify(ctx, list, a.work(meter))
	}
	if meter.stop(); err != nil {
		return err
	}
	var encoded []encodedItem
	var text strings.Builder
	for i := range list {
		if features[i] == nil {
			continue
		}
		item := encodedItem{list[i].Where(), map[string]float32{}}
		for k, chance := range chances[i] {
			item.Chances[names[k]] = chance
		}
		encoded = append(encoded, item)
		fmt.Fprintln(&text, item)
	}
	if err := npyfile.WriteRows(out, slices.DeleteFunc(features, func(row []float32) bool { return row == nil })); err != nil {
		return err
	}
	if a.report.note("wrote " + out); a.json {
		return writeJSON(a.stdout, itemList[encodedItem]{encoded})
	}
	return a.print(text.String())
}

func (e encodedItem) String() string {
	const shown, least = 5, 0.1
	text := textfile.Printable(e.Path)
	names := slices.SortedFunc(maps.Keys(e.Chances), func(a, b string) int { return cmp.Or(cmp.Compare(e.Chances[b], e.Chances[a]), cmp.Compare(a, b)) })
	for i, name := range names[:min(len(names), shown)] {
		if i == 0 || e.Chances[name] >= least {
			text += fmt.Sprintf("\t%s %.2f", textfile.Printable(name), e.Chances[name])
		}
	}
	return text
}
