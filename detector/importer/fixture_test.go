package importer

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/internal/dpm"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	mat "github.com/hierdet/hdet/internal/matfile/mattest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scene is a bright flag, with a notch on the right or on the left, among faint rectangles.
func scene(seed uint64, box imaging.Box, mirrored bool) *imaging.Image {
	r, m := rand.New(rand.NewPCG(seed, 1)), imaging.New(128, 112, 1)
	for range 6 {
		x, y, grey := r.IntN(m.Width-20), r.IntN(m.Height-20), uint8(r.IntN(40))
		for i := range 20 * 20 {
			m.Pix[(y+i/20)*m.Width+x+i%20] = grey
		}
	}
	for i := range m.Pix {
		u, v := (float64(i%m.Width)+0.5-box.X)/box.W, (float64(i/m.Width)+0.5-box.Y)/box.H
		if mirrored {
			u = 1 - u
		}
		if u > 0.1 && v > 0.1 && v < 0.9 && u < 0.6+0.8*math.Abs(v-0.5) {
			m.Pix[i] = 230
		}
	}
	return m
}

// flagStar is a component whose weights are the features of a flag, less their mean.
func flagStar() dpm.Component {
	box := imaging.Box{X: 40, Y: 32, W: 40, H: 48}
	picture := imaging.NewMipmap(scene(0, box, false))
	filter := func(cell, x, y, cols, rows int) dpm.Filter {
		var cells features.ByteMap
		side := float64(cell)
		area := imaging.Box{X: box.X + side*float64(x), Y: box.Y + side*float64(y), W: side * float64(cols), H: side * float64(rows)}
		features.NewExtractor(features.Spec{Cell: cell}).Region(&cells, picture, area, cols, rows)
		f := dpm.Filter{Cols: cols, Rows: rows}
		for _, v := range cells.Data {
			f.Weights = append(f.Weights, float32(int(v)/8-4)/256)
		}
		return f
	}
	return dpm.Component{
		Root: filter(8, 0, 0, 5, 6), Bias: [3]float32{-1.875, -1.75, -1.75},
		Parts: []dpm.Part{
			{Filter: filter(4, 4, 2, 6, 5), X: 4, Y: 2, Across: dpm.Spring{Quadratic: 0.0625, Linear: 0.015625}, Down: dpm.Spring{Quadratic: 0.03125}},
			{Filter: filter(4, 0, 7, 4, 5), X: 0, Y: 7, Across: dpm.Spring{Quadratic: 0.0625}, Down: dpm.Spring{Quadratic: 0.0625, Linear: -0.03125}},
		},
	}
}

// flagMixture is the star and its mirror image.
func flagMixture() dpm.Mixture {
	c := flagStar()
	mirror := dpm.Component{Root: c.Root.Mirrored(), Bias: c.Bias}
	for _, p := range c.Parts {
		p.Filter, p.X, p.Across.Linear = p.Mirrored(), 2*c.Root.Cols-p.X-p.Cols, -p.Across.Linear
		mirror.Parts = append(mirror.Parts, p)
	}
	m := newMixture(-0.5)
	m.Components = []dpm.Component{c, mirror}
	return m
}

func costs(p dpm.Part) []float64 {
	return []float64{float64(p.Across.Quadratic), -float64(p.Across.Linear), float64(p.Down.Quadratic), -float64(p.Down.Linear)}
}

// flagXML is the mixture as OpenCV stores it.
func flagXML() []byte {
	var roots, parts, anchors, deformations, priors strings.Builder
	list := func(to *strings.Builder, numbers ...float64) {
		fmt.Fprintf(to, "<_>%s</_>\n", strings.Trim(fmt.Sprint(numbers), "[]"))
	}
	matrix := func(to *strings.Builder, f dpm.Filter) {
		fmt.Fprintf(to, "<_><rows>%d</rows><cols>%d</cols><data>%s</data></_>\n", f.Rows, f.Cols*dpm.Channels, strings.Trim(fmt.Sprint(f.Weights), "[]"))
	}
	for _, c := range flagMixture().Components {
		matrix(&roots, c.Root)
		list(&priors, 0, 0.125, 0.25)
		for _, p := range c.Parts {
			matrix(&parts, p.Filter)
			list(&anchors, float64(p.X), float64(p.Y))
			list(&deformations, costs(p)...)
		}
	}
	return fmt.Appendf(nil, `<?xml version="1.0"?>
<opencv_storage><SBin>8</SBin><NumFeatures>32</NumFeatures><Interval>10</Interval><ScoreThreshold>-0.5</ScoreThreshold>
<Bias>-2 -2</Bias><NumParts>2 2</NumParts><RootFilters>%s</RootFilters><PartFilters>%s</PartFilters>
<Anchor>%s</Anchor><Deformation>%s</Deformation><LocationWeight>%s</LocationWeight></opencv_storage>`, &roots, &parts, &anchors, &deformations, &priors)
}

// grammar is a model of voc-release5 in the making. References count from 1.
type grammar struct {
	blocks, filters, symbols []mat.Record
	rules                    []mat.Array
}

func number(v int) mat.Array { return mat.Numbers(float64(v)) }

func label(block int) mat.Record { return mat.Record{}.With("blocklabel", number(block)) }

func (g *grammar) block(values ...float64) int {
	g.blocks = append(g.blocks, mat.Record{}.With("w", mat.Numbers(values...)))
	return len(g.blocks)
}

func (g *grammar) symbol(kind string, filter int, rules mat.Array) float64 {
	g.symbols, g.rules = append(g.symbols, mat.Record{}.With("type", mat.Text(kind)).With("filter", number(filter))), append(g.rules, rules)
	return float64(len(g.symbols))
}

func (g *grammar) rule(kind string, offset float64, prior []float64, rhs ...float64) mat.Record {
	return mat.Record{}.With("type", mat.Text(kind)).With("rhs", mat.Numbers(rhs...)).
		With("offset", mat.Struct(label(g.block(offset)))).With("loc", mat.Struct(label(g.block(prior...))))
}

// deformable adds a filter under a deformation rule, both perhaps marked as flipped.
func (g *grammar) deformable(f dpm.Filter, costs []float64, flip int) float64 {
	weights := make([]float64, len(f.Weights))
	for i, w := range f.Weights {
		cell := i / dpm.Channels
		weights[(i%dpm.Channels*f.Cols+cell%f.Cols)*f.Rows+cell/f.Cols] = float64(w)
	}
	g.filters = append(g.filters, label(g.block(weights...)).With("size", mat.Numbers(float64(f.Rows), float64(f.Cols))).With("flip", number(flip)))
	rule := g.rule("D", 0, []float64{0, 0, 0}, g.symbol("T", len(g.filters), mat.Numbers()))
	return g.symbol("N", 0, mat.Struct(rule.With("def", mat.Struct(label(g.block(costs...)).With("flip", number(flip))))))
}

// flagMAT is the mixture as voc-release5 stores it, with its fields named in changes replaced.
// Parts lie so many octaves below their root.
func flagMAT(octaves float64, changes ...mat.Field) []byte {
	var (
		g     grammar
		start []mat.Record
	)
	c := flagStar()
	for flip, placed := range flagMixture().Components {
		rhs, anchors := []float64{g.deformable(c.Root, []float64{1000, 0, 1000, 0}, flip)}, []mat.Array{mat.Numbers(0, 0, 0)}
		for i, p := range c.Parts {
			rhs = append(rhs, g.deformable(p.Filter, costs(p), flip))
			anchors = append(anchors, mat.Numbers(float64(placed.Parts[i].X), float64(p.Y), octaves))
		}
		start = append(start, g.rule("S", -0.25, []float64{0, 0.125, 0.25}, rhs...).With("anchor", mat.Cells(anchors...)).
			With("detwindow", mat.Numbers(float64(c.Root.Rows), float64(c.Root.Cols))))
	}
	first := g.symbol("N", 0, mat.Struct(start...))
	model := mat.Record{}.With("class", mat.Text("flag")).With("sbin", number(8)).With("interval", number(10)).With("thresh", mat.Numbers(-0.5)).
		With("features", mat.Struct(mat.Record{}.With("dim", number(dpm.Channels)).With("bias", number(8)))).With("start", mat.Numbers(first)).
		With("blocks", mat.Struct(g.blocks...)).With("filters", mat.Struct(g.filters...)).With("symbols", mat.Struct(g.symbols...)).With("rules", mat.Cells(g.rules...))
	for _, change := range changes {
		model[slices.IndexFunc(model, func(f mat.Field) bool { return f.Name == change.Name })] = change
	}
	return mat.File(mat.Record{}.With("model", mat.Struct(model)), false)
}

func write(t testing.TB, name string, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// flagPlace says where the flag of a numbered scene is, and whether it is mirrored.
func flagPlace(seed uint64) (imaging.Box, bool) {
	r := rand.New(rand.NewPCG(seed, 2))
	size := 42 + 20*r.Float64()
	return imaging.Box{X: 10 + 40*r.Float64(), Y: 10 + 15*r.Float64(), W: size, H: 1.2 * size}, seed%2 == 1
}

func flagSet(t testing.TB, photos uint64) *dataset.Dataset {
	t.Helper()
	data := &dataset.Dataset{Path: t.TempDir(), Classes: []string{"flag"}}
	for seed := range photos {
		box, mirrored := flagPlace(seed)
		m, path := scene(seed, box, mirrored), filepath.Join(data.Path, fmt.Sprint(seed, ".png"))
		if err := m.Save(path); err != nil {
			t.Fatal(err)
		}
		data.Items = append(data.Items, dataset.Item{Path: path, Width: m.Width, Height: m.Height, Objects: []dataset.Object{{Box: box}}})
	}
	return data
}
