package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/hierdet/hdet/benchmarks/internal/player"
	"github.com/hierdet/hdet/benchmarks/internal/run"
	"github.com/hierdet/hdet/dataset"
	"github.com/hierdet/hdet/detector"
	"github.com/hierdet/hdet/detector/train"
	"github.com/hierdet/hdet/eval"
	"github.com/hierdet/hdet/internal/cellcache"
	"github.com/hierdet/hdet/internal/inside/teaching"
	"github.com/hierdet/hdet/internal/labeller"
	"github.com/hierdet/hdet/internal/labels"
	"github.com/hierdet/hdet/internal/server"
)

var (
	labelledClasses = []string{"bird", "bus", "cow", "motorbike", "sofa"}
	// The user answers the first of one of the page's lists. Or else each answer is a photo taken at random, with all its boxes drawn.
	labellingWays = []string{"best", "doubt", "random"}
	answerCounts  = []int{0, 10, 25, 50}
)

const labellingDraws, boxDraws, tenBoxes = 2, 10, "ten boxes"

// labelVOC plays the user of `hdet label` in one split, from the model that network-few-voc left in dir, and scores on another.
func labelVOC(labelled, scored string) func(context.Context, string) error {
	return func(ctx context.Context, dir string) error {
		base, err := detector.Load(filepath.Join(dir, "network-voc-15.hdet"))
		if err != nil {
			return fmt.Errorf("run network-few-voc first: %w", err)
		}
		training, err := run.Open(ctx, "voc2007", labelled)
		test, failure := run.Open(ctx, "voc2007", scored)
		if err = errors.Join(err, failure); err != nil {
			return err
		}
		models, rows, err := playAll(ctx, base, training, filepath.Join(dir, "label-"+labelled))
		for draw := uint64(0); draw < boxDraws && err == nil; draw++ {
			var added *train.AddResult
			if added, err = train.Add(ctx, base, drawBoxes(training, labelledClasses, 10, draw), train.AddOptions{}); err == nil {
				models, rows = append(models, added.Model), append(rows, labellingRow{way: tenBoxes})
			}
		}
		if err != nil {
			return err
		}
		found, err := run.DetectAll(ctx, append([]*detector.Model{base}, models...), test, labelledClasses)
		if err != nil {
			return err
		}
		scores, later := map[labellingRow][]float64{}, map[labellingRow][]float64{}
		for i, row := range rows {
			for protocol, kept := range map[eval.Protocol]map[labellingRow][]float64{eval.VOC07: scores, eval.VOC12: later} {
				result, err := eval.Score(test, found[i+1], eval.Options{Protocol: protocol, Classes: labelledClasses})
				if err != nil {
					return err
				}
				kept[row] = append(kept[row], 100*result.MAP)
			}
		}
		for _, row := range rows {
			if own := scores[row]; later[row] != nil {
				fmt.Printf("%+v: %.1f by voc07 (%.1f to %.1f) and %.1f by voc12\n", row, mean(own), slices.Min(own), slices.Max(own), mean(later[row]))
				delete(later, row)
			}
		}
		return plotLabelling(filepath.Join(dir, "label-"+scored), scores)
	}
}

// labellingRow names models that differ only in their draw. Before any answer the way is "".
type labellingRow struct {
	way     string
	answers int
}

// playAll keeps the exported models in files whose names start with kept, and plays only for those that are missing.
func playAll(ctx context.Context, base *detector.Model, set *dataset.Dataset, kept string) (models []*detector.Model, rows []labellingRow, _ error) {
	dir, err := os.MkdirTemp("", "labelling")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	folder, err := player.Link(filepath.Join(dir, "photos"), set, 1)
	cache, failure := cellcache.FromEnvironment()
	if err = errors.Join(err, failure); err != nil {
		return nil, nil, err
	}
	for _, way := range labellingWays {
		for draw := range uint64(labellingDraws) {
			path := func(answers int) string { return fmt.Sprintf("%s-%s-%d-%d.hdet", kept, way, draw, answers) }
			if _, err = os.Stat(path(slices.Max(answerCounts))); err != nil {
				err = serve(ctx, labeller.Options{
					Photos: folder.Path, Store: labels.NewStore(filepath.Join(dir, "labels.json"), folder.Path, &labels.Labels{}),
					Learner: func(context.Context, func(string)) (teaching.Learner, error) {
						return teaching.OnNetwork(base, cache, 0)
					},
				}, func(url string) error { return play(player.Player{Folder: folder, URL: url}, set, way, draw, path) })
			}
			for _, answers := range answerCounts {
				m, failure := detector.Load(path(answers))
				if err = cmp.Or(err, failure); err != nil {
					return nil, nil, err
				} else if answers > 0 {
					models, rows = append(models, m), append(rows, labellingRow{way, answers})
				} else if way == labellingWays[0] {
					models, rows = append(models, m), append(rows, labellingRow{})
				}
			}
		}
	}
	return models, rows, nil
}

// serve runs a session for as long as its user does.
func serve(ctx context.Context, o labeller.Options, user func(url string) error) error {
	session, err := labeller.Open(ctx, o)
	web, failure := server.Listen(server.Options{Address: "127.0.0.1:0", MaxBody: labeller.MaxBody})
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	var background sync.WaitGroup
	ctx, stop := context.WithCancel(ctx)
	background.Go(func() { session.Run(ctx) })
	background.Go(func() { failure = web.Serve(ctx, session.Handler()) })
	err = user(web.URL())
	stop()
	background.Wait()
	return errors.Join(err, failure)
}

// play draws a box of each class, and then answers for each in turn.
func play(p player.Player, set *dataset.Dataset, way string, draw uint64, path func(answers int) string) error {
	err, found, rng := p.AwaitPrepared(), map[string]int{}, rand.New(rand.NewPCG(draw, 3))
	for _, it := range drawBoxes(set, labelledClasses, 1, draw).Items {
		err = errors.Join(err, p.Draw(&it, it.Objects[slices.IndexFunc(it.Objects, func(o dataset.Object) bool { return !o.Ignore })]))
	}
	for answers := 0; answers <= slices.Max(answerCounts) && err == nil; answers++ {
		for i := 0; answers > 0 && i < len(labelledClasses) && err == nil; i++ {
			var boxes int
			boxes, err = answerOnce(p, labelledClasses[i], way, &set.Items[rng.IntN(len(set.Items))])
			found[labelledClasses[i]] += boxes
		}
		if slices.Contains(answerCounts, answers) && err == nil {
			err = p.Export(path(answers))
		}
	}
	for i := 0; i < len(labelledClasses) && err == nil; i++ {
		class := labelledClasses[i]
		var list labeller.Matches
		list, err = p.Matches(class, "best", 0)
		left := set.Counts()[slices.Index(set.Classes, class)] - 1 - found[class]
		log.Printf("%s, draw %d, %s: %d boxes gained; %d are unfound, and the page says %.0f", way, draw, class, found[class], left, math.Round(list.Quality.Unfound))
	}
	return err
}

// answerOnce returns the number of boxes that the class has gained.
func answerOnce(p player.Player, class, way string, random *dataset.Item) (boxes int, _ error) {
	if way == "random" {
		return p.Finish(random, class)
	}
	list, err := p.Matches(class, way, 1)
	if err != nil || len(list.Matches) == 0 {
		return 0, err
	}
	yes, err := p.Answer(list.Matches[0])
	if yes {
		boxes++
	}
	return boxes, err
}
