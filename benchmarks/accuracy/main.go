// Command accuracy trains detectors with default settings on the sets under
// $HDET_DATA, and prints their test figures.
//
//	go run ./benchmarks/accuracy [-out DIR] NAME
//
// Models are kept in DIR, so an interrupted run goes on where it stopped. Empty
// DIR after changing the code.
package main

import (
	"context"
	"flag"
	"log"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
)

func main() {
	out := flag.String("out", "runs/benchmarks", "folder for the trained models")
	head := flag.String("head", "", "for network-few-voc, the file of a box head that never saw the five classes")
	flag.Parse()
	benchmarks := map[string]func(ctx context.Context, dir string) error{
		"gtsdb": gtsdb, "miniplaces": miniplaces, "faces": faces,
		"voc": voc, "few-voc": fewVOC, "few-gtsdb": fewGTSDB, "phone": phone,
		"network-voc": networkVOC, "network-few-voc": func(ctx context.Context, dir string) error { return networkFewVOC(ctx, dir, *head) },
		"network-few-steel": networkFewSteel, "network-steel": networkOn("steel"),
		"network-cocotail": networkOn("cocotail"), "network-miniplaces": networkOn("miniplaces"),
		"priors-gtsdb": longTail{"gtsdb", "hog", upTo20, []int{1, 3}}.run, "priors-cocotail": longTail{"cocotail", network, thirty, []int{1, 3}}.run,
		"priors-miniplaces": longTail{"miniplaces", network, upTo20, []int{0}}.run,
		"intervals-steel":   intervalsOn("steel", "", "hog"), "intervals-voc": intervalsOn("voc2007", "bicycle", "hog"),
		"network-intervals-steel": intervalsOn("steel", "", network), "network-intervals-voc": intervalsOn("voc2007", "bicycle", network),
		"label-voc": labelVOC("trainval", "test"), "label-voc-val": labelVOC("train", "val"),
		"auto-gtsdb": autoOn("gtsdb", 0, 0), "auto-chess": autoOn("chess", 0, 0), "auto-steel": autoOn("steel", 0, 0), "auto-voc": autoOn("voc2007", 500, 1000),
	}
	benchmark := benchmarks[flag.Arg(0)]
	if benchmark == nil {
		log.Fatal("name one benchmark: ", strings.Join(slices.Sorted(maps.Keys(benchmarks)), ", "))
	}
	debug.SetMemoryLimit(4 << 30 * 9 / 10) // as hdet train does for its default budget
	if err := benchmark(context.Background(), *out); err != nil {
		log.Fatal(err)
	}
}
