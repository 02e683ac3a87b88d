package dataset

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func fitsYOLO(o *Object) bool { return !o.Crowd && o.Box.Area() > 0 }

func encodeYOLO(_ *Dataset, it *Item, _ string) (text []byte, _ error) {
	for _, o := range it.Objects {
		if fitsYOLO(&o) {
			b := o.Box.Scale(1/float64(it.Width), 1/float64(it.Height))
			x, y := b.Centre()
			text = fmt.Appendf(text, "%d %.8f %.8f %.8f %.8f\n", o.Class, x, y, b.W, b.H)
		}
	}
	return text, nil
}

type dataYAML struct {
	Train string         `yaml:"train"`
	Val   string         `yaml:"val"`
	Test  string         `yaml:"test,omitempty"`
	Names map[int]string `yaml:"names"`
}

// indexYOLO writes data.yaml for Ultralytics and CVAT, and classes.txt for labelImg.
func indexYOLO(d *Dataset, splits map[string][]string) (map[string][]byte, error) {
	files := map[string][]byte{"labels/classes.txt": []byte(strings.Join(d.Classes, "\n") + "\n")}
	lists := map[string]string{}
	for split, pictures := range splits {
		lists[split] = split + ".txt"
		for _, picture := range pictures {
			files[lists[split]] = append(files[lists[split]], "./images/"+picture+"\n"...)
		}
	}
	// Ultralytics demands both train and val.
	config := dataYAML{Train: cmp.Or(lists["train"], lists["trainval"], "images"), Test: lists["test"], Names: map[int]string{}}
	config.Val = cmp.Or(lists["val"], config.Test, config.Train)
	for i, name := range d.Classes {
		config.Names[i] = name
	}
	var err error
	files["data.yaml"], err = yaml.Marshal(config)
	return files, err
}

func lossesYOLO(d *Dataset) []string {
	return slices.Concat(
		d.boxLoss("YOLO has no mark for difficult or ignored: %s written as ordinary", func(o *Object) bool { return o.Ignore && fitsYOLO(o) }),
		d.boxLoss("YOLO has no crowds, and no boxes without area: %s left out", func(o *Object) bool { return !fitsYOLO(o) }),
		d.pictureLoss("YOLO needs each picture's size: %s left out", func(it *Item) bool { return it.Width*it.Height == 0 }),
		d.pictureLoss("YOLO cannot say that boxes refer to a picture as stored: read %s with --frame stored", func(it *Item) bool { return it.Stored }),
	)
}
