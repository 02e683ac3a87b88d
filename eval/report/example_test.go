package report_test

import (
	"fmt"
	"log"
	"os"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/eval/report"
)

// A page that compares two methods of retrieval.
func ExamplePage() {
	relevant := []bool{true, true, false, false}
	scores := [][]float64{{0.9, 0.3, 0.6, 0.1}, {0.9, 0.7, 0.6, 0.1}}
	roc := report.Plot{Name: "roc", Title: "ROC", X: report.Axis{Label: "false positive rate"}, Y: report.Axis{Label: "true positive rate"}}
	table := report.Table{Columns: []string{"Method", "AUROC"}}
	for i, method := range []string{"nearest", "learned"} {
		curve, err := eval.ROC(scores[i], relevant)
		if err != nil {
			log.Fatal(err)
		}
		roc.Series = append(roc.Series, report.Series{Name: method, Points: curve})
		table.Rows = append(table.Rows, []report.Cell{report.Text(method), report.Number(curve.Area(), nil)})
	}
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	page := report.Page{Title: "Retrieval", Sections: []report.Section{{Title: "Methods", Blocks: []report.Block{table, report.Plots{roc}}}}}
	if err := page.Write(dir); err != nil {
		log.Fatal(err)
	}
	files, err := os.ReadDir(dir)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(files)
	if err := table.WriteCSV(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// [- report.html - roc.png - roc.svg]
	// Method,AUROC
	// nearest,0.75
	// learned,1
}
