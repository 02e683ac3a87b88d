package eval

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/internal/textfile"
)

// WriteTable writes a row for each class, then the mean. Given that classes[i] had
// counts[i] training boxes, it also writes those counts and the mean of the rare
// classes; both slices may be nil.
func (r *Result) WriteTable(w io.Writer, classes []string, counts []int) error {
	trained := countsByName(classes, counts)
	var out strings.Builder
	// The name comes last, so that names of any length and script leave the columns straight.
	row := func(ap, recall, boxes, train, name string) {
		fmt.Fprintf(&out, "%10s  %6s  %6s", ap, recall, boxes)
		if len(trained) > 0 {
			fmt.Fprintf(&out, "  %10s", train)
		}
		fmt.Fprintf(&out, "  %s\n", name)
	}
	figure := func(v float64) string { return strconv.FormatFloat(v, 'f', 3, 64) }
	row("AP "+string(r.Protocol), "recall", "boxes", "trained on", "class")
	for _, c := range r.Classes {
		row(figure(c.AP), figure(c.Recall), strconv.Itoa(c.Boxes), strconv.Itoa(trained[c.Name]), textfile.Printable(c.Name))
	}
	fmt.Fprintf(&out, "\nmean AP (%s, IoU 0.5): %.3f over %s in %s\n",
		r.Protocol, r.MAP, textfile.Count(len(r.Classes), "class"), textfile.Count(r.Images, "image"))
	if rare := r.Rare(classes, counts); len(trained) > 0 && len(rare) > 0 {
		fmt.Fprintf(&out, "rare AP (%s, IoU 0.5): %.3f over %s with %d or fewer training boxes\n",
			r.Protocol, r.Mean(rare), textfile.Count(len(rare), "class"), RareBoxes)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
