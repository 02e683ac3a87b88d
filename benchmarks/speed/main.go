// Command speed times hdet's HOG and dense scan against dlib's, on one thread and
// the same 640x480 colour photo, taking turns so that both meet the same noise.
//
//	go run ./benchmarks/speed [-photo FILE] [-rounds N]
//
// It needs g++ and libdlib-dev. The default photo is the first test scene of gtsdb
// under $HDET_DATA. The exit status is 1 if a ratio of best times misses its target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/features"
	"github.com/hierdet/hdet/imaging"
	"github.com/hierdet/hdet/internal/kernel"
)

const (
	width, height = 640, 480
	templateCount = 100
	hogTarget     = 1.5
	scanTarget    = 3
)

func main() {
	photo := flag.String("photo", filepath.Join(os.Getenv("HDET_DATA"), "gtsdb", "test", "00600.jpg"), "a colour photo")
	rounds := flag.Int("rounds", 7, "scans by each side; HOG gets twenty times as many runs")
	flag.Parse()
	runtime.GOMAXPROCS(1)
	if err := run(*photo, max(*rounds, 1)); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func run(path string, rounds int) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	original, err := imaging.Load(path)
	if err != nil {
		return fmt.Errorf("%w (set HDET_DATA, or give -photo)", err)
	}
	photo := imaging.Resize(original, width, height)
	fmt.Fprintln(os.Stderr, "Building the driver for dlib...")
	dlib, err := peers.NewScanner(ctx, photo, templateCount)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dlib.Close()) }()
	s, err := newScan(photo, dlib.Levels)
	if err != nil {
		return err
	}

	var level features.Map
	hog, err := interleave(20*rounds, dlib.HOG, timed(func() { s.extractor.Level(&level, photo) }))
	if err != nil {
		return err
	}
	scans, err := interleave(rounds, dlib.Scan,
		timed(func() { s.run((*kernel.Bank).Correlate) }), timed(func() { s.run((*kernel.Bank).CorrelateExact) }))
	if err != nil {
		return err
	}

	fmt.Printf("%dx%d RGB, one thread. The scan: %d templates of %dx%d cells, %d levels, %d windows, pyramid included.\n\n",
		width, height, templateCount, peers.ScanTemplate, peers.ScanTemplate, len(dlib.Levels), s.windows())
	fmt.Printf("%-24s%20s%20s%16s\n", "best (median)", "dlib, ms", "hdet, ms", "ratio")
	hogRatio := report("HOG, one level, cell 8", hog[0], hog[1])
	scanRatio := report("Scan, Correlate", scans[0], scans[1])
	report("Scan, CorrelateExact", scans[0], scans[2])
	mean, worst := s.roundingError()
	fmt.Printf("\nCorrelate's error is %.1f%% of a template's standard deviation of scores (%.1f%% for the worst template).\n", 100*mean, 100*worst)
	if hogRatio < hogTarget || scanRatio < scanTarget {
		return fmt.Errorf("the targets are %vx for HOG and %vx for Correlate", hogTarget, scanTarget)
	}
	return nil
}

// A contestant does its work once and returns how long that took.
type contestant func() (time.Duration, error)

func timed(work func()) contestant {
	return func() (time.Duration, error) {
		start := time.Now()
		work()
		return time.Since(start), nil
	}
}

// interleave returns each contestant's times in milliseconds, sorted.
func interleave(rounds int, contestants ...contestant) ([][]float64, error) {
	times := make([][]float64, len(contestants))
	for range rounds {
		for i, c := range contestants {
			took, err := c()
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took.Seconds()*1000)
		}
	}
	for _, t := range times {
		slices.Sort(t)
	}
	return times, nil
}

// report prints a row of the table and returns the ratio of the best times.
func report(name string, theirs, ours []float64) float64 {
	middle := len(ours) / 2
	fmt.Printf("%-24s%20s%20s%16s\n", name,
		fmt.Sprintf("%.2f (%.2f)", theirs[0], theirs[middle]),
		fmt.Sprintf("%.2f (%.2f)", ours[0], ours[middle]),
		fmt.Sprintf("%.1fx (%.1fx)", theirs[0]/ours[0], theirs[middle]/ours[middle]))
	return theirs[0] / ours[0]
}
