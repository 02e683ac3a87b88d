package importer

import (
	"errors"
	"slices"

	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/internal/matfile"
)

// A voc-release5 model is a grammar. In a mixture of stars, each rule of the start
// symbol is a structural one that lists a root and its parts. Each of these is a
// deformation rule over one filter, so stiff for the root that it cannot move.
// Rules and filters name their numbers by the label of a block.

const (
	// rigidCost is the least quadratic cost that pins a root.
	rigidCost = 100
	// maxUses bounds how often a block is read, so that memory grows with the file.
	maxUses = 16
)

type release5 struct {
	reader
	model *matfile.Value
	// offsetUnit is the feature that an offset weighs.
	offsetUnit float64
	uses       map[int]int
}

func fromRelease5(variables *matfile.Value) (*source, error) {
	model := variables.Field("model")
	switch {
	case model.Kind() != matfile.Struct:
		return nil, errors.New("it has no struct named model, as a voc-release5 file does")
	case model.Field("blocks").Len() == 0 || model.Field("rules").Kind() != matfile.Cell || model.Field("features") == nil:
		return nil, errors.New("the model is not in the layout of voc-release5; earlier releases are not supported")
	}
	r, features := &release5{model: model, uses: map[int]int{}}, model.Field("features")
	r.checkFeatures(r.number(model, "sbin"), r.number(features, "dim"))
	r.offsetUnit = r.number(features, "bias")
	s := &source{mixture: newMixture(r.number(model, "thresh"))}
	s.name, _ = model.Field("class").Text()
	s.levels = r.whole(r.number(model, "interval"), 1, dpm.MaxLevels, "interval")
	if extra, _ := features.Field("extra_octave").Float(); extra != 0 {
		s.mixture.Pitch /= 2
	}
	rules, usage := model.Field("rules").At(r.index(r.number(model, "start"), "symbols")), model.Field("stats").Field("filter_usage").Floats()
	positives := 0.0
	for i := 0; i < rules.Len() && r.err == nil; i++ {
		c, root := r.component(rules.At(i))
		if regression := model.Field("bboxpred").At(i); regression.Len() > 0 {
			for _, edge := range []string{"x1", "y1", "x2", "y2"} {
				c.Regression = append(c.Regression, regression.Field(edge).Floats())
			}
		}
		if s.mixture.Components = append(s.mixture.Components, c); root < len(usage) {
			positives += usage[root]
		}
	}
	if positives > 0 && positives < 1e9 {
		s.boxes = int(positives+1) / 2 // each was also used mirrored
	}
	return r.finish(s)
}

func (r *release5) numbers(n int, of *matfile.Value, field string) []float64 {
	return r.exactly(n, of.Field(field).Floats(), field)
}

func (r *release5) number(of *matfile.Value, field string) float64 { return r.numbers(1, of, field)[0] }

// index turns a reference into one of the model's lists, counted from 1, into an index.
func (r *release5) index(reference float64, list string) int {
	return r.whole(reference, 1, r.model.Field(list).Len(), "a reference to "+list) - 1
}

// block returns the numbers that a struct names by its blocklabel.
func (r *release5) block(of *matfile.Value) []float64 {
	return r.model.Field("blocks").At(r.index(r.number(of, "blocklabel"), "blocks")).Field("w").Floats()
}

func (r *release5) refuse(why string) {
	r.fail("only mixtures of star models can be imported, and in this grammar %s", why)
}

func isType(v *matfile.Value, letter string) bool {
	text, _ := v.Field("type").Text()
	return text == letter
}

// addBias adds a rule's offset, and its terms for each octave of the pyramid. The rule
// applies so many octaves above the finest when the root is in its first.
func (r *release5) addBias(c *dpm.Component, rule *matfile.Value, octave int) {
	offset := r.exactly(1, r.block(rule.Field("offset")), "an offset")[0]
	byOctave := r.exactly(3, r.block(rule.Field("loc")), "a scale prior")
	for i := range c.Bias {
		c.Bias[i] += float32(offset*r.offsetUnit + byOctave[min(octave+i, len(byOctave)-1)])
	}
}

// component reads a rule of the start symbol, and also returns the index of its root filter.
func (r *release5) component(rule *matfile.Value) (c dpm.Component, root int) {
	symbols := rule.Field("rhs").Floats()
	if !isType(rule, "S") || len(symbols) == 0 {
		r.refuse("the start symbol has a rule that is not a list of parts")
	}
	r.addBias(&c, rule, 1)
	for i := 0; i < len(symbols) && r.err == nil; i++ {
		anchor := r.exactly(3, rule.Field("anchor").At(i).Floats(), "an anchor")
		if i == 0 {
			var costs []float64
			root, costs = r.terminal(&c, symbols[i], 1)
			if costs != nil && min(costs[0], costs[2]) < rigidCost || !slices.Equal(anchor, []float64{0, 0, 0}) {
				r.refuse("a root can move")
			}
			c.Root = r.filter(root)
			continue
		}
		filter, costs := r.terminal(&c, symbols[i], 0)
		if costs == nil || anchor[2] != 1 {
			r.refuse("a part is fixed, or not at twice its root's resolution")
			break
		}
		c.Parts = append(c.Parts, r.newPart(r.filter(filter), anchor, costs))
	}
	moved := slices.ContainsFunc(rule.Field("shiftwindow").Floats(), func(x float64) bool { return x != 0 })
	if moved || !slices.Equal(rule.Field("detwindow").Floats(), []float64{float64(c.Root.Rows), float64(c.Root.Cols)}) {
		r.refuse("a detection's window is not its root's")
	}
	return c, root
}

// terminal follows a symbol to its filter. If a deformation rule lies between, it adds
// that rule's bias to c and returns its costs.
func (r *release5) terminal(c *dpm.Component, reference float64, octave int) (filter int, costs []float64) {
	symbols := r.model.Field("symbols")
	symbol := r.index(reference, "symbols")
	if !isType(symbols.At(symbol), "T") {
		rules := r.model.Field("rules").At(symbol)
		if rules.Len() != 1 || !isType(rules, "D") {
			r.refuse("a part is made of parts, or has alternatives")
		}
		r.addBias(c, rules, octave)
		costs = r.exactly(4, r.block(rules.Field("def")), "a deformation")
		if flip, _ := rules.Field("def").Field("flip").Float(); flip != 0 {
			costs[1] = -costs[1]
		}
		if symbol = r.index(r.number(rules, "rhs"), "symbols"); !isType(symbols.At(symbol), "T") {
			r.refuse("a part is made of parts, or has alternatives")
		}
	}
	return r.index(r.number(symbols.At(symbol), "filter"), "filters"), costs
}

// filter reads weights whose rows run fastest, and whose channels slowest.
func (r *release5) filter(index int) dpm.Filter {
	v := r.model.Field("filters").At(index)
	size, label := r.numbers(2, v, "size"), r.index(r.number(v, "blocklabel"), "blocks")
	f := dpm.Filter{Rows: r.whole(size[0], 1, maxCells, "a filter's size"), Cols: r.whole(size[1], 1, maxCells, "a filter's size")}
	if r.uses[label]++; r.uses[label] > maxUses {
		r.refuse("many parts share one filter")
	}
	weights := r.exactly(f.Rows*f.Cols*dpm.Channels, r.block(v), "a filter")
	f.Weights = make([]float32, len(weights))
	for i, w := range weights {
		y, x, channel := i%f.Rows, i/f.Rows%f.Cols, i/(f.Rows*f.Cols)
		f.Weights[(y*f.Cols+x)*dpm.Channels+channel] = float32(w)
	}
	if flip, _ := v.Field("flip").Float(); flip != 0 {
		return f.Mirrored()
	}
	return f
}
