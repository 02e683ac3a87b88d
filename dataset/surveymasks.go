package dataset

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

var (
	maskFolder = regexp.MustCompile(`(?i)^(.*?)[-_ ]?(?:masks?|instances|SegmentationObject)$`)
	maskSuffix = regexp.MustCompile(`(?i)[-_.](mask|instances?|seg)$`)
)

// findMasks takes for labels the PNG files in a folder of masks, if each has a picture of its name
// in another folder. It reports whether there are any.
func (s *survey) findMasks() bool {
	var masks, photos []string
	classOf := map[string]string{}
	for _, file := range s.pictures {
		class := ""
		for folder := range strings.SplitSeq(pathFrom(s.root, filepath.Dir(file)), "/") {
			if match := maskFolder.FindStringSubmatch(folder); match != nil {
				if class = match[1]; slices.Contains([]string{"", "instance", "segmentation", "seg", "gt"}, strings.ToLower(class)) || splitOfFolder(class) != "" {
					class = "object"
				}
			}
		}
		if class == "" {
			photos = append(photos, file)
		} else if formats.HasExt(file, ".png") {
			masks, classOf[file] = append(masks, file), class
		}
	}
	if len(masks) == 0 {
		return false
	}
	index, photoOf := newPathIndex(photos), map[string]string{}
	for _, mask := range masks {
		matches, _ := index.match(maskSuffix.ReplaceAllString(stem(mask), ""))
		if len(matches) > 1 {
			matches = slices.DeleteFunc(slices.Clone(matches), func(photo string) bool { return splitBelow(s.root, photo) != splitBelow(s.root, mask) })
		}
		if len(matches) != 1 {
			return false
		}
		photoOf[mask] = matches[0]
	}
	if _, _, err := formats.ReadMask(masks[0]); err != nil {
		return false // photos of people in masks, perhaps
	}
	s.problems = append(s.problems, problem(filepath.Dir(masks[0]), 0, "each value in a mask taken for one object; --rename names the class",
		"these masks name no class, so their objects are called %q", classOf[masks[0]]))
	s.labels, s.format = masks, formats.Format{Name: "masks", Many: true, Read: func(mask string) (*formats.Sheet, error) {
		boxes, size, err := formats.ReadMask(mask)
		photo := cmp.Or(photoOf[mask], mask)
		r := formats.Record{File: mask, Ref: filepath.Base(photo), Dir: filepath.Dir(photo), Width: size.X, Height: size.Y}
		for _, box := range boxes {
			r.Labels = append(r.Labels, formats.Label{Class: classOf[mask], Object: formats.Object{Box: box}})
		}
		return &formats.Sheet{Format: "masks", Partial: true, Records: []formats.Record{r}}, err
	}}
	return true
}
