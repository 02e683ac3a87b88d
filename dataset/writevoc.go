package dataset

import (
	"encoding/xml"
	"path"
	"slices"
	"strconv"
)

type vocFile struct {
	XMLName  xml.Name    `xml:"annotation"`
	Folder   string      `xml:"folder"`
	Filename string      `xml:"filename"`
	Width    int         `xml:"size>width"`
	Height   int         `xml:"size>height"`
	Depth    int         `xml:"size>depth"`
	Objects  []vocObject `xml:"object"`
}

type vocObject struct {
	Name      string `xml:"name"`
	Pose      string `xml:"pose"`
	Truncated int    `xml:"truncated"`
	Difficult int    `xml:"difficult"`
	XMin      string `xml:"bndbox>xmin"`
	YMin      string `xml:"bndbox>ymin"`
	XMax      string `xml:"bndbox>xmax"`
	YMax      string `xml:"bndbox>ymax"`
}

func oneIf(set bool) int {
	if set {
		return 1
	}
	return 0
}

func encodeVOC(d *Dataset, it *Item, picture string) ([]byte, error) {
	number := func(v float64) string { return strconv.FormatFloat(tidy(v), 'f', -1, 64) }
	f := vocFile{Folder: path.Join("JPEGImages", path.Dir(picture)), Filename: path.Base(picture), Width: it.Width, Height: it.Height, Depth: 3}
	for _, o := range it.Objects {
		b := o.Box
		f.Objects = append(f.Objects, vocObject{
			d.Classes[o.Class], "Unspecified", oneIf(o.Truncated), oneIf(o.Ignore),
			number(b.X + 1), number(b.Y + 1), number(b.X + max(b.W, 1)), number(b.Y + max(b.H, 1)),
		})
	}
	text, err := xml.MarshalIndent(f, "", "\t")
	return append(text, '\n'), err
}

func indexVOC(_ *Dataset, splits map[string][]string) (map[string][]byte, error) {
	lists := map[string][]byte{}
	for split, pictures := range splits {
		name := "ImageSets/Main/" + split + ".txt"
		for _, picture := range pictures {
			lists[name] = append(lists[name], stem(picture)+"\n"...)
		}
	}
	return lists, nil
}

func lossesVOC(d *Dataset) []string {
	return slices.Concat(
		d.boxLoss("VOC has no crowds: %s written as difficult", func(o *Object) bool { return o.Crowd }),
		d.boxLoss("VOC holds no box of one pixel or less across: %s written with equal corners", func(o *Object) bool {
			return o.Box.Area() > 0 && tidy(min(o.Box.W, o.Box.H)) <= 1
		}),
	)
}
