package similarity_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/internal/toy"
	"github.com/hierdet/hdet/similarity"
)

func TestAGalleryInMemory(t *testing.T) {
	byClass := map[string][]dataset.Example{}
	for i := range 24 {
		class := toy.Name(i % 4)
		byClass[class] = append(byClass[class], dataset.PictureExample(fmt.Sprint(class, " number ", i), toy.Glyph(i%4, uint64(i))))
	}
	path := filepath.Join(t.TempDir(), "memory.index")
	toy.Check(toy.Must(similarity.BuildFrom(t.Context(), dataset.NewExamples(byClass), nil, similarity.Options{Descriptor: "strokes"})).Save(path))
	query := []dataset.Example{dataset.PictureExample("query", toy.Glyph(2, 99))}
	for _, m := range toy.Must(toy.Must(similarity.Load(path)).Retrieve(t.Context(), query, similarity.RetrieveOptions{Top: 3})).Matches {
		if !strings.HasPrefix(m.Path, toy.Name(2)+" number ") {
			t.Errorf("found %q", m.Path)
		}
	}
}
