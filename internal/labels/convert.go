package labels

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

// FromDataset returns a set's labels for a folder of photos, whose path is absolute.
// A labelled photo is done, unless the set says that it was checked only for some classes.
func FromDataset(d *dataset.Dataset, photos string) *Labels {
	l, ids := &Labels{}, map[int]bool{}
	for c, name := range d.Classes {
		id, err := strconv.Atoi(string(d.ClassIDs[c]))
		if err == nil {
			ids[id] = true
		}
		l.Classes = append(l.Classes, Class{id, name})
	}
	for c := 0; len(ids) < len(l.Classes) && c < len(l.Classes); c++ {
		l.Classes[c].ID = c + 1
	}
	for i := range d.Items {
		it := &d.Items[i]
		if it.Unlabelled {
			continue
		}
		path, _ := filepath.Abs(it.Path) // photos was made absolute in the same way
		p, orientation := &Photo{Name: relative(photos, path), Width: it.Width, Height: it.Height}, 1
		if it.Stored {
			if header, err := imaging.LoadHeader(path); err == nil {
				p.Width, p.Height, orientation = header.Width, header.Height, header.Orientation
			}
		}
		for _, o := range it.Objects {
			box := BoxOf(upright(o.Box, float64(it.Width), float64(it.Height), orientation))
			p.Marks = append(p.Marks, Mark{Class: d.Classes[o.Class], Box: box, Ignore: o.Ignore && !o.Crowd, Crowd: o.Crowd, Truncated: o.Truncated})
		}
		for c, name := range d.Classes {
			if it.Checked(c) {
				p.Checked = append(p.Checked, name)
			}
		}
		if old := l.Photo(p.Name); old != nil { // listed twice
			p.ID, p.Marks = old.ID, slices.Concat(old.Marks, minus(p.Marks, old.Marks))
		}
		l.Put(p)
	}
	return l.withoutBlanks()
}

// upright takes a box in a picture as it is stored, of some size, to where an EXIF orientation shows it.
func upright(b imaging.Box, width, height float64, orientation int) imaging.Box {
	if slices.Contains([]int{2, 3, 7, 8}, orientation) {
		b.X = width - b.X - b.W
	}
	if slices.Contains([]int{3, 4, 6, 7}, orientation) {
		b.Y = height - b.Y - b.H
	}
	if orientation >= 5 {
		return imaging.Box{X: b.Y, Y: b.X, W: b.H, H: b.W}
	}
	return b
}

// Dataset returns the photos that are in the folder and done, and if unfinished is set, also those that have a box.
// It takes each to be checked for all classes, as the formats of other tools must.
func (l *Labels) Dataset(photos string, unfinished bool) *dataset.Dataset {
	d := &dataset.Dataset{Name: filepath.Base(photos), Classes: l.Names()}
	for _, c := range l.Classes {
		d.ClassIDs = append(d.ClassIDs, dataset.ID(strconv.Itoa(c.ID)))
	}
	for _, p := range l.Photos {
		it := dataset.Item{Path: p.Path(photos), Name: p.Name, ID: dataset.ID(strconv.Itoa(p.ID)), Width: p.Width, Height: p.Height}
		for _, m := range p.Marks {
			if !m.Rejected {
				it.Objects = append(it.Objects, dataset.Object{Class: slices.Index(d.Classes, m.Class), Box: m.Box.Plain(), Ignore: m.Ignore || m.Crowd, Crowd: m.Crowd, Truncated: m.Truncated})
			}
		}
		if _, err := os.Stat(it.Path); err == nil && filepath.IsLocal(p.Name) && (l.Done(p) || unfinished && len(it.Objects) > 0) {
			d.Items = append(d.Items, it)
		}
	}
	return d
}
