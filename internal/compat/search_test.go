package compat

import (
	"path/filepath"
	"testing"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/internal/toy/toynet"
	"github.com/hierdet/hdet/oneshot"
	"github.com/hierdet/hdet/similarity"
)

// withWeights skips the questions where the network's weights are missing.
func withWeights(ask func(*testing.T, *answers, string)) func(*testing.T, *answers, string) {
	return func(t *testing.T, a *answers, path string) {
		t.Setenv("HDET_CACHE", t.TempDir())
		toynet.Published(t, backbone.Options{})
		ask(t, a, path)
	}
}

func writeNetworkIndex(t *testing.T, path string) error {
	gallery := toy.WriteGlyphs(t.TempDir(), 0, 3, 2, 0)
	return toy.Must(similarity.Build(t.Context(), gallery, nil, similarity.Options{Descriptor: "dinov2"})).Save(path)
}

func askNetworkIndex(t *testing.T, a *answers, path string) {
	askIndex(glyphs)(t, a, path)
	query := similarity.Query{Examples: []similarity.Example{{Picture: toy.Glyph(1, 5), Box: imaging.Box{X: 4, Y: 4, W: 20, H: 20}}}}
	for _, m := range toy.Must(toy.Must(similarity.Load(path)).Search(t.Context(), query, similarity.RetrieveOptions{Top: 3})).Matches {
		a.say("%s %s %.4f box %.0f", filepath.Base(filepath.Dir(m.Path)), filepath.Base(m.Path), m.Score, sides(*m.Box))
	}
}

func writeNetworkOneShot(t *testing.T, path string) error {
	return toy.Must(oneshot.Train(t.Context(), glyphs(t, 4), "normal-gamma:dinov2", oneshot.Options{})).Save(path)
}
