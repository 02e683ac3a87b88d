package cli

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/textfile"
)

// dataSummary is the JSON of `hdet data check`. Its counts of boxes include ignored ones.
type dataSummary struct {
	Path         string            `json:"path"`
	Format       string            `json:"format"`
	Split        string            `json:"split"`
	Splits       []string          `json:"splits"`
	Images       int               `json:"images"`
	Background   int               `json:"background"`
	Unlabelled   int               `json:"unlabelled"`
	Boxes        int               `json:"boxes"`
	Ignored      int               `json:"ignored"`
	Classes      map[string]int    `json:"classes"`
	EmptyClasses []string          `json:"empty_classes"`
	BoxSizes     *spread           `json:"box_sizes"`
	Problems     []dataset.Problem `json:"problems"`
	Copies       []copyPair        `json:"copies,omitempty"`

	ofExamples bool // the set has one label an item, and Classes counts items
}

// spread describes a list of numbers.
type spread struct {
	Least  float64 `json:"min"`
	Low    float64 `json:"p10"`
	Median float64 `json:"median"`
	High   float64 `json:"p90"`
	Most   float64 `json:"max"`
}

func spreadOf[T int | float64](values []T) *spread {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	at := func(share float64) float64 { return float64(values[int(math.Round(share*float64(len(values)-1)))]) }
	return &spread{at(0), at(0.1), at(0.5), at(0.9), at(1)}
}

func newDataSummary(path, format, split string, splits []string, problems []dataset.Problem) *dataSummary {
	return &dataSummary{
		Path: path, Format: format, Split: split, Splits: append([]string{}, splits...),
		Classes: map[string]int{}, EmptyClasses: []string{}, Problems: append([]dataset.Problem{}, problems...),
	}
}

func countData(d *dataset.Dataset) *dataSummary {
	s := newDataSummary(d.Path, d.Format, d.Split, d.Splits, d.Problems)
	counts := make([]int, len(d.Classes))
	for i := range d.Items {
		it := &d.Items[i]
		if s.Images++; it.Unlabelled {
			s.Unlabelled++
		} else if len(it.Objects) == 0 {
			s.Background++
		}
		s.Boxes += len(it.Objects)
		for _, o := range it.Objects {
			if counts[o.Class]++; o.Ignore {
				s.Ignored++
			}
		}
	}
	sizes := make([]float64, 0, s.Boxes)
	for i := range d.Items {
		for _, o := range d.Items[i].Objects {
			if !o.Ignore {
				sizes = append(sizes, math.Sqrt(o.Box.Area()))
			}
		}
	}
	s.BoxSizes = spreadOf(sizes)
	for c, name := range d.Classes {
		if counts[c] > 0 {
			s.Classes[name] = counts[c]
		} else {
			s.EmptyClasses = append(s.EmptyClasses, name)
		}
	}
	return s
}

func (s *dataSummary) headline() string {
	part := "whole"
	if s.Split != "" {
		part = s.Split + " split"
	}
	content := textfile.Count(s.Images, "image") + ", " + textfile.Count(s.Boxes, "box")
	if s.ofExamples {
		content = textfile.Count(s.Images, "item")
	}
	if s.Ignored > 0 {
		content += fmt.Sprintf(" (%d ignored)", s.Ignored)
	}
	return fmt.Sprintf("%s (%s, %s): %s of %s", s.Path, s.Format, part, content, textfile.Count(len(s.Classes), "class"))
}

// unit is what Classes counts.
func (s *dataSummary) unit() string {
	if s.ofExamples {
		return "items"
	}
	return "boxes"
}

// details returns the lines that follow the headline.
func (s *dataSummary) details() (lines []string) {
	counts := slices.Collect(maps.Values(s.Classes))
	if tail := spreadOf(counts); tail != nil {
		rare, _ := slices.BinarySearch(counts, eval.RareBoxes+1)
		lines = append(lines, fmt.Sprintf("  %s a class: %.0f to %.0f, median %.0f; %s with %d or fewer",
			s.unit(), tail.Least, tail.Most, tail.Median, textfile.Count(rare, "class"), eval.RareBoxes))
	}
	if z := s.BoxSizes; z != nil {
		lines = append(lines, fmt.Sprintf("  box sizes (square root of the area): %.0f to %.0f pixels, median %.0f; four in five from %.0f to %.0f", z.Least, z.Most, z.Median, z.Low, z.High))
	}
	if s.Background+s.Unlabelled > 0 {
		lines = append(lines, fmt.Sprintf("  images without boxes: %d background, %d unlabelled", s.Background, s.Unlabelled))
	}
	if len(s.EmptyClasses) > 0 {
		lines = append(lines, "  classes without boxes, neither trained nor averaged: "+someOf(s.EmptyClasses))
	}
	return lines
}
