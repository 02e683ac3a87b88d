package formats

import (
	"slices"
)

// join gives each annotation to its image.
func (r *COCOReader) join() error {
	counts := make([]int, len(r.ImageIDs.IDs))
	for _, block := range r.Entries {
		for i := range block {
			counts[block[i].Image]++
		}
	}
	records := make([]*Record, len(counts))
	for n, at := range r.Images {
		records[n] = &r.Sheet.Records[at]
		records[n].Labels = make([]Label, 0, counts[n])
	}
	used, stuff := map[string]int32{}, 0
	for b, block := range r.Entries {
		for _, e := range block {
			class, known := r.Classes[e.Category]
			if !known {
				return Flaw(r.file, int(e.Line), `an annotation has the category_id %s, which "categories" does not list`, r.CategoryIDs.IDs[e.Category])
			}
			used[class] = e.Category
			if records[e.Image] == nil {
				r.Sheet.note(r.file, int(e.Line), "annotation without an image dropped", `an annotation has the image_id %s, which "images" does not list`, r.ImageIDs.IDs[e.Image])
				continue
			}
			if r.panoptic && r.stuff[e.Category] {
				stuff++
				continue
			}
			if e.HasScore {
				r.Sheet.Scored++
			}
			records[e.Image].Labels = append(records[e.Image].Labels, Label{Class: class, Line: int(e.Line), Object: Object{
				Box: e.Box, Area: max(e.area, 0), Crowd: e.crowd, Ignore: e.ignore, Truncated: e.truncated,
			}})
		}
		r.Entries[b] = nil
	}
	if stuff > 0 {
		r.Sheet.note(r.file, 0, shapeDropped, `%d of the panoptic segments are of classes whose "isthing" is 0`, stuff)
	}
	// Roboflow's empty parent category can have the name of a real one, whose id must win.
	for i, c := range r.Sheet.Categories {
		if n, ok := used[c.Name]; ok && r.CategoryIDs.IDs[n].Key() != c.ID.Key() {
			r.Sheet.Categories[i].ID = r.CategoryIDs.IDs[n]
		}
	}
	for at, lists := range r.checks {
		r.noteChecked(&r.Sheet.Records[at], lists)
	}
	r.Sheet.noteCorners(r.file)
	r.noteRepeats()
	return nil
}

// lvisLists are the categories that an image is known to lack, and those of which it has more than are boxed.
type lvisLists struct{ absent, incomplete []ID }

func (r *COCOReader) noteChecked(record *Record, lists *lvisLists) {
	name := func(id ID) string { return r.Classes[r.CategoryIDs.number([]byte(id))] }
	record.Partly = true
	for _, id := range lists.absent {
		record.Checked = append(record.Checked, name(id))
	}
	for _, l := range record.Labels {
		record.Checked = append(record.Checked, l.Class)
	}
	for _, id := range lists.incomplete {
		incomplete := name(id)
		record.Checked = slices.DeleteFunc(record.Checked, func(class string) bool { return class == incomplete })
	}
}

// noteRepeats finds pictures that have several ids. Label Studio gives one to each annotator's work, newest first.
func (r *COCOReader) noteRepeats() {
	seen := make(map[string]bool, len(r.Sheet.Records))
	r.Sheet.Records = slices.DeleteFunc(r.Sheet.Records, func(record Record) bool {
		repeated := seen[record.Ref]
		if seen[record.Ref] = true; repeated && r.Sheet.Uploads {
			r.Sheet.note(r.file, record.Line, "the newest annotation used", "%s is labelled more than once", record.Ref)
		} else if repeated {
			r.Sheet.note(r.file, record.Line, "read once for each id", "%s is listed more than once, under different ids", record.Ref)
		}
		return repeated && r.Sheet.Uploads
	})
}
