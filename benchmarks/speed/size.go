package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/imaging"
)

const (
	// aloneCommand is how this program runs itself, to measure the memory of one detection.
	aloneCommand = "alone"
	mosaicPhotos = 10
)

// mosaic lays out photos of width x height in turn.
func mosaic(photos []*imaging.Image, across, down int) *imaging.Image {
	m := imaging.New(across*width, down*height, 3)
	for i := range across * down {
		for c := range m.Channels {
			for y := range height {
				copy(m.Plane(c)[(i/across*height+y)*m.Width+i%across*width:], photos[i%len(photos)].Plane(c)[y*width:][:width])
			}
		}
	}
	return m
}

// size measures how time and memory grow with the picture.
func (b *bench) size(ctx context.Context) error {
	_, pruned, err := b.vocModels(ctx)
	if err != nil {
		return err
	}
	signs, err := b.signModel(ctx, 43)
	if err != nil {
		return err
	}
	photos, err := b.photos(ctx, mosaicPhotos, "")
	if err != nil {
		return err
	}
	names := []string{prunedModel, "gtsdb-43"}
	for i, model := range []*detector.Model{pruned, signs} {
		detect := detecting(ctx, model, detector.Options{Jobs: 1})
		apart := func(*imaging.Image) (err error) {
			for _, photo := range photos {
				err = errors.Join(err, detect(photo))
			}
			return err
		}
		times, err := race(b.rounds, []*imaging.Image{mosaic(photos, mosaicPhotos/2, 2)}, timed(apart), timed(detect))
		if err != nil {
			return err
		}
		b.atMost(names[i]+", times as long for ten times the pixels", mosaicPhotos*times[1]/times[0], 12)
	}
	for _, c := range []struct {
		model        string
		across, down int
		megabytes    float64
	}{{exactModel, 1, 1, 500}, {prunedModel, 1, 1, 500}, {prunedModel, 18, 19, 2000}, {"gtsdb-43", 18, 19, 2000}} {
		program, err := os.Executable()
		if err != nil {
			return err
		}
		child := exec.CommandContext(ctx, program, "-split", b.split, aloneCommand, b.path(c.model), strconv.Itoa(c.across), strconv.Itoa(c.down))
		child.Stderr = os.Stderr
		output, err := child.Output()
		var kilobytes, seconds float64
		if err == nil {
			_, err = fmt.Sscan(string(output), &seconds, &kilobytes)
		}
		if err != nil {
			return err
		}
		b.atMost(fmt.Sprintf("%s, %dx%d in %.1f s on two cores, peak MB", c.model, c.across*width, c.down*height, seconds), kilobytes*1024/1e6, c.megabytes)
	}
	return nil
}

// alone runs a model on a mosaic of so many photos across and down, and prints the seconds
// taken and the most kilobytes that the process ever held.
func (b *bench) alone(ctx context.Context, args []string) error {
	var across, down int
	if _, err := fmt.Sscan(strings.Join(args[min(1, len(args)):], " "), &across, &down); err != nil {
		return fmt.Errorf("%s needs a model and two numbers: %w", aloneCommand, err)
	}
	model, err := detector.Load(args[0])
	if err != nil {
		return err
	}
	photos, err := b.photos(ctx, min(across*down, mosaicPhotos), "")
	if err != nil {
		return err
	}
	picture, start := mosaic(photos, across, down), time.Now()
	if err := detecting(ctx, model, detector.Options{Jobs: 2})(picture); err != nil {
		return err
	}
	status, err := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	peak, _, _ = strings.Cut(peak, "\n")
	fmt.Println(time.Since(start).Seconds(), peak)
	return err
}
