// Command chart draws the figures that docs/benchmarks.md states, against training time and against boxes.
//
//	go run ./benchmarks/chart && cp runs/chart/ap-*.png docs
package main

import (
	"log"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/webpage"
)

const page, out = "docs/benchmarks.md", "runs/chart"

type manual string

// figures returns the numbers that stand for each # of a pattern, in its first match.
func (m manual) figures(pattern string) (numbers []float64) {
	match := regexp.MustCompile(strings.ReplaceAll(pattern, "#", `([\d.]*\d)`)).FindStringSubmatch(string(m))
	if match == nil {
		log.Fatalf("%s has nothing like %s", page, pattern)
	}
	for _, text := range match[1:] {
		numbers = append(numbers, toy.Must(strconv.ParseFloat(text, 64)))
	}
	return numbers
}

func (m manual) byTime() webpage.Plot {
	const least, most, classes = 1, 5000, 20
	few, network := m.figures("`auto-voc` . 500 . # in # min . # in # min"), m.figures("`network-voc`.* # min . # ")
	hog, minutes := m.figures(`\*\*mean\*\* . \*\*#\*\* .* # .\n`), m.figures("--compact`, in # minutes")
	hours, yolo := m.figures("about # hours a class"), m.figures("the # reported for one")
	return webpage.Plot{
		Name: "ap-time", Title: "VOC2007's 20 classes, by voc07",
		X: webpage.Axis{Label: "Training, minutes of processor time", Min: least, Max: most, Log: true}, Y: webpage.Axis{Label: "Mean AP50", Max: 100},
		Series: []webpage.Series{
			{Name: "hdet, on the network", Points: eval.Curve{{X: network[0], Y: 100 * network[1]}}, Style: webpage.Dots},
			{Name: "hdet, on HOG", Points: eval.Curve{{X: minutes[0], Y: hog[0]}}, Style: webpage.Dots},
			{Name: "The network from 500 photos, by voc12", Points: eval.Curve{{X: few[3], Y: 100 * few[2]}}, Style: webpage.Dots},
			{Name: "HOG from 500 photos, by voc12", Points: eval.Curve{{X: few[1], Y: 100 * few[0]}}, Style: webpage.Dots},
			{Name: "voc-release5, published", Points: eval.Curve{{X: 60 * classes * hours[0], Y: hog[1]}}, Style: webpage.Dots},
			{Name: "A fine-tuned YOLO's reported AP", Points: eval.Curve{{X: least, Y: yolo[0]}, {X: most, Y: yolo[0]}}, Style: webpage.Faint},
		},
	}
}

func (m manual) byBoxes() webpage.Plot {
	series := []webpage.Series{
		{Name: "hdet, on the network", Style: webpage.LineAndDots}, {Name: "hdet, on HOG, for four of the classes", Style: webpage.LineAndDots},
		{Name: "TFA, published", Style: webpage.Dots}, {Name: "DE-ViT, published", Style: webpage.Dots}, {Name: "FSOD-VFM, published, on a GPU", Style: webpage.Dots},
	}
	for _, boxes := range []int{1, 5, 10} {
		row := `\n\| ` + strconv.Itoa(boxes) + ` . `
		network, hog := m.figures(row+`# . [\d., ]+ . [\d., ]+ . # . # . # .\n`), m.figures(row+`.*\) . # \([\d.]+\) .\n`)
		for i, ap := range []float64{network[0], hog[0], network[1], network[2], network[3]} {
			series[i].Points = append(series[i].Points, eval.Point{X: float64(boxes), Y: ap})
		}
	}
	return webpage.Plot{
		Name: "ap-boxes", Title: "Five classes added to VOC2007's others", Series: series,
		X: webpage.Axis{Label: "Boxes of each new class", Max: 11}, Y: webpage.Axis{Label: "Mean AP50", Max: 100},
	}
}

func main() {
	m := manual(toy.Must(os.ReadFile(page)))
	toy.Check(os.MkdirAll(out, 0o755))
	chart := webpage.Page{Title: "Accuracy against cost", Sections: []webpage.Section{{Title: "VOC2007", Blocks: []webpage.Block{webpage.Plots{m.byTime(), m.byBoxes()}}}}}
	toy.Check(chart.Write(out))
}
