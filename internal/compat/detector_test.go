package compat

import (
	"math"
	"testing"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/toy"
)

const builtIn = "detector-built-in-voc2007"

var detectors = []subject{
	{name: "detector-v1", ask: askDetectorFile},
	{name: "detector-v1-compact-parts", ask: askDetectorFile},
	{name: "detector-v1-imported", ask: askDetectorFile},
	{name: "detector-v2-network", ask: askOnNetwork, write: writeOnNetwork},
	{name: builtIn, ask: func(t *testing.T, a *answers, _ string) { askDetector(t, a, toy.Must(pretrained.VOC2007())) }},
}

// askDetectorFile also expects the same answers from a saved copy, which may be of a newer version.
func askDetectorFile(t *testing.T, a *answers, path string) {
	m, again := toy.Must(detector.Load(path)), t.TempDir()+"/again.hdet"
	askDetector(t, a, m)
	toy.Check(m.Save(again))
	var copied answers
	if askDetector(t, &copied, toy.Must(detector.Load(again))); copied.String() != a.String() {
		t.Errorf("a saved copy of %s answers differently", path)
	}
}

func askDetector(t *testing.T, a *answers, m *detector.Model) {
	const best = 8
	a.say("classes %v counts %v", m.Classes(), m.Counts())
	a.say("groups %v threshold %.4f", m.Groups(), m.Threshold())
	scene := toy.Must(imaging.Load("../../testdata/toy-scene.png"))
	for i, picture := range []*imaging.Image{scene, imaging.Resize(scene, 330, 240), pennant()} {
		for _, exact := range []bool{false, true} {
			found := toy.Must(m.NewScanner(detector.Options{Threshold: detector.WeakThreshold, Exact: exact}).Detect(t.Context(), picture))
			a.say("picture %d exact %v", i, exact)
			for _, d := range found[:min(len(found), best)] {
				// The logarithm holds weak scores as tightly as strong ones.
				a.say("%s log-score %.4f box %.2f", d.Class, math.Log(d.Score), sides(d.Box))
				if len(d.Parts) > 0 {
					a.say("  parts %.2f", sides(d.Parts...))
				}
			}
		}
	}
}

func sides(boxes ...imaging.Box) (numbers []float64) {
	for _, b := range boxes {
		numbers = append(numbers, b.X, b.Y, b.W, b.H)
	}
	return numbers
}

// pennant draws what the imported model looks for, in grey.
func pennant() *imaging.Image {
	m := imaging.New(90, 80, 1)
	for i := range 32 * 38 {
		if x, y := i%32, i/32; x < 20+max(y-19, 19-y)*2/3 {
			m.Pix[(20+y)*m.Width+28+x] = 230
		}
	}
	return m
}
