package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/eval/report"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/lockfile"
	"github.com/hierdet/hdet/internal/pictures"
	"github.com/hierdet/hdet/internal/textfile"
)

func init() { register((*app).demoCommand) }

// demoNote also marks a folder as the demo's own, so that a second run may replace it.
const (
	demoNoteName = "README.txt"
	demoNote     = `Written by "hdet demo", which replaces these files each time it runs.

data/       synthetic scenes in SUN's layout: rendered, not photographed
tree/       the model trained with the learned tree
none/       the model trained with no sharing between classes
pictures/   the first test scenes, with the detections of both models
report/     report.html, which compares the two, with its plots and figures
`
)

func (a *app) demoCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Train with and without the tree on synthetic scenes",
		Long: "Render a synthetic, long-tailed data set, train on it with and without the tree,\n" +
			"and compare the two. It needs no download.",
		Example: "  hdet demo\n  hdet demo --out demo --json",
		Args:    noArguments,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context(), out) },
	}
	cmd.Flags().StringVar(&out, "out", "hdet-demo", "the `DIR` for the scenes, models, pictures and report")
	return cmd
}

// demoRun is one of the demo's two models, with its scores.
type demoRun struct {
	Prior string `json:"prior"`
	Model string `json:"model"`
	report.Metrics

	model *detector.Model
	found [][]eval.Detection
}

func (r *demoRun) shown() pictures.Run {
	return pictures.Run{Found: r.found, Threshold: r.model.Threshold()}
}

// demoSummary is the JSON of `hdet demo`.
type demoSummary struct {
	Synthetic bool            `json:"synthetic"`
	Dataset   string          `json:"dataset"`
	Pictures  string          `json:"pictures"`
	Report    string          `json:"report"`
	Groups    [][]string      `json:"groups"`
	Runs      [2]demoRun      `json:"runs"` // with the tree, then without
	Gain      eval.Difference `json:"gain"`
	RareGain  eval.Difference `json:"rare_gain"`
}

func (a *app) demo(ctx context.Context, out string) error {
	if out == "" {
		return usagef("--out needs a folder")
	}
	lock, err := lockfile.Folder(out)
	if err != nil {
		return err
	}
	defer lock.Release()
	if err := a.claimDemoFolder(out); err != nil {
		return err
	}
	s := demoSummary{Synthetic: true, Dataset: filepath.Join(out, "data"), Pictures: filepath.Join(out, "pictures")}
	a.report.note("rendering synthetic scenes")
	if err := dataset.WriteDemo(ctx, s.Dataset, dataset.DemoOptions{Seed: a.seed, Jobs: a.jobs}); err != nil {
		return err
	}
	var splits [2]*dataset.Dataset
	for i, split := range []string{"train", "test"} {
		if splits[i], err = dataset.Open(ctx, s.Dataset, dataset.Options{Split: split, Jobs: a.jobs}); err != nil {
			return err
		}
		a.describeData(splits[i])
	}
	for i, prior := range []string{"tree", "none"} {
		if s.Runs[i], err = a.demoRun(ctx, splits[0], splits[1], prior, filepath.Join(out, prior)); err != nil {
			return err
		}
	}
	tree, none := &s.Runs[0], &s.Runs[1]
	s.Groups = tree.model.Groups()
	if err := a.compareDemoRuns(ctx, &s, splits[1], filepath.Join(out, "report")); err != nil {
		return err
	}
	if err := atomicfile.WriteFolder(s.Pictures, func(staged string) error {
		return pictures.Comparison(staged, splits[1], tree.shown(), none.shown())
	}); err != nil {
		return err
	}
	if a.json {
		return writeJSON(a.stdout, s)
	}
	return a.print(describeDemo(&s))
}

// claimDemoFolder makes sure that the demo replaces nothing but its own files.
func (a *app) claimDemoFolder(out string) error {
	note := filepath.Join(out, demoNoteName)
	firstLine, _, _ := strings.Cut(demoNote, "\n")
	if old, err := os.ReadFile(note); err != nil || !strings.HasPrefix(string(old), firstLine) {
		for _, name := range []string{demoNoteName, "data", "tree", "none", "pictures", "report"} {
			if err := a.checkFree(filepath.Join(out, name)); err != nil {
				return err
			}
		}
	}
	return atomicfile.WriteBytes(note, []byte(demoNote))
}

func (a *app) demoRun(ctx context.Context, training, test *dataset.Dataset, prior, dir string) (demoRun, error) {
	r := demoRun{Prior: prior, Model: filepath.Join(dir, modelName)}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return r, err
	}
	a.report.note("training with --prior " + prior)
	if _, err := a.fit(ctx, training, train.Options{Prior: train.Prior(prior), Seed: a.seed, Jobs: a.jobs}, r.Model); err != nil {
		return r, err
	}
	var err error
	if r.model, err = readModel(r.Model); err != nil {
		return r, err
	}
	r.found, _, err = a.detectWeakly(ctx, test, r.model, effortFlags{})
	return r, err
}

// compareDemoRuns scores both models and writes their report into dir.
func (a *app) compareDemoRuns(ctx context.Context, s *demoSummary, test *dataset.Dataset, dir string) error {
	tree, none, scenes := &s.Runs[0], &s.Runs[1], *test
	scenes.Name = "synthetic scenes"
	e, err := report.Measure(ctx, &scenes, []report.Run{modelRun("no tree", none.model, none.found), modelRun("tree", tree.model, tree.found)},
		report.Options{Seed: a.seed, Notes: []string{"These scenes are rendered, so the figures show the idea and say nothing of accuracy on photos."}})
	if err != nil {
		return err
	}
	none.Metrics, tree.Metrics = e.Metrics[0], e.Metrics[1]
	s.Gain, s.RareGain, s.Report = *tree.Gain, *tree.Rare.Gain, filepath.Join(dir, reportName)
	return e.Write(ctx, dir)
}

func describeDemo(s *demoSummary) string {
	tree, none := &s.Runs[0], &s.Runs[1]
	var out strings.Builder
	out.WriteString("\nThe tree that was learned: " + drawTree(s.Groups, tree.model.Classes(), tree.model.Counts()))
	fmt.Fprintf(&out, "\nMean AP (%s, IoU 0.5) on %d synthetic test scenes\n", tree.Protocol, tree.Images)
	fmt.Fprintf(&out, "%-18s %8s %8s   %s\n", "", "no tree", "tree", "gain (95% interval)")
	row := func(title string, without, with float64, d eval.Difference) {
		fmt.Fprintf(&out, "%-18s %8.3f %8.3f   %s\n", title, without, with, d)
	}
	row(fmt.Sprintf("all %d classes", len(tree.Classes)), none.MAP, tree.MAP, s.Gain)
	row(fmt.Sprintf("%d rare classes", len(tree.RareClasses)), none.Mean(tree.RareClasses), tree.Mean(tree.RareClasses), s.RareGain)
	fmt.Fprintf(&out, "Rare classes have %d or fewer training boxes. These scenes are rendered, so the\n"+
		"figures show the idea and say nothing of accuracy on photos.\n\n", eval.RareBoxes)
	fmt.Fprintf(&out, "Report:   %s\nPictures: %s\nBy class: hdet eval --model %s --dataset %s\n",
		textfile.Printable(s.Report), textfile.Printable(s.Pictures), textfile.Printable(tree.Model), textfile.Printable(s.Dataset))
	return out.String()
}
