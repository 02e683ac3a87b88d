// Make trains the built-in box head, on VOC2007 trainval and the training split of cocotail:
//
//	go run ./detector/internal/boxhead/make -masked masked.hdet -out detector/internal/boxhead/pretrained.hdet
//
// The first phase never sees the boxes of the five classes that few-shot benchmarks add, and gives
// the masked head. The second goes on from it with all boxes. Both sets are read from $HDET_DATA.
// A tenth of the first 1,200 photos of each is held out, and scored after each phase.
package main

import (
	"context"
	"flag"
	"log"

	"github.com/hierdet/hdet/detector/internal/boxhead"
	"github.com/hierdet/hdet/internal/backbone"
)

// novel holds the classes that the first phase ignores. Both sets use these names.
var novel = []string{"bird", "bus", "cow", "motorbike", "sofa"}

func main() {
	masked := flag.String("masked", "masked.hdet", "the `file` for the head of the first phase")
	out := flag.String("out", "pretrained.hdet", "the `file` for the final head")
	jobs := flag.Int("jobs", 0, "threads, or 0 for all cores")
	flag.Parse()
	err := run(context.Background(), *jobs, []phase{
		{*masked, novel, boxhead.Options{Steps: 1300, Rate: 0.008, Batch: 6, Seed: 1}},
		{*out, nil, boxhead.Options{Steps: 700, Rate: 0.0035, Batch: 6, Seed: 2}},
	})
	if err != nil {
		log.Fatal(err)
	}
}

type phase struct {
	path    string
	ignored []string
	boxhead.Options
}

func run(ctx context.Context, jobs int, phases []phase) error {
	net, err := backbone.Open(ctx, "dinov2", backbone.Options{Download: true, Notify: func(line string) { log.Print(line) }})
	if err != nil {
		return err
	}
	data, err := openData(ctx, net, jobs)
	if err != nil {
		return err
	}
	head := boxhead.New(net.Channels(), 1)
	for _, p := range phases {
		p.Jobs, p.Progress = jobs, func(done, total int) {
			if done%100 == 0 {
				log.Printf("step %d of %d", done, total)
			}
		}
		if head, err = boxhead.Train(ctx, head, data.training(p.ignored), p.Options); err != nil {
			return err
		}
		if err := head.Save(p.path); err != nil {
			return err
		}
		for _, s := range data.sets {
			if err := data.report(ctx, head, s); err != nil {
				return err
			}
		}
	}
	return nil
}
