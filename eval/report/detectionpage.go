package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/textfile"
	"github.com/hierdet/hdet/internal/webpage"
)

func (e *Evaluation) several() bool { return len(e.runs) > 1 }

// subject returns the run that advice is about: the last.
func (e *Evaluation) subject() *Metrics { return &e.Metrics[len(e.Metrics)-1] }

// of adds a run's name to a title, if there are several runs.
func (e *Evaluation) of(title string, run int) string {
	if !e.several() {
		return title
	}
	return title + ": " + e.runs[run].Name
}

func (e *Evaluation) page(mistakes webpage.Block) *webpage.Page {
	d, m, last := e.set, e.subject(), len(e.runs)-1
	boxes := 0
	for _, c := range m.Classes {
		boxes += c.Boxes
	}
	p := &webpage.Page{Title: m.Name + " on " + d.Name}
	if e.several() {
		p.Title = fmt.Sprintf("“%s” against “%s” on %s", m.Name, e.runs[0].Name, d.Name)
	}
	if last > 1 {
		p.Title = fmt.Sprintf("%d runs on %s", last+1, d.Name)
	}
	p.Subtitle = fmt.Sprintf("%s, %s and %s of the %s. AP follows the protocol %s. Ranges are 95%% bootstrap intervals over images.",
		textfile.Count(m.Images, "image"), textfile.Count(boxes, "box"), textfile.Count(len(m.Classes), "class"), part(d.Split), m.Label())
	p.Sections = []webpage.Section{
		e.summary(),
		{Title: e.of("What to do next", last), Blocks: []webpage.Block{e.advice()}},
		{Title: "Curves", Blocks: []webpage.Block{e.curves()}},
		{
			Title: "Classes", Blocks: []webpage.Block{e.classTable()},
			Text: "Weakest first; click a heading to sort. The curve, the AUROC (for whether an image holds the class) and the threshold " +
				"with the best F1 on these images are those of “" + m.Name + "”. With only a few test boxes, even the interval is too narrow.",
		},
		{
			Title: "Errors", Blocks: []webpage.Block{e.errorTable()},
			Text: "Counted at each run's threshold, at IoU 0.5. Wrong place: near a box of its class (IoU 0.1 to 0.5). Wrong sibling: on a box of " +
				"another class of its group in the tree. Wrong class: on any other box. Duplicate: on a box already found. Background: on no box. Miss: a box not found.",
		},
		{
			Title: "Mistakes", Blocks: []webpage.Block{mistakes},
			Text: "Click one to see its whole photo. Yellow is a labelled box, green a right detection and red a false alarm. " +
				"A confident false alarm that shows a real object means that a label is missing, wrong or loose.",
		},
	}
	for run := range slices.Backward(e.runs) {
		p.Sections = append(p.Sections,
			webpage.Section{Title: e.of("Confusion", run), Blocks: append(e.confusedPairs(run), e.confusion(run)), Folded: run != last})
		if len(e.runs[run].Groups) > 0 {
			p.Sections = append(p.Sections, webpage.Section{
				Title: e.of("Groups and templates", run), Blocks: []webpage.Block{e.tree(run)}, Folded: run != last,
				Text: "The model's tree: each group with the templates that its classes share, and each class with its training boxes.",
			})
		}
	}
	return p
}

func part(split string) string {
	if split == "" {
		return "whole set"
	}
	return split + " split"
}

func (e *Evaluation) summary() webpage.Section {
	m, first := e.subject(), &e.Metrics[0]
	s := webpage.Section{Title: "Summary"}
	protocol := string(m.Protocol)
	figures := webpage.Figures{webpage.Number(m.MAP, m.Interval).Headline(e.of("Mean AP ("+protocol+")", len(e.runs)-1))}
	gain := func(label string, d *eval.Difference) {
		if d != nil {
			figures = append(figures, webpage.Gain(d).Headline(label))
		}
	}
	if gain("Gain over "+first.Name, m.Gain); m.RareMAP != nil {
		figures = append(figures, webpage.Number(*m.RareMAP, m.Rare.Interval).Headline("Rare AP ("+protocol+")"))
		gain("Gain on rare classes", m.Rare.Gain)
		s.Text = fmt.Sprintf("Rare AP is the mean over the %s with %d or fewer training boxes.", textfile.Count(len(m.RareClasses), "class"), eval.RareBoxes)
	}
	s.Text = strings.TrimSpace(strings.Join(e.opts.Notes, " ") + " " + s.Text)
	used := m.Analysis.Used
	at := fmt.Sprintf("at the threshold %.3g", used.Threshold)
	s.Blocks = append(s.Blocks, append(figures,
		webpage.Figure{Label: "Precision", Value: webpage.Decimal(used.Precision), Note: at}, webpage.Figure{Label: "Recall", Value: webpage.Decimal(used.Recall), Note: at}))
	if e.several() {
		t := webpage.Table{Columns: []string{"Run", "Mean AP (" + protocol + ")", "Gain", "Rare AP (" + protocol + ")", "Rare gain"}}
		for _, m := range e.Metrics {
			t.Rows = append(t.Rows, []webpage.Cell{webpage.Text(m.Name), webpage.Number(m.MAP, m.Interval), webpage.Gain(m.Gain), optional(m.RareMAP, m.Rare.Interval), webpage.Gain(m.Rare.Gain)})
		}
		s.Blocks = append(s.Blocks, t.Trimmed())
	}
	if m.Stats != nil {
		t := webpage.Table{Columns: append([]string{strings.ToUpper(protocol) + "'s figures"}, m.StatNames()...)}
		for _, m := range e.Metrics {
			row := []webpage.Cell{webpage.Text(m.Name)}
			for _, v := range m.Stats {
				if row = append(row, webpage.Number(v, nil)); v < 0 {
					row[len(row)-1] = webpage.Cell{}
				}
			}
			t.Rows = append(t.Rows, row)
		}
		s.Blocks = append(s.Blocks, t)
	}
	return s
}

func optional(v *float64, interval *eval.Interval) webpage.Cell {
	if v == nil {
		return webpage.Cell{}
	}
	return webpage.Number(*v, interval)
}

func (e *Evaluation) trainedCell(run int, class string) webpage.Cell {
	if e.trained == nil {
		return webpage.Cell{}
	}
	return webpage.Count(e.trained[run][class])
}

// thresholdCells returns a class's best threshold, and its precision and recall there.
func thresholdCells(best *eval.OperatingPoint) []webpage.Cell {
	if best == nil {
		return make([]webpage.Cell, 3)
	}
	// Rounded up, it would drop the very detection that it was chosen for.
	shown := webpage.Decimal(math.Floor(1000*best.Threshold+1e-9) / 1000)
	if best.Threshold > 0 && best.Threshold < 0.001 {
		shown = "<0.001"
	}
	return []webpage.Cell{webpage.Number(best.Threshold, nil).Shown(shown), webpage.Number(best.Precision, nil), webpage.Number(best.Recall, nil)}
}

func (e *Evaluation) classTable() webpage.Table {
	m := e.subject()
	t := webpage.Table{Columns: []string{"Class"}}
	for run := range e.runs {
		t.Columns = append(t.Columns, e.of("AP ("+string(m.Protocol)+")", run), e.of("Gain", run))
	}
	t.Columns = append(t.Columns, "Test boxes", "Training boxes", "Precision by recall", "AUROC", "Best threshold", "Precision there", "Recall there")
	order := make([]int, len(m.Classes))
	for c := range order {
		order[c] = c
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(m.Classes[a].AP, m.Classes[b].AP) })
	for _, c := range order {
		class, a := m.Classes[c], m.Analysis.Classes[c]
		row := []webpage.Cell{webpage.Text(class.Name)}
		for _, run := range e.Metrics {
			row = append(row, webpage.Number(run.Classes[c].AP, run.Classes[c].Interval), webpage.Gain(run.Classes[c].Gain))
		}
		row = append(row, webpage.Count(class.Boxes), e.trainedCell(len(e.runs)-1, class.Name), webpage.Thumbnail(a.Precision), optional(a.AUROC, nil))
		t.Rows = append(t.Rows, append(row, thresholdCells(a.Best)...))
	}
	return t.Trimmed()
}

// spreadsheet returns metrics.csv: a row for each class of each run.
func (e *Evaluation) spreadsheet() webpage.Table {
	t := webpage.Table{Columns: []string{"class", "run", "protocol", "ap", "gain", "boxes", "training_boxes", "recall", "auroc", "best_threshold", "best_precision", "best_recall"}}
	for _, kind := range eval.ErrorKinds() {
		t.Columns = append(t.Columns, string(kind))
	}
	for run, m := range e.Metrics {
		for c, class := range m.Classes {
			a := m.Analysis.Classes[c]
			t.Rows = append(t.Rows, slices.Concat([]webpage.Cell{
				webpage.Text(class.Name), webpage.Text(m.Name), webpage.Text(string(m.Protocol)), webpage.Number(class.AP, class.Interval), webpage.Gain(class.Gain),
				webpage.Count(class.Boxes), e.trainedCell(run, class.Name), webpage.Number(class.Recall, nil), optional(a.AUROC, nil),
			}, thresholdCells(a.Best), errorCells(a.Errors)))
		}
	}
	return t
}

func errorCells(counts eval.ErrorCounts) (cells []webpage.Cell) {
	for _, kind := range eval.ErrorKinds() {
		cells = append(cells, webpage.Count(counts[kind]))
	}
	return cells
}

func spelled(kind eval.ErrorKind) string { return strings.ReplaceAll(string(kind), "_", " ") }

func (e *Evaluation) errorTable() webpage.Table {
	t := webpage.Table{Columns: []string{"Error"}, Rows: [][]webpage.Cell{{webpage.Text("threshold")}}}
	for _, kind := range eval.ErrorKinds() {
		t.Rows = append(t.Rows, []webpage.Cell{webpage.Text(spelled(kind))})
	}
	for _, m := range e.Metrics {
		t.Columns = append(t.Columns, m.Name)
		for i, cell := range append([]webpage.Cell{webpage.Number(m.Analysis.Used.Threshold, nil)}, errorCells(m.Analysis.Errors)...) {
			t.Rows[i] = append(t.Rows[i], cell)
		}
	}
	return t
}

// confusedPairs returns a table of the classes most often taken for each other, if any are. A phone shows little of the matrix.
func (e *Evaluation) confusedPairs(run int) []webpage.Block {
	const most = 8
	t := webpage.Table{Columns: []string{"Labelled", "Taken for", "Times"}}
	for _, c := range e.Metrics[run].Analysis.Confusion {
		if isMixUp(c) && len(t.Rows) < most {
			t.Rows = append(t.Rows, []webpage.Cell{webpage.Text(c.Labelled), webpage.Text(c.Detected), webpage.Count(c.Count)})
		}
	}
	if len(t.Rows) == 0 {
		return nil
	}
	return []webpage.Block{t}
}

// isMixUp reports whether a cell is between two classes.
func isMixUp(c eval.Confusion) bool {
	return c.Labelled != c.Detected && c.Labelled != "" && c.Detected != ""
}

// matrixClasses is the most classes that a confusion matrix shows.
const matrixClasses = 38

func (e *Evaluation) confusion(run int) webpage.Matrix {
	cells := e.Metrics[run].Analysis.Confusion
	m := webpage.Matrix{
		Name: numbered("confusion", run), Title: "Confusion matrix", RowTitle: "labelled", ColumnTitle: "detected",
		Note: "Each labelled box counts once. The last column holds those that were not detected, and the last row the false alarms that took no box.",
	}
	mixed, all := map[string]int{}, map[string]int{}
	var names []string
	for _, c := range cells {
		for _, name := range []string{c.Labelled, c.Detected} {
			if name != "" && all[name] == 0 {
				names = append(names, name)
			}
			if all[name] += c.Count; isMixUp(c) {
				mixed[name] += c.Count
			}
		}
	}
	if len(names) > matrixClasses {
		m.Note += fmt.Sprintf(" Of %d classes, these are the %d most often confused; metrics.json has every cell.", len(names), matrixClasses)
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Or(mixed[b]-mixed[a], all[b]-all[a]) })
		names = names[:matrixClasses]
	}
	// Siblings stand together, so that their confusion shows as a block.
	byGroup := slices.Concat(e.siblings()...)
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(slices.Index(byGroup, a)-slices.Index(byGroup, b), cmp.Compare(a, b))
	})
	names = append(names, "")
	for range names {
		m.Counts = append(m.Counts, make([]int, len(names)))
	}
	for _, c := range cells {
		if row, column := slices.Index(names, c.Labelled), slices.Index(names, c.Detected); row >= 0 && column >= 0 {
			m.Counts[row][column] = c.Count
		}
	}
	names[len(names)-1] = "(background)"
	m.Rows, m.Columns = names, names
	return m
}

func (e *Evaluation) tree(run int) webpage.Gallery {
	r, g := e.runs[run], webpage.Gallery{Wide: true}
	aps, trained := map[string]string{}, map[string]string{}
	for _, c := range e.Metrics[run].Classes {
		aps[c.Name] = ", AP " + webpage.Decimal(c.AP)
	}
	for c := range min(len(r.Classes), len(r.Counts)) {
		trained[r.Classes[c]] = " (" + textfile.Count(r.Counts[c], "box") + ")"
	}
	for c, phrase := range r.Borrows[:min(len(r.Classes), len(r.Borrows))] {
		if phrase != "" {
			aps[r.Classes[c]] += "; " + phrase
		}
	}
	for i, group := range r.Groups {
		card := webpage.Card{Title: fmt.Sprintf("Group %d", i+1)}
		if r.Templates != nil {
			card.Pictures = r.Templates(i)
		}
		for _, name := range group {
			card.Lines = append(card.Lines, name+trained[name]+aps[name])
		}
		g.Cards = append(g.Cards, card)
	}
	return g
}
