package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/reduced"
	"github.com/hierdet/hdet/internal/vit"
)

// decode times the way from a JPEG file to the network's input, beside detection by the everyday model.
func (b *bench) decode(ctx context.Context) error {
	photos, err := b.photos(ctx, 1, "")
	if err != nil {
		return err
	}
	if _, err := openNetwork(ctx); err != nil {
		return err
	}
	model, err := pretrained.Everyday()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "hdet-decode-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, grid := filepath.Join(dir, "photo.jpg"), backbone.GridFor(width, height, everydayCells)
	var input imaging.Image
	var resampler imaging.Resampler
	prepare := func(pixels float64) contestant {
		return timed(func(*imaging.Image) error {
			m, _, err := reduced.Load(path, pixels)
			if err == nil {
				resampler.Sample(&input, imaging.NewMipmap(m), m.Bounds(), grid.Cols*vit.Patch, grid.Rows*vit.Patch)
			}
			return err
		})
	}
	detect := timed(detecting(ctx, model, detector.Options{Jobs: 1, NoCache: true}))
	for _, size := range [][2]int{{width, height}, {4032, 3024}} {
		if err := withGrain(imaging.Resize(photos[0], size[0], size[1])).Save(path); err != nil {
			return err
		}
		file, err := os.Stat(path)
		if err != nil {
			return err
		}
		times, err := race(3*b.rounds, photos, prepare(backbone.EnoughPixels(everydayCells)), prepare(float64(size[0]*size[1])), detect)
		if err != nil {
			return err
		}
		fmt.Printf("%dx%d, %.2f MB: decoding and resizing %.1f ms, or by way of all pixels %.1f ms; detection %.0f ms\n",
			size[0], size[1], float64(file.Size())/1e6, times[0], times[1], times[2])
	}
	return nil
}

// withGrain adds a sensor's noise, without which an enlarged photo would be too quick to decode.
func withGrain(m *imaging.Image) *imaging.Image {
	const deviation = 3
	rng := rand.New(rand.NewPCG(0, 0))
	for i, v := range m.Pix {
		m.Pix[i] = uint8(min(max(float64(v)+deviation*rng.NormFloat64(), 0), 255))
	}
	return m
}
