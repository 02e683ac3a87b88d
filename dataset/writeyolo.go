package dataset

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

func fitsYOLO(o *Object) bool { return !o.Crowd && o.Box.Area() > 0 }

// takesYOLO leaves out unlabelled pictures, which Ultralytics would train on as background.
func takesYOLO(it *Item) bool { return !it.Unlabelled && it.Width*it.Height > 0 }

// yoloExtension returns one under which Ultralytics sees a picture.
func yoloExtension(own string) string {
	switch strings.ToLower(own) {
	case ".jpe", ".jfif":
		return ".jpg"
	case ".gif", ".ppm", ".pgm", ".jp2":
		return ".png"
	}
	return own
}

func yoloEncoder(numbers []int) func(*Dataset, *Item, string) ([]byte, error) {
	return func(_ *Dataset, it *Item, _ string) (text []byte, _ error) {
		for _, o := range it.Objects {
			if fitsYOLO(&o) {
				b := o.Box.Scale(1/float64(it.Width), 1/float64(it.Height))
				x, y := b.Centre()
				text = fmt.Appendf(text, "%d %.8f %.8f %.8f %.8f\n", numbers[o.Class], x, y, b.W, b.H)
			}
		}
		return text, nil
	}
}

type dataYAML struct {
	Train string `yaml:"train"`
	Val   string `yaml:"val"`
	Test  string `yaml:"test,omitempty"`
	// Names are quoted, since Python's YAML 1.1 gives a meaning to words such as = and <<.
	Names map[int]*yaml.Node `yaml:"names"`
}

// namesByNumber lists the classes. YOLO's readers allow no gaps, so an unused number is its own name.
func (d *Dataset) namesByNumber() (names []string, err error) {
	for c, n := range d.ClassNumbers() {
		if n >= formats.MaxClasses {
			return nil, fmt.Errorf("the class %q has the number %d: %w", d.Classes[c], n, formats.ErrTooManyClasses)
		}
		for len(names) <= n {
			names = append(names, strconv.Itoa(len(names)))
		}
		names[n] = d.Classes[c]
	}
	return names, nil
}

// indexYOLO writes data.yaml for Ultralytics and CVAT, and classes.txt for labelImg.
func indexYOLO(d *Dataset, splits map[string][]string) (map[string][]byte, error) {
	names, err := d.namesByNumber()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"labels/classes.txt": []byte(strings.Join(names, "\n") + "\n")}
	lists := map[string]string{}
	for split, pictures := range splits {
		lists[split] = split + ".txt"
		for _, picture := range pictures {
			files[lists[split]] = append(files[lists[split]], "./images/"+picture+"\n"...)
		}
	}
	// Ultralytics demands both train and val.
	config := dataYAML{Train: cmp.Or(lists["train"], lists["trainval"], "images"), Test: lists["test"], Names: map[int]*yaml.Node{}}
	config.Val = cmp.Or(lists["val"], config.Test, config.Train)
	for i, name := range names {
		config.Names[i] = &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: name}
	}
	files["data.yaml"], err = yaml.Marshal(config)
	return files, err
}

func lossesYOLO(d *Dataset) []string {
	return slices.Concat(
		d.boxLoss("YOLO has no mark for difficult or ignored: %s written as ordinary", func(o *Object) bool { return o.Ignore && fitsYOLO(o) }),
		d.boxLoss("YOLO has no crowds, and no boxes without area: %s left out", func(o *Object) bool { return !fitsYOLO(o) }),
		d.pictureLoss("YOLO would take an unlabelled picture for background: %s left out", func(it *Item) bool { return it.Unlabelled && it.Width*it.Height > 0 }),
		d.pictureLoss("YOLO's trainers pass over GIF, PPM and JPEG 2000 files: %s named, and copied, as PNG", func(it *Item) bool {
			ext := filepath.Ext(it.Path)
			return takesYOLO(it) && ext != ".png" && yoloExtension(ext) == ".png"
		}),
		d.pictureLoss("YOLO needs each picture's size: %s left out", func(it *Item) bool { return it.Width*it.Height == 0 }),
		d.pictureLoss("YOLO cannot say that boxes refer to a picture as stored: read %s with --frame stored", func(it *Item) bool { return it.Stored }),
	)
}
