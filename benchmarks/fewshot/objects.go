package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/similarity"
)

func init() { benchmarks["objects"] = objects }

// objects searches VOC2007's test photos with five boxes of each class, drawn from its trainval
// photos, and with the whole of those photos. Each is the largest of its class in its photo.
func objects(ctx context.Context) error {
	const queriesPerClass, tuningPhotos = 5, 1500
	source, err := dataset.Open(ctx, "voc2007", dataset.Options{Split: "trainval"})
	if err != nil {
		return err
	}
	photos := *source
	if *tune {
		photos.Items, source.Items = source.Items[:tuningPhotos], source.Items[tuningPhotos:]
	} else if test, err := dataset.Open(ctx, "voc2007", dataset.Options{Split: "test"}); err == nil {
		photos = *test
	} else {
		return err
	}
	rng, queries := rand.New(rand.NewPCG(1, 1)), map[string][]similarity.Example{}
	for _, i := range rng.Perm(len(source.Items)) {
		item, largest := source.Items[i], map[string]imaging.Box{}
		for _, o := range item.Objects {
			if name := source.Classes[o.Class]; !o.Ignore && o.Box.Area() > largest[name].Area() {
				largest[name] = o.Box
			}
		}
		for name, box := range largest {
			if len(queries[name]) < queriesPerClass {
				queries[name] = append(queries[name], similarity.Example{Item: dataset.Example{Name: filepath.Base(item.Path), Path: item.Path}, Box: box})
			}
		}
	}
	var paths []string
	for _, item := range photos.Items {
		paths = append(paths, item.Path)
	}
	return withGallery(ctx, paths, func(g *gallery) error {
		for _, byBox := range []bool{false, true} {
			for _, method := range []similarity.Method{similarity.NormalGamma, similarity.Nearest} {
				var t objectTally
				for class, name := range photos.Classes {
					for _, query := range queries[name] {
						if !byBox {
							query.Box = imaging.Box{}
						}
						found, err := g.Search(ctx, similarity.Query{Examples: []similarity.Example{query}}, similarity.RetrieveOptions{Top: g.Len(), Method: method})
						if err != nil {
							return err
						}
						t.add(found, func(path string) []dataset.Object {
							return slices.DeleteFunc(slices.Clone(photos.Items[g.position[path]].Objects), func(o dataset.Object) bool { return o.Class != class })
						})
					}
				}
				fmt.Printf("%-5s %-12s %v\n", map[bool]string{true: "box", false: "photo"}[byBox], method, t)
			}
		}
		return nil
	})
}

type objectTally struct{ queries, ap, hits, boxes, tight, within float64 }

// add takes the objects of the query's class in each photo. One that has only difficult ones
// shows the class, and counts for the top ten; as in VOC's own task, it does not count for AP.
func (t *objectTally) add(found *similarity.Retrieval, truth func(path string) []dataset.Object) {
	var right []bool
	for rank, m := range found.Matches {
		shown := truth(m.Path)
		if len(shown) == 0 || slices.ContainsFunc(shown, func(o dataset.Object) bool { return !o.Ignore }) {
			right = append(right, len(shown) > 0)
		}
		if rank >= 10 || len(shown) == 0 {
			continue
		}
		if t.hits++; m.Box == nil {
			continue
		}
		if t.boxes++; slices.ContainsFunc(shown, func(o dataset.Object) bool { return o.Box.IoU(*m.Box) >= 0.5 }) {
			t.tight++
		}
		if slices.ContainsFunc(shown, func(o dataset.Object) bool {
			return 2*o.Box.Intersect(*m.Box).Area() >= min(o.Box.Area(), m.Box.Area())
		}) {
			t.within++
		}
	}
	t.queries, t.ap = t.queries+1, t.ap+averagePrecision(right)
}

func (t objectTally) String() string {
	text := fmt.Sprintf("top ten %.3f, mean AP %.3f", t.hits/t.queries/10, t.ap/t.queries)
	if t.boxes > 0 {
		text += fmt.Sprintf("; of those right, box at IoU 0.5 %.3f, sharing half of the smaller %.3f", t.tight/t.boxes, t.within/t.boxes)
	}
	return text
}
