package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/backbone"
	"github.com/hierdet/hdet/internal/vit"
)

// start measures what a whole run of `hdet features` on one photo takes beyond the pass: with an
// empty cache, when it also takes the weights' SHA-256, and later.
func (b *bench) start(ctx context.Context) error {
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
	dir, err := os.MkdirTemp("", "hdet-start-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	program, photo, cache := filepath.Join(dir, "hdet"), filepath.Join(dir, "photo.jpg"), filepath.Join(dir, "cache")
	if output, err := exec.CommandContext(ctx, "go", "build", "-o", program, "./cmd/hdet").CombinedOutput(); err != nil {
		return fmt.Errorf("building hdet: %w\n%s", err, output)
	}
	if err := photos[0].Save(photo); err != nil {
		return err
	}
	var megabytes float64
	process := elapsed(func(*imaging.Image) error {
		// GNU time forks afresh. A child of this process would start with this one's peak.
		child := exec.CommandContext(ctx, "time", "-f", "%M", program, "features", photo, "--features", "dinov2", "--cells", "576", "--grid",
			"--force", "--quiet", "--out", filepath.Join(dir, "cells.npy"))
		child.Env = append(os.Environ(), "HDET_CACHE="+cache)
		var said strings.Builder
		child.Stderr = &said
		var kilobytes float64
		err := child.Run()
		if err == nil {
			_, err = fmt.Sscan(said.String(), &kilobytes)
		}
		if err != nil {
			return fmt.Errorf("running hdet under GNU time: %w: %s", err, &said)
		}
		megabytes = max(megabytes, kilobytes*1024/1e6)
		return nil
	})
	first := func(*imaging.Image) (time.Duration, error) {
		if err := os.RemoveAll(cache); err != nil {
			return 0, err
		}
		return process(nil)
	}
	pass, grid := model.NewPass(0), backbone.GridFor(width, height, 576)
	times, err := race(5*b.rounds, []*imaging.Image{imaging.Resize(photos[0], grid.Cols*vit.Patch, grid.Rows*vit.Patch)},
		elapsed(func(picture *imaging.Image) error { return pass.Run(ctx, picture, vit.Output{}) }), first, process)
	if err != nil {
		return err
	}
	note("the pass on all cores, s", times[0]/1000)
	b.atMost("the process beyond that, with an empty cache, s", (times[1]-times[0])/1000, 0.4)
	b.atMost("the process beyond that, later, s", (times[2]-times[0])/1000, 0.4)
	b.atMost("peak MB", megabytes, 300)
	return nil
}
