package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

const templateCount = 100

// dense times one level of HOG, and a dense scan with its pyramid, against dlib's.
func (b *bench) dense(ctx context.Context) (err error) {
	photos, err := b.photos(ctx, 1, "")
	if err != nil {
		return err
	}
	dlib, err := peers.NewScanner(ctx, photos[0], templateCount)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dlib.Close()) }()
	s, err := newScan(photos[0], dlib.Levels)
	if err != nil {
		return err
	}
	var (
		level features.Map
		peak  float64
	)
	hog, err := race(60*b.rounds, photos,
		func(*imaging.Image) (time.Duration, error) { return dlib.HOG() },
		timed(func(photo *imaging.Image) error { s.extractor.Level(&level, photo); return nil }))
	if err != nil {
		return err
	}
	scans, err := race(3*b.rounds, photos,
		func(*imaging.Image) (time.Duration, error) { return dlib.Scan() },
		timed(func(*imaging.Image) error { s.run((*kernel.Bank).Correlate); return nil }),
		timed(func(*imaging.Image) error { s.run((*kernel.Bank).CorrelateExact); return nil }), b.peak(&peak))
	if err != nil {
		return err
	}
	fmt.Printf("One HOG level: dlib %.2f ms, hdet %.2f ms\n", hog[0], hog[1])
	b.atLeast("HOG, times faster than dlib", hog[0]/hog[1], 2)
	fmt.Printf("%d templates of %dx%d cells on %d levels: dlib %.0f ms, hdet %.0f ms, in float32 %.0f ms\n",
		templateCount, side, side, len(dlib.Levels), scans[0], scans[1], scans[2])
	b.atLeast("dense scan, times faster than dlib", scans[0]/scans[1], 3)
	note("dense scan in float32, times faster than dlib", scans[0]/scans[2])
	atPeak := 1000 * float64(s.windows()*templateCount*side*side*kernel.BlockChannels) / peak
	note("dense scan, % of the core's float32 peak", 100*atPeak/scans[1])
	note("dense scan in float32, % of the core's peak", 100*atPeak/scans[2])
	mean, worst := s.roundingError()
	fmt.Printf("8-bit weights move a score by %.1f%% of its standard deviation (%.1f%% for the worst template)\n", 100*mean, 100*worst)
	return nil
}
