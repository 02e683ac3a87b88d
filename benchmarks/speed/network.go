package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/kernel/strip"
	"github.com/hierdet/hdet/internal/vit"
)

// runtimes gives each peer's name in peers.py, and its title.
var runtimes = [][2]string{
	{"onnx", "ONNX Runtime, exported"}, {"onnx-8", "ONNX Runtime, exported, 8 bits"},
	{"fused", "ONNX Runtime, fused"}, {"fused-8", "ONNX Runtime, fused, 8 bits"},
	{"torch", "PyTorch"}, {"torch-8", "PyTorch, 8 bits"},
}

func openNetwork(ctx context.Context) (*backbone.Network, error) {
	return backbone.Open(ctx, "dinov2", backbone.Options{Download: true, Notify: func(line string) { fmt.Println(line) }})
}

// network times DINOv2-small against ONNX Runtime and PyTorch, from pixels to the last block's cells.
func (b *bench) network(ctx context.Context) (err error) {
	photos, err := b.photos(ctx, 1, "")
	if err != nil {
		return err
	}
	net, err := openNetwork(ctx)
	if err != nil {
		return err
	}
	model, err := net.Model(ctx, 0)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(b.models, 0o755); err != nil {
		return err
	}
	others, err := peers.NewRuntimes(ctx, b.python, net.Folder(), b.models)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, others.Close()) }()
	fmt.Println("hdet's kernels:", strip.InstructionSet())
	for _, side := range []int{16, 24, 37} {
		picture := imaging.Resize(photos[0], side*vit.Patch, side*vit.Patch)
		path := filepath.Join(b.models, fmt.Sprintf("cells-%d.png", side*side))
		if err := picture.Save(path); err != nil {
			return err
		}
		for threads := 1; threads <= 2; threads++ {
			if err := others.Load(path, threads); err != nil {
				return err
			}
			if err := b.raceNetwork(ctx, model, others, picture, threads); err != nil {
				return err
			}
		}
	}
	return nil
}

func cellsOf(picture *imaging.Image) int {
	return picture.Width * picture.Height / (vit.Patch * vit.Patch)
}

func (b *bench) raceNetwork(ctx context.Context, model *vit.Model, others *peers.Runtimes, picture *imaging.Image, threads int) error {
	cells, pass := cellsOf(picture), model.NewPass(threads)
	out := vit.Output{Token: make([]float32, model.Channels), Cells: make([]float32, cells*model.Channels)}
	run := func(picture *imaging.Image) error { return pass.Run(ctx, picture, out) }
	var peak float64
	contestants := []contestant{elapsed(run), func(*imaging.Image) (time.Duration, error) {
		rate, err := b.core.BytePeak()
		peak = max(peak, rate)
		return 0, err
	}}
	for _, peer := range runtimes {
		contestants = append(contestants, func(*imaging.Image) (time.Duration, error) { return others.Time(peer[0]) })
	}
	// The extra round is for warming up.
	times, err := race(1+b.rounds, []*imaging.Image{picture}, contestants...)
	if err != nil {
		return err
	}
	title := fmt.Sprintf("%d cells, %d at a time", cells, threads)
	fmt.Printf("\n%s: hdet %.0f ms\n", title, times[0])
	for i, peer := range runtimes {
		fmt.Printf("  %-32s %5.0f ms", peer[1], times[2+i])
		if cells == 256 && threads == 1 {
			cosine, err := others.Cosine(peer[0])
			if err != nil {
				return err
			}
			fmt.Printf(", mean cosine %.4f", cosine)
		}
		fmt.Println()
	}
	b.atLeast(title+", times as fast as the fastest", slices.Min(times[2:])/times[0], 1.25)
	if threads > 1 {
		return nil
	}
	linear, attention := model.Work(cells)
	note(fmt.Sprintf("%% of the core's 8-bit peak of %.0f G/s", peak/1e9), 100*(linear+attention)/peak/(times[0]/1000))
	var profile vit.Profile
	pass.Time(&profile)
	took, err := elapsed(run)(picture)
	for operation, spent := range profile {
		note(fmt.Sprint("% of the time in ", vit.Operation(operation)), 100*spent.Seconds()/took.Seconds())
	}
	return err
}
