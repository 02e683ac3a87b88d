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
// classes; both slices may be nil. Intervals and gains are written where [Resampling.Annotate] gave them.
func (r *Result) WriteTable(w io.Writer, classes []string, counts []int) error {
	trained := countsByName(classes, counts)
	var out strings.Builder
	// The name comes last, so that names of any length and script leave the columns straight.
	row := func(ap, interval, gain, recall, boxes, train, name string) {
		fmt.Fprintf(&out, "%10s", ap)
		if r.Interval != nil {
			fmt.Fprintf(&out, "  %14s", interval)
		}
		if r.Gain != nil {
			fmt.Fprintf(&out, "  %25s", gain)
		}
		fmt.Fprintf(&out, "  %6s  %6s", recall, boxes)
		if len(trained) > 0 {
			fmt.Fprintf(&out, "  %10s", train)
		}
		fmt.Fprintf(&out, "  %s\n", name)
	}
	figure := func(v float64) string { return strconv.FormatFloat(v, 'f', 3, 64) }
	row("AP "+string(r.Protocol), "95% interval", "gain (95% interval)", "recall", "boxes", "trained on", "class")
	for _, c := range r.Classes {
		row(figure(c.AP), c.Interval.String(), c.Gain.text(), figure(c.Recall), strconv.Itoa(c.Boxes), strconv.Itoa(trained[c.Name]), textfile.Printable(c.Name))
	}
	fmt.Fprintf(&out, "\nmean AP (%s): %.3f over %s in %s\n",
		r.Label(), r.MAP, textfile.Count(len(r.Classes), "class"), textfile.Count(r.Images, "image"))
	if r.Interval != nil {
		fmt.Fprintf(&out, "  its 95%% interval over images: %s\n", r.Interval)
	}
	if rare := r.Rare(classes, counts); len(trained) > 0 && len(rare) > 0 {
		fmt.Fprintf(&out, "rare AP (%s): %.3f over %s with %d or fewer training boxes\n",
			r.Label(), r.Mean(rare), textfile.Count(len(rare), "class"), RareBoxes)
	}
	names, width := r.StatNames(), 0
	for _, name := range names {
		width = max(width, len(name))
	}
	for i, v := range r.Stats {
		text := figure(v)
		if v < 0 {
			text = "none"
		}
		gap := "    "
		if i%3 == 2 || i == len(r.Stats)-1 {
			gap = "\n"
		}
		fmt.Fprintf(&out, "%s %-*s %5s%s", r.Protocol, width, names[i], text, gap)
	}
	_, err := io.WriteString(w, out.String())
	return err
}
