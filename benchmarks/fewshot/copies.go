package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/similarity"
)

func init() { benchmarks["copies"] = copies }

var changes = []struct {
	name  string
	apply func(*imaging.Image) *imaging.Image
}{
	{"greyscale", func(m *imaging.Image) *imaging.Image {
		grey, green, blue := imaging.New(m.Width, m.Height, 1), m.Plane(m.Channels/2), m.Plane(m.Channels-1)
		for i, red := range m.Plane(0) {
			grey.Pix[i] = uint8((299*int(red) + 587*int(green[i]) + 114*int(blue[i])) / 1000)
		}
		return grey
	}},
	{"half size", func(m *imaging.Image) *imaging.Image { return imaging.Resize(m, m.Width/2, m.Height/2) }},
	{"mirrored", func(m *imaging.Image) *imaging.Image {
		for row := range slices.Chunk(m.Pix, m.Width) {
			slices.Reverse(row)
		}
		return m
	}},
}

// copies searches msrc and VOC2007's test photos with changed copies of 30 of each, saved as JPEG.
func copies(ctx context.Context) error {
	const tries = 30
	themes, err := allThemes(ctx)
	if err != nil {
		return err
	}
	voc, err := dataset.Open(ctx, "voc2007", dataset.Options{Split: map[bool]string{true: "train", false: "test"}[*tune]})
	if err != nil {
		return err
	}
	var scenes []string
	for _, item := range voc.Items {
		scenes = append(scenes, item.Path)
	}
	for _, paths := range [][]string{pathsOf(themes), scenes} {
		if err := withGallery(ctx, paths, func(g *gallery) error {
			for _, change := range changes {
				first := 0
				for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(paths))[:tries] {
					best, err := searchByCopy(ctx, g, paths[i], change.apply)
					if err != nil {
						return err
					} else if best == i {
						first++
					}
				}
				fmt.Printf("among %d photos, %s: the original is first in %d of %d\n", len(paths), change.name, first, tries)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

func searchByCopy(ctx context.Context, g *gallery, path string, change func(*imaging.Image) *imaging.Image) (best int, _ error) {
	m, err := imaging.Load(path)
	if err != nil {
		return 0, err
	}
	query := dataset.Example{Name: "copy.jpg", Path: filepath.Join(g.Root(), "copy.jpg")}
	if err := change(m).Save(query.Path); err != nil {
		return 0, err
	}
	found, err := g.Retrieve(ctx, []dataset.Example{query}, similarity.RetrieveOptions{Top: 1})
	if err != nil {
		return 0, err
	}
	return g.position[found.Matches[0].Path], os.Remove(query.Path)
}
