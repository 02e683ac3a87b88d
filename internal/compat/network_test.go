package compat

import (
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
)

const toyScene = "../../testdata/toy-scene.png"

// writeOnNetwork trains on the scene's discs, and adds its wedge.
func writeOnNetwork(t *testing.T, path string) error {
	labelled := func(name string, boxes ...imaging.Box) *dataset.Dataset {
		item := dataset.Item{Name: "scene", Path: toyScene}
		for _, box := range boxes {
			item.Objects = append(item.Objects, dataset.Object{Box: box})
		}
		return &dataset.Dataset{Classes: []string{name}, Items: []dataset.Item{item}}
	}
	discs := labelled("disc", imaging.Centred(40, 50, 44, 44), imaging.Centred(100, 36, 34, 34))
	trained := toy.Must(train.Train(t.Context(), discs, train.Options{Features: "dinov2", Cells: 100}))
	return toy.Must(train.Add(t.Context(), trained.Model, labelled("wedge", imaging.Centred(150, 62, 28, 56)), train.AddOptions{})).Model.Save(path)
}

// askOnNetwork leaves out the weak detections, whose order a processor's rounding can change.
func askOnNetwork(t *testing.T, a *answers, path string) {
	toynet.Published(t, backbone.Options{})
	m := toy.Must(detector.Load(path))
	expectSameFile(t, path, m.Save)
	a.say("features %s classes %v counts %v", m.Features(), m.Classes(), m.Counts())
	for _, d := range toy.Must(m.NewScanner(detector.Options{Threshold: 0.2, NoCache: true}).Detect(t.Context(), toy.Must(imaging.Load(toyScene)))) {
		a.say("%s score %.4f box %.2f", d.Class, d.Score, sides(d.Box))
	}
}
