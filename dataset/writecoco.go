package dataset

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
)

type cocoImage struct {
	ID       ID     `json:"id"`
	FileName string `json:"file_name"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	// LVIS's lists, for a partly checked picture.
	Absent     []ID `json:"neg_category_ids,omitzero"`
	Incomplete []ID `json:"not_exhaustive_category_ids,omitzero"`
}

type cocoCategory struct {
	ID            ID     `json:"id"`
	Name          string `json:"name"`
	Supercategory string `json:"supercategory"`
	Frequency     string `json:"frequency,omitempty"`
}

type cocoAnnotation struct {
	ID           int        `json:"id"`
	Image        ID         `json:"image_id"`
	Category     ID         `json:"category_id"`
	Box          [4]float64 `json:"bbox"`
	Area         float64    `json:"area"`
	Segmentation [0]int     `json:"segmentation"`
	Crowd        int        `json:"iscrowd"`
	Ignore       int        `json:"ignore,omitempty"`
	Truncated    int        `json:"truncated,omitempty"`
	Score        *float64   `json:"score,omitempty"`
}

type cocoResult struct {
	Image    ID         `json:"image_id"`
	Category ID         `json:"category_id"`
	Box      [4]float64 `json:"bbox"`
	Score    float64    `json:"score"`
}

// A jsonList writes a list an element a line, and keeps the first error.
type jsonList[T cocoImage | cocoCategory | cocoAnnotation | cocoResult] struct {
	w     *bufio.Writer
	count int
	err   error
}

func (l *jsonList[T]) add(element T) {
	text, err := json.Marshal(element)
	if l.err = cmp.Or(l.err, err); l.count > 0 {
		fmt.Fprint(l.w, ",")
	}
	l.count++
	fmt.Fprintf(l.w, "\n%s", text) // a failure comes again from Flush
}

// classID returns a class's id, which a set made in code may lack.
func (d *Dataset) classID(c int) ID {
	if len(d.ClassIDs) == len(d.Classes) {
		return d.ClassIDs[c]
	}
	return numberedID(c + 1)
}

func (d *Dataset) itemID(i int) ID { return cmp.Or(d.Items[i].ID, numberedID(i+1)) }

// WriteCOCO writes the set as one COCO annotation file with its own ids, and returns a
// sentence for each thing that the format could not hold.
func (d *Dataset) WriteCOCO(out io.Writer) (losses []string, err error) {
	w := bufio.NewWriter(out)
	categories, images, annotations := jsonList[cocoCategory]{w: w}, jsonList[cocoImage]{w: w}, jsonList[cocoAnnotation]{w: w}
	fmt.Fprint(w, `{"info":{},"licenses":[],"categories":[`)
	for c, name := range d.Classes {
		categories.add(cocoCategory{ID: d.classID(c), Name: name, Frequency: d.Frequency(name)})
	}
	fmt.Fprint(w, "\n],\"images\":[")
	for i := range d.Items {
		if it := &d.Items[i]; !it.Unlabelled {
			absent, incomplete := d.lvisLists(it)
			images.add(cocoImage{d.itemID(i), it.Name, it.Width, it.Height, absent, incomplete})
		}
	}
	fmt.Fprint(w, "\n],\"annotations\":[")
	for i := range d.Items {
		for _, o := range d.Items[i].Objects {
			b := o.Unclipped()
			a := cocoAnnotation{
				ID: annotations.count + 1, Image: d.itemID(i), Category: d.classID(o.Class), Area: cmp.Or(o.Area, tidy(b.Area())),
				Box:   [4]float64{tidy(b.X), tidy(b.Y), tidy(b.W), tidy(b.H)},
				Crowd: oneIf(o.Crowd), Ignore: oneIf(o.Ignore && !o.Crowd), Truncated: oneIf(o.Truncated),
			}
			if o.more != nil {
				a.Score = o.more.score
			}
			annotations.add(a)
		}
	}
	fmt.Fprint(w, "\n]}\n")
	losses = d.pictureLoss("COCO would take an unlabelled picture for background: %s left out", func(it *Item) bool { return it.Unlabelled })
	return append(losses, d.regionLoss()...), cmp.Or(categories.err, images.err, annotations.err, w.Flush())
}

// WriteResults writes found[i], the detections in item i, as COCO's plain list of results with the
// set's own ids and every digit. Detections of a class that the set lacks have no id, and are left out.
func (d *Dataset) WriteResults(out io.Writer, found [][]Detection) error {
	ids := map[string]ID{}
	for c, name := range d.Classes {
		ids[name] = d.classID(c)
	}
	w := bufio.NewWriter(out)
	list := jsonList[cocoResult]{w: w}
	fmt.Fprint(w, "[")
	for i := range found {
		for _, det := range found[i] {
			if id, known := ids[det.Class]; known {
				list.add(cocoResult{d.itemID(i), id, [4]float64{det.Box.X, det.Box.Y, det.Box.W, det.Box.H}, det.Score})
			}
		}
	}
	fmt.Fprint(w, "\n]\n")
	return cmp.Or(list.err, w.Flush())
}
