package items

import (
	"fmt"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
)

// Part returns the item that is a clip from one percentage of its length up to another.
func Part(item dataset.Example, from, to int) dataset.Example {
	item.Name += fmt.Sprintf("#%d-%d%%", from, to)
	return item
}

// Labelled returns the rows that have a class and their labels, which count from 0 with
// none missing. classes gives each label's class in the set.
func Labelled(list []dataset.Example, starts []int) (rows, labels, classes []int) {
	for i, item := range list {
		for row := starts[i]; row < starts[i+1] && item.Class != dataset.Unlabelled; row++ {
			rows, labels = append(rows, row), append(labels, item.Class)
		}
	}
	return rows, labels, Renumber(labels)
}

// Renumber makes labels count from 0 with none missing, and returns what each one was.
func Renumber(labels []int) []int {
	were := slices.Compact(slices.Sorted(slices.Values(labels)))
	for i, label := range labels {
		labels[i], _ = slices.BinarySearch(were, label)
	}
	return were
}

// Names returns the names at some positions.
func Names(names []string, at []int) []string {
	picked := make([]string, len(at))
	for i, c := range at {
		picked[i] = names[c]
	}
	return picked
}

// Picture returns what draws an item, or nil for a plain vector.
func Picture(item *dataset.Example) func() (*imaging.Image, error) {
	if item.IsPicture() {
		return item.Load
	}
	if item.IsClip() {
		return func() (*imaging.Image, error) { return drawClip(item) }
	}
	return nil
}
