// Command speed measures hdet against dlib, OpenCV and the core's own peak.
//
//	go run ./benchmarks/speed [-models DIR] [-rounds N] [NAME...]
//
// Without a name it runs the timings: dense, parts, people, classes and size. The names
// person-ap and kept run the two slower checks of accuracy that belong to them. The name
// network races DINOv2 against ONNX Runtime and PyTorch (run it as `bash .ci/network speed`),
// start times a process up to its first photo's cells, and everyday times detection on the network.
// fast-everyday and fast-hog measure what --fast trades on the two built-in models.
// decode sets decoding beside detection on the network.
//
// It needs Linux; Debian's g++, libdlib-dev, liblapack-dev, libblas-dev, libopencv-contrib-dev and time; and under $HDET_DATA the sets
// VOC2007, dpm-models, gtsdb and miniplaces. Models that DIR lacks are first imported or
// trained. The exit status is 1 if a figure misses its target.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/hierdet/hdet/benchmarks/peers"
	"github.com/hierdet/hdet/dataset"
)

const width, height = 640, 480

// bench is what the benchmarks share.
type bench struct {
	models, split, python string
	rounds, scored        int
	core                  *peers.Core
	sets                  map[string]*dataset.Dataset
	missed                []string
}

var benchmarks = map[string]func(*bench, context.Context) error{
	"dense": (*bench).dense, "parts": (*bench).parts, "people": (*bench).people, "classes": (*bench).classes, "size": (*bench).size,
	"person-ap": (*bench).personAP, "kept": (*bench).kept, "network": (*bench).network, "start": (*bench).start, "everyday": (*bench).everyday,
	"fast-everyday": (*bench).fastEveryday, "fast-hog": (*bench).fastHOG, "decode": (*bench).decode,
}

func main() {
	b := bench{sets: map[string]*dataset.Dataset{}}
	flag.StringVar(&b.models, "models", filepath.Join("runs", "speed"), "the folder for models")
	flag.StringVar(&b.split, "split", "test", "the split of VOC2007 that photos come from")
	flag.StringVar(&b.python, "python", "python3", "a Python with the packages that .ci/network installs")
	flag.IntVar(&b.rounds, "rounds", 2, "how often each photo is timed")
	flag.IntVar(&b.scored, "photos", 1000, "how many photos person-ap, fast-everyday and fast-hog score")
	flag.Parse()
	b.rounds, b.scored = max(b.rounds, 1), max(b.scored, 1)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, flag.Args())
	if stop(); err != nil {
		log.Fatal(err)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if len(names) == 0 {
		names = []string{"dense", "parts", "people", "classes", "size"}
	}
	if names[0] == aloneCommand {
		return b.alone(ctx, names[1:])
	}
	processor, err := processorName()
	if err != nil {
		return err
	}
	if b.core, err = peers.NewCore(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.core.Close()) }()
	for _, name := range names {
		if benchmarks[name] == nil {
			return fmt.Errorf("unknown benchmark %q", name)
		}
		fmt.Printf("\n== %s, on %s\n", name, processor)
		if err := benchmarks[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	if len(b.missed) > 0 {
		return fmt.Errorf("short of the target: %s", strings.Join(b.missed, "; "))
	}
	return nil
}

func (b *bench) atLeast(what string, got, target float64) {
	b.judge(what, got, "at least", target, got >= target)
}

func (b *bench) atMost(what string, got, target float64) {
	b.judge(what, got, "at most", target, got <= target)
}

func (b *bench) judge(what string, got float64, relation string, target float64, met bool) {
	verdict := "met"
	if !met {
		verdict, b.missed = "MISSED", append(b.missed, what)
	}
	fmt.Printf("%-58s %8.2f   %s %.4g: %s\n", what, got, relation, target, verdict)
}

// note prints a figure that has no target.
func note(what string, got float64) { fmt.Printf("%-58s %8.2f\n", what, got) }
