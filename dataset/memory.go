package dataset

import (
	"maps"
	"slices"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/mocap"
)

// Unlabelled is the class of an example that has none.
const Unlabelled = -1

// held is an item in memory. One field is set.
type held struct {
	picture *imaging.Image
	vector  []float32
	clip    *mocap.Clip
}

// PictureExample returns a picture in memory as an item, which has a name and no path. It keeps m.
func PictureExample(name string, m *imaging.Image) Example {
	return Example{Name: name, Class: Unlabelled, held: &held{picture: m}}
}

// VectorExample is [PictureExample] for some numbers.
func VectorExample(name string, vector []float32) Example {
	return Example{Name: name, Class: Unlabelled, held: &held{vector: vector}}
}

// ClipExample is [PictureExample] for a motion clip.
func ClipExample(name string, c *mocap.Clip) Example {
	return Example{Name: name, Class: Unlabelled, held: &held{clip: c}}
}

// NewExamples makes a set of each class's items. Those of the class "" are unlabelled.
func NewExamples(byClass map[string][]Example) *Examples {
	const name = "the items in memory"
	s := &Examples{Name: name, Path: name, Format: "memory"}
	for _, class := range slices.SortedFunc(maps.Keys(byClass), compareClasses) {
		number := Unlabelled
		if class != "" && len(byClass[class]) > 0 {
			number, s.Classes, s.Groups = len(s.Classes), append(s.Classes, class), append(s.Groups, "")
		}
		for _, item := range byClass[class] {
			item.Class = number
			s.Items = append(s.Items, item)
		}
	}
	return s
}
