package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/pretrained"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/backbone"
)

// fastEveryday holds --fast to its trade on the built-in model of the network.
func (b *bench) fastEveryday(ctx context.Context) error {
	if _, err := backbone.Open(ctx, "dinov2", backbone.Options{Download: true}); err != nil {
		return err
	}
	share, loss, err := b.trade(ctx, pretrained.Everyday)
	if err == nil {
		b.atMost("fast, share of the default's time", share, 0.5)
		b.atMost("fast, points of AP50 lost", loss, 4)
	}
	return err
}

// fastHOG measures that trade on the built-in model of HOG.
func (b *bench) fastHOG(ctx context.Context) error {
	_, _, err := b.trade(ctx, pretrained.VOC2007)
	return err
}

// trade times a model with and without Fast, and scores both on the first photos of VOC2007.
func (b *bench) trade(ctx context.Context, open func() (*detector.Model, error)) (share, loss float64, _ error) {
	model, err := open()
	if err != nil {
		return 0, 0, err
	}
	photos, err := b.photos(ctx, 10, "")
	if err != nil {
		return 0, 0, err
	}
	times, err := race(b.rounds, photos, timed(detecting(ctx, model, detector.Options{Jobs: 1, NoCache: true})),
		timed(detecting(ctx, model, detector.Options{Jobs: 1, NoCache: true, Fast: true})))
	if err != nil {
		return 0, 0, err
	}
	var aps [2]float64
	for i, name := range []string{"default", "fast"} {
		if aps[i], err = b.meanAP(ctx, model, detector.Options{Fast: i == 1}); err != nil {
			return 0, 0, err
		}
		fmt.Printf("%-7s %4.0f ms, and a mean AP of %.1f on the first %d photos of %s\n", name, times[i], aps[i], b.scored, b.split)
	}
	return times[1] / times[0], aps[0] - aps[1], nil
}

func (b *bench) meanAP(ctx context.Context, model *detector.Model, options detector.Options) (float64, error) {
	all, err := b.open(ctx, "voc2007", b.split)
	if err != nil {
		return 0, err
	}
	data := *all
	data.Items = data.Items[:min(b.scored, len(data.Items))]
	found, err := run.Scan(ctx, model, data.Items, options)
	if err != nil {
		return 0, err
	}
	for _, detections := range found {
		for i, d := range detections {
			detections[i].Class = strings.ReplaceAll(d.Class, " ", "") // COCO's "dining table" is VOC's "diningtable"
		}
	}
	result, err := eval.Score(&data, found, eval.Options{Protocol: eval.VOC07, Classes: data.Classes})
	if err != nil {
		return 0, err
	}
	return 100 * result.MAP, nil
}
