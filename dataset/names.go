package dataset

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/hierdet/hdet/dataset/internal/formats"
)

// readNames reads a data.yaml or a list of classes that must name some.
func readNames(file string) (*formats.YOLOConfig, error) {
	c, err := formats.ReadYOLOConfig(file)
	if err == nil && len(c.Names) == 0 {
		err = fmt.Errorf(`%s names no classes; write one on each line, or give a data.yaml with "names"`, file)
	}
	return c, err
}

// numbersOf returns the first number of each name.
func numbersOf(names map[int]string) map[string]int {
	numbers := map[string]int{}
	for _, n := range slices.Backward(slices.Sorted(maps.Keys(names))) {
		numbers[names[n]] = n
	}
	return numbers
}

// NumberAs orders and numbers the classes as a data.yaml or a list of names does, and
// adds those that d lacks. Ids are the numbers plus 1. It returns the classes that the file lacks, which come last.
func (d *Dataset) NumberAs(file string) (unlisted []string, err error) {
	c, err := readNames(file)
	if err != nil {
		return nil, err
	}
	old := d.Classes
	d.numbers = numbersOf(c.Names)
	d.Classes, d.ClassIDs = slices.SortedFunc(maps.Keys(d.numbers), func(a, b string) int { return d.numbers[a] - d.numbers[b] }), nil
	unlisted, d.ClassIDs = d.addClasses(old), nil
	for _, n := range d.ClassNumbers() {
		d.ClassIDs = append(d.ClassIDs, numberedID(n+1))
	}
	to := positions(old, d.classPositions())
	for i := range d.Items {
		d.Items[i] = d.Items[i].renumbered(to)
	}
	return unlisted, nil
}

// ClassNumbers returns the number of each class in YOLO's files: the one that it had in
// the set's own, or that [Dataset.NumberAs] gave it. The others count on from there, or from 0.
func (d *Dataset) ClassNumbers() []int {
	numbers, next := make([]int, len(d.Classes)), 0
	for _, n := range d.numbers {
		next = max(next, n+1)
	}
	for c, name := range d.Classes {
		n, known := d.numbers[name]
		if !known {
			n, next = next, next+1
		}
		numbers[c] = n
	}
	return numbers
}

// keepNumbers notes the numbers that a YOLO set gives its classes. Renaming gives new ones.
func (b *builder) keepNumbers() {
	d, numbers := b.set, b.survey.numbers
	if d.Format == "yolo" && numbers == nil {
		numbers = map[string]int{}
		for i := range b.records {
			for _, l := range b.records[i].Labels {
				numbers[l.Class], _ = strconv.Atoi(l.Class) // the reader made it of a number
			}
		}
	}
	if d.formerNumbers = numbers; len(b.opts.Rename) == 0 {
		d.numbers = numbers
	}
}
