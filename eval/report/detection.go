package report

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/atomicfile"
	"github.com/hierdet/hdet/internal/webpage"
)

// Run is one detector's output on a set. All but Name and Found may be left out.
type Run struct {
	Name string
	// Found[i] holds the detections in item i, weak ones included.
	Found [][]eval.Detection
	// Threshold is where mistakes are counted. Nil means where F1 is best.
	Threshold *float64
	// Classes[i] had Counts[i] training boxes.
	Classes []string
	Counts  []int
	// Borrows[i] is a phrase on what Classes[i] owes to the others, or "".
	Borrows []string
	// Groups is the detector's tree, and Templates returns pictures of a group's templates.
	Groups    [][]string
	Templates func(group int) []*imaging.Image
}

// Options says how to measure runs. The zero value is ready for use.
type Options struct {
	eval.Options
	// NoIntervals skips the bootstrap, which takes most of the time.
	NoIntervals bool
	Seed        uint64
	// Notes are shown at the top of the page: whatever the reader must know to trust the figures.
	Notes []string
}

// Metrics holds the figures of a run. Gains are over the first run.
type Metrics struct {
	Name string `json:"name"`
	*eval.Result
	// RareMAP is the mean AP of RareClasses, or nil if no class is known to be rare.
	RareMAP     *float64         `json:"rare_map"`
	RareClasses []string         `json:"rare_classes"`
	Rare        eval.Uncertainty `json:"rare,omitzero"`
	// Analysis is nil until [Evaluation.Write] has run.
	Analysis *eval.Analysis `json:"analysis,omitempty"`
}

// Evaluation is one or more runs, measured on one set.
type Evaluation struct {
	// Metrics holds those of each run.
	Metrics []Metrics

	set  *dataset.Dataset
	runs []Run
	opts Options
	// trained holds, by run, each class's training boxes: its own, or else those of the first run that knows them. It may be nil.
	trained []map[string]int
}

// Measure scores each run on d, and compares the later ones with the first.
func Measure(ctx context.Context, d *dataset.Dataset, runs []Run, opts Options) (*Evaluation, error) {
	if len(runs) == 0 {
		return nil, errors.New("there is no run to measure")
	}
	e := &Evaluation{set: d, runs: runs, opts: opts}
	var counted Run
	knows := func(r Run) bool { return slices.ContainsFunc(r.Counts, func(n int) bool { return n > 0 }) }
	if i := slices.IndexFunc(runs, knows); i >= 0 {
		counted = runs[i]
		for _, run := range runs {
			if !knows(run) {
				run = counted
			}
			own := map[string]int{}
			for c := range min(len(run.Classes), len(run.Counts)) {
				own[run.Classes[c]] = run.Counts[c]
			}
			e.trained = append(e.trained, own)
		}
	}
	var results []*eval.Result
	for _, run := range runs {
		result, err := eval.Score(d, run.Found, opts.Options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", run.Name, err)
		}
		m := Metrics{Name: run.Name, Result: result, RareClasses: []string{}}
		if rare := result.Rare(counted.Classes, counted.Counts); e.trained != nil && len(rare) > 0 {
			m.RareClasses, m.RareMAP = rare, new(result.Mean(rare))
		}
		e.Metrics, results = append(e.Metrics, m), append(results, result)
	}
	if opts.NoIntervals {
		return e, nil
	}
	draws, err := eval.Resample(ctx, eval.CompareOptions{Seed: opts.Seed}, results...)
	if err != nil {
		return nil, err
	}
	draws.Annotate()
	for i := range e.Metrics {
		if m := &e.Metrics[i]; m.RareMAP != nil {
			m.Rare = draws.Of(i, m.RareClasses...)
		}
	}
	return e, nil
}

// WriteJSON writes, on one line, the metrics of the only run, or {"runs": [...]} for several.
func (e *Evaluation) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	if len(e.Metrics) == 1 {
		return encoder.Encode(e.Metrics[0])
	}
	return encoder.Encode(struct {
		Runs []Metrics `json:"runs"`
	}{e.Metrics})
}

// Write analyses the runs, and saves into dir report.html, its plots and photos, metrics.json, metrics.csv,
// mistakes.csv and predictions.json, which for later runs is predictions-2.json and so on.
func (e *Evaluation) Write(ctx context.Context, dir string) error {
	return atomicfile.WriteFolder(dir, func(staged string) error { return e.write(ctx, staged) })
}

func (e *Evaluation) write(ctx context.Context, dir string) error {
	for i, run := range e.runs {
		var err error
		opts := eval.AnalysisOptions{Threshold: run.Threshold, Groups: e.siblings(), Classes: e.opts.Classes}
		if e.Metrics[i].Analysis, err = eval.Analyse(e.set, run.Found, opts); err != nil {
			return err
		}
		if err := webpage.SaveWith(filepath.Join(dir, numbered("predictions", i)+".json"), func(w io.Writer) error { return e.set.WriteResults(w, run.Found) }); err != nil {
			return err
		}
	}
	if err := errors.Join(webpage.SaveWith(filepath.Join(dir, "metrics.json"), e.WriteJSON), webpage.SaveWith(filepath.Join(dir, "metrics.csv"), e.spreadsheet().WriteCSV)); err != nil {
		return err
	}
	mistakes, err := e.writeMistakes(ctx, dir)
	if err != nil {
		return err
	}
	return e.page(mistakes).Write(dir)
}

// numbered returns the name of a run's own file.
func numbered(name string, run int) string {
	if run == 0 {
		return name
	}
	return fmt.Sprintf("%s-%d", name, run+1)
}

// siblings returns the one tree by which all runs' mistakes are sorted, so that their counts
// can be compared: the last that is neither one group nor all single classes.
func (e *Evaluation) siblings() [][]string {
	for _, run := range slices.Backward(e.runs) {
		if len(run.Groups) > 1 && slices.ContainsFunc(run.Groups, func(group []string) bool { return len(group) > 1 }) {
			return run.Groups
		}
	}
	return nil
}
