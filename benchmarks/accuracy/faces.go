package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"time"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector/train"
)

// faces trains hdet and dlib in turns on dlib's example, both on all cores, and
// compares their best times. hdet's includes decoding the photos; dlib's does not.
func faces(ctx context.Context, _ string) (err error) {
	training, test, err := splits(ctx, "faces")
	if err != nil {
		return err
	}
	peer, err := peers.NewTrainer(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, peer.Close()) }()

	const turns = 3
	ours, theirs := time.Hour, time.Hour
	var trained *train.Result
	var dlib peers.Training
	for range turns {
		start := time.Now()
		if trained, err = train.Train(ctx, training, train.Options{}); err != nil {
			return err
		}
		ours = min(ours, time.Since(start))
		if dlib, err = peer.Train(ctx, folder(training), runtime.NumCPU()); err != nil {
			return err
		}
		theirs = min(theirs, dlib.Training)
	}
	result, err := run.Score(ctx, trained.Model, test)
	if err != nil {
		return err
	}
	fmt.Printf("hdet  %6.2f s  AP %.3f (voc12)\n", ours.Seconds(), result.MAP)
	fmt.Printf("dlib  %6.2f s  AP %.3f (its own evaluation)\n", theirs.Seconds(), dlib.AP)
	fmt.Printf("hdet trains %.1f times faster\n", theirs.Seconds()/ours.Seconds())
	return nil
}

func folder(data *dataset.Dataset) string { return filepath.Dir(data.Items[0].Path) }
