package pictures

import (
	"cmp"
	"context"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/items"
	"github.com/hierdet/hdet/internal/parallel"
)

const cropsInRow, cropSide, markedSide = 12, 88, 200

// A Crop is a box of a picture, or all of it if the box is zero.
type Crop struct {
	load func() (*imaging.Image, error)
	box  imaging.Box
	// mark, unless zero, is drawn on the whole picture.
	mark imaging.Box
}

func (c Crop) draw(m *imaging.Image) (*imaging.Image, error) {
	if c.mark == (imaging.Box{}) {
		return m.Crop(cmp.Or(c.box, m.Bounds()), cropSide), nil
	}
	small := m.Crop(m.Bounds(), markedSide)
	scale := float64(markedSide) / float64(max(m.Width, m.Height))
	return small.Draw([]imaging.Mark{{Box: c.mark.Scale(scale, scale), Colour: imaging.Colour(0)}})
}

// evenly returns a row's worth of a list, its two ends included.
func evenly[T int | Crop](all []T) []T {
	if len(all) <= cropsInRow {
		return all
	}
	row := make([]T, cropsInRow)
	for i := range row {
		row[i] = all[i*(len(all)-1)/(cropsInRow-1)]
	}
	return row
}

// BoxCrops returns crops of each class from its largest box to its smallest, where wrong labels tend to be.
func BoxCrops(d *dataset.Dataset) map[string][]Crop {
	rows := map[string][]Crop{}
	for i := range d.Items {
		for _, o := range d.Items[i].Objects {
			if name := d.Classes[o.Class]; o.Box.Area() > 0 {
				rows[name] = append(rows[name], Crop{load: d.Items[i].Load, box: o.Box})
			}
		}
	}
	for name, all := range rows {
		slices.SortStableFunc(all, func(a, b Crop) int { return cmp.Compare(b.box.Area(), a.box.Area()) })
		rows[name] = evenly(all)
	}
	return rows
}

// ExampleCrops returns pictures from all through each class.
func ExampleCrops(e *dataset.Examples) map[string][]Crop {
	rows := map[string][]Crop{}
	for c, members := range e.ByClass() {
		for _, i := range evenly(members) {
			if e.Items[i].IsPicture() {
				rows[e.Classes[c]] = append(rows[e.Classes[c]], Crop{load: e.Items[i].Load})
			}
		}
	}
	return rows
}

// ContactSheet is titled rows of small pictures.
type ContactSheet struct {
	sheet      *sheet
	jobs       int
	unreadable func(error)
}

// NewContactSheet starts a sheet. unreadable hears of each picture that is left out, from any of the jobs.
func NewContactSheet(jobs int, unreadable func(error)) (*ContactSheet, error) {
	s, err := newSheet()
	return &ContactSheet{s, jobs, unreadable}, err
}

// AddCrops adds a title, and below it the crops whose pictures can be read.
func (c *ContactSheet) AddCrops(ctx context.Context, title string, crops []Crop) error {
	cut := make([]*imaging.Image, len(crops))
	err := parallel.For(ctx, c.jobs, len(crops), func(_, i int) error {
		m, err := crops[i].load()
		if err != nil {
			c.unreadable(err)
			return nil
		}
		cut[i], err = crops[i].draw(m)
		return err
	})
	c.sheet.text(title)
	for _, m := range cut {
		if m != nil {
			c.sheet.picture(m)
		}
	}
	c.sheet.newRow()
	return err
}

// AddItems adds a title and at most a few rows of items. Plain vectors are shown by their paths.
// If there are boxes, each item is drawn with its own, and larger.
func (c *ContactSheet) AddItems(ctx context.Context, title string, paths []string, boxes ...imaging.Box) error {
	const most = 4 * cropsInRow
	list, _, err := dataset.FindExamples(ctx, paths[:min(len(paths), most)]...)
	if err != nil {
		return err
	}
	crops := make([]Crop, len(list))
	for i := range list {
		if crops[i].load = items.Picture(&list[i]); crops[i].load == nil {
			c.sheet.text(title)
			c.sheet.text(paths[:len(list)]...)
			return nil
		}
		if i < len(boxes) {
			crops[i].mark = boxes[i]
		}
	}
	return c.AddCrops(ctx, title, crops)
}

// Save writes the sheet.
func (c *ContactSheet) Save(path string) error { return c.sheet.save(path) }
