package importer

import (
	"errors"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/internal/textfile"
)

// OpenCV's file lists the roots, and then the parts of all components in turn. Its own
// cascade, which works on projected features, is not read.

type openCV struct{ reader }

func fromOpenCV(file *textfile.Element) (*source, error) {
	list := func(name string) []*textfile.Element { return file.Child(name).All("_") }
	roots := list("rootfilters")
	if len(roots) == 0 {
		return nil, errors.New("an OpenCV file, but not a model of its dpm module: it has no RootFilters")
	}
	r := new(openCV)
	r.checkFeatures(r.number(file, "SBin"), r.number(file, "NumFeatures"))
	s := &source{mixture: newMixture(r.number(file, "ScoreThreshold"))}
	s.levels = r.whole(r.number(file, "Interval"), 1, dpm.MaxLevels, "Interval")
	biases, counts := r.numbers(len(roots), file.Child("bias"), "Bias"), r.numbers(len(roots), file.Child("numparts"), "NumParts")
	parts, anchors, costs, priors := list("partfilters"), list("anchor"), list("deformation"), list("locationweight")
	if len(anchors) != len(parts) || len(costs) != len(parts) || len(priors) != len(roots) {
		r.fail("damaged model: its lists of filters, anchors, deformations and location weights differ in length")
	}
	next := 0
	for i := 0; i < len(roots) && r.err == nil; i++ {
		c, byOctave := dpm.Component{Root: r.filter(roots[i])}, r.numbers(3, priors[i], "LocationWeight")
		for octave := range c.Bias {
			c.Bias[octave] = float32(biases[i] + byOctave[min(octave+1, len(byOctave)-1)])
		}
		for n := r.whole(counts[i], 0, len(parts)-next, "NumParts"); n > 0 && r.err == nil; n-- {
			c.Parts = append(c.Parts, r.newPart(r.filter(parts[next]), r.numbers(2, anchors[next], "Anchor"), r.numbers(4, costs[next], "Deformation")))
			next++
		}
		s.mixture.Components = append(s.mixture.Components, c)
	}
	if next != len(parts) {
		r.fail("damaged model: NumParts counts %d of its %d parts", next, len(parts))
	}
	return r.finish(s)
}

func (r *openCV) numbers(n int, e *textfile.Element, what string) []float64 {
	var numbers []float64
	for word := range strings.FieldsSeq(e.Text()) {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil {
			r.fail("damaged model: %.20q in the element at line %d is not a number", word, e.Line)
		}
		numbers = append(numbers, x)
	}
	return r.exactly(n, numbers, what)
}

func (r *openCV) number(of *textfile.Element, name string) float64 {
	return r.numbers(1, of.Child(strings.ToLower(name)), name)[0]
}

// filter reads a matrix that has a row of cells in each row.
func (r *openCV) filter(e *textfile.Element) dpm.Filter {
	f := dpm.Filter{
		Rows: r.whole(r.number(e, "rows"), 1, maxCells, "a filter's height"),
		Cols: r.whole(r.number(e, "cols")/dpm.Channels, 1, maxCells, "a filter's width"),
	}
	for _, w := range r.numbers(f.Rows*f.Cols*dpm.Channels, e.Child("data"), "a filter") {
		f.Weights = append(f.Weights, float32(w))
	}
	return f
}
