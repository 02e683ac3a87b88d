package cli

import (
	"bytes"
	"io"
	"math"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/detectjson"
	"github.com/hierdet/hdet/internal/textfile"
)

// A resultWriter writes detections in one format, a picture at a time.
type resultWriter interface {
	add(it *dataset.Item, s scanned) error
	finish() error
}

// lineWriter writes a line of JSON for each picture.
type lineWriter struct {
	w       io.Writer
	numbers map[string]int
}

func (l lineWriter) add(it *dataset.Item, s scanned) error {
	return writeJSON(l.w, pictureLine(it.Path, s, l.numbers))
}

func pictureLine(path string, s scanned, numbers map[string]int) detectjson.Picture {
	return detectjson.Picture{Image: path, Width: s.Width, Height: s.Height, Detections: detectjson.Detections(s.Found, numbers), Doubt: s.Doubt, Error: s.Failure}
}

func (lineWriter) finish() error { return nil }

// cocoResult is an entry of COCO's results list. The names are additions, which
// let the list be joined to another copy of the set.
type cocoResult struct {
	Image    dataset.ID `json:"image_id"`
	Category dataset.ID `json:"category_id"`
	Box      [4]float64 `json:"bbox"`
	Score    float64    `json:"score"`
	FileName string     `json:"file_name"`
	Class    string     `json:"category_name"`
}

// cocoWriter writes COCO's results list with a set's own ids, an entry on each line.
type cocoWriter struct {
	w       io.Writer
	ids     map[string]dataset.ID
	written bool
}

func (a *app) newCOCOWriter(w io.Writer, d *dataset.Dataset, classes []string) *cocoWriter {
	c := &cocoWriter{w: w, ids: map[string]dataset.ID{}}
	for i, name := range d.Classes {
		c.ids[name] = d.ClassIDs[i]
	}
	if unknown := missingFrom(d.Classes, classes); len(unknown) > 0 {
		a.report.warn("the set has no id for " + textfile.Count(len(unknown), "class") + " of the model, left out of the results: " + someOf(unknown))
	}
	return c
}

func (c *cocoWriter) add(it *dataset.Item, s scanned) error {
	var text bytes.Buffer
	for _, d := range s.Found {
		id, known := c.ids[d.Class]
		if !known {
			continue
		}
		if c.written {
			text.WriteString(",\n")
		} else {
			text.WriteString("[\n")
		}
		c.written = true
		if err := writeJSON(&text, cocoResult{it.ID, id, detectjson.Box(d.Box), d.Score, it.Name, d.Class}); err != nil {
			return err
		}
		text.Truncate(text.Len() - len("\n"))
	}
	_, err := text.WriteTo(c.w)
	return err
}

func (c *cocoWriter) finish() error {
	end := "[]\n"
	if c.written {
		end = "\n]\n"
	}
	_, err := io.WriteString(c.w, end)
	return err
}

// labelCollector keeps detections, to be written as a set's labels.
type labelCollector struct {
	set         dataset.Dataset // of the pictures that were read
	found       [][]dataset.Detection
	wholePixels bool // as VOC's readers expect
}

func newLabelCollector(d *dataset.Dataset, wholePixels bool) *labelCollector {
	return &labelCollector{set: *withClasses(d, nil), wholePixels: wholePixels}
}

func (c *labelCollector) add(it *dataset.Item, s scanned) error {
	item, found := *it, plainDetections(s.Found)
	item.Width, item.Height = s.Width, s.Height
	for i, d := range found {
		b := detectjson.Box(d.Box)
		if c.wholePixels {
			x, y := math.Round(b[0]), math.Round(b[1])
			b = [4]float64{x, y, math.Round(b[0]+b[2]) - x, math.Round(b[1]+b[3]) - y}
		}
		found[i].Box = imaging.Box{X: b[0], Y: b[1], W: b[2], H: b[3]}
	}
	c.set.Items, c.found = append(c.set.Items, item), append(c.found, found)
	return nil
}

func (*labelCollector) finish() error { return nil }

func (c *labelCollector) labelled() *dataset.Dataset { return c.set.WithDetections(c.found) }

// plainDetections returns detections without their parts.
func plainDetections(found []detector.Detection) []dataset.Detection {
	list := make([]dataset.Detection, len(found))
	for i, d := range found {
		list[i] = dataset.Detection{Class: d.Class, Score: d.Score, Box: d.Box}
	}
	return list
}

// missingFrom returns those of names that are not in have.
func missingFrom(have, names []string) []string {
	known := make(map[string]bool, len(have))
	for _, name := range have {
		known[name] = true
	}
	var missing []string
	for _, name := range names {
		if !known[name] {
			missing = append(missing, name)
		}
	}
	return missing
}
